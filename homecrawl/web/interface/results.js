// The list of results, and the line above it.

import { button, element, link } from "./elements.js";
import { inLanguage } from "./strings.js";

/** @import {Index} from "../engine/index.js" */
/** @import {Result, Variant} from "../engine/results.js" */
/** @import {Answer} from "../engine/searcher.js" */
/** @import {Strings} from "./strings.js" */
/** @typedef {{index: Index, strings: Strings,
 *   fetchVariants: (found: Result) => Promise<Variant[]>}} Context */

/** `example.com › passports › renew`, or for a built site the part below its folder.
 * @param {string} url @param {Index} index */
function trail(url, { root }) {
  const own = root && url.startsWith(root) ? url.slice(root.length) : url;
  const [address, search] = own.replace(/^https?:\/\/(?:www\.)?|#.*/gs, "").split("?");
  const steps = address.replace(/(?:(?:^|\/)index)?\.html?$/, "").split("/");
  const text = steps.filter(Boolean).join(" › ") + (search ? `?${search}` : "");
  try {
    return decodeURI(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  } catch {
    return text;
  }
}

/** The site's name, the date and the address. @param {Result | Variant} found @param {Context} _ */
const source = ({ site_name, date, url }, { index, strings }) =>
  element(
    "div",
    "source",
    {},
    !!site_name && element("bdi", "site", {}, site_name),
    !!date &&
      element("time", "", { datetime: date, ...inLanguage(strings.locale) }, strings.date(date)),
    element("span", "trail", {}, element("bdi", "", { dir: "ltr" }, trail(url, index))),
  );

/** @param {Result} found @param {Context} _ */
function notes(found, { index, strings }) {
  const note = (/** @type {(Node | string)[]} */ ...parts) => element("span", "", {}, ...parts);
  const made = Object.entries(found.fields).flatMap(([name, values]) => {
    const field = index.fields.get(name);
    if (!field) return [];
    const shown = values.map((value) => strings.value(field, value)).join(", ");
    return note(`${strings.label(field)}: `, element("bdi", "value", {}, shown));
  });
  if (found.unfetched) made.push(note(strings.get("unfetched")));
  if (found.missing.length) {
    const lacking = found.missing.flatMap((word) => [" ", element("s", "", { dir: "auto" }, word)]);
    made.push(note(strings.get("missing"), ...lacking));
  }
  return made;
}

/** A button that gives way to the list of a result's variants.
 * @param {Result} found @param {Context} context */
function variantsButton(found, context) {
  const { strings, fetchVariants } = context;
  const show = async () => {
    const variants = await fetchVariants(found).catch(() => []);
    if (!variants.length) return made.replaceChildren(strings.get("retry"));
    const items = variants.map((variant) =>
      element(
        "div",
        "",
        { role: "listitem" },
        link("", variant.url, element("bdi", "", inLanguage(variant.lang), variant.name)),
        !!variant.lang && element("bdi", "tag", {}, strings.languageName(variant.lang)),
        source(variant, context),
      ),
    );
    made.replaceWith(element("div", "variants", { role: "list" }, ...items));
    items[0].querySelector("a")?.focus();
  };
  const count = strings.count(found.variant_count);
  const made = button("others", show, `${strings.get("versions")} (${count})`);
  return made;
}

/** The page's own words run in its direction, and ours in the interface's.
 * @param {Result} found @param {Context} context */
export function resultItem(found, context) {
  const itsLanguage = inLanguage(found.lang);
  const own = (/** @type {string} */ text) => element("bdi", "", itsLanguage, text);
  const marked = found.marked.map((part, n) => (n % 2 ? element("mark", "", {}, part) : part));
  const others = found.sections.filter(({ url }) => url !== found.url);
  const sections = others.map(({ url, name }) => link("", url, own(name)));
  const itsNotes = notes(found, context);
  const hasSection = !!found.section && found.section !== found.name;
  return element(
    "li",
    "result",
    {},
    link("name", found.url, own(found.name)),
    hasSection && element("span", "section", {}, own(found.section)),
    !!found.filetype && element("span", "tag", {}, found.filetype.toUpperCase()),
    source(found, context),
    !!found.snippet && element("p", "snippet", itsLanguage, ...marked),
    sections.length > 0 && element("div", "sections", {}, ...sections),
    itsNotes.length > 0 && element("div", "notes", {}, ...itsNotes),
    found.variant_count > 0 && variantsButton(found, context),
  );
}

/** What a screen reader hears.
 * @param {Answer} found @param {string} typed @param {string} corrected @param {Strings} strings */
export function summary(found, typed, corrected, strings) {
  const count = [strings.results(found.total, found.total_exact)];
  const inEnglish = strings.locale.startsWith("en"); // as the engine's own sentences are
  const parts = [
    found.total || !typed.trim() ? count : strings.withQuery("none", typed),
    ...(corrected && found.total ? [strings.withQuery("corrected", corrected)] : []),
    ...(found.truncated ? [[strings.get("truncated")]] : []),
    ...found.problems.map((problem) => [inEnglish ? problem : strings.get("badFilter")]),
  ];
  return parts.flatMap((part, n) => (n ? [" · ", ...part] : part));
}
