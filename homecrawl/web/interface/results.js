// The list of results, and the line above it.

import { MOST_WORDS } from "../engine/constants.js";
import { button, element, link, plural } from "./elements.js";

/** @import {Result, Variant} from "../engine/results.js" */
/** @import {Answer} from "../engine/searcher.js" */

/** `example.com › passports › renew` @param {string} url */
function trail(url) {
  const [address, search] = url.replace(/^https?:\/\/(?:www\.)?|#.*/gs, "").split("?");
  const steps = address
    .replace(/(?:\/index)?\.html?$/, "")
    .split("/")
    .filter(Boolean);
  const text = steps.join(" › ") + (search ? `?${search}` : "");
  try {
    return decodeURI(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  } catch {
    return text;
  }
}

/** @param {string} date as YYYY-MM-DD */
function dateElement(date) {
  const day = new Date(date);
  if (Number.isNaN(day.getTime())) return date;
  const text = day.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
  return element("time", "", { datetime: date }, text);
}

/** The site's name, the date and the address. @param {Result | Variant} found */
const source = ({ site_name, date, url }) =>
  element(
    "div",
    "source",
    {},
    !!site_name && element("bdi", "site", {}, site_name),
    !!date && element("span", "", { dir: "ltr" }, dateElement(date)),
    element("bdi", "trail", { dir: "ltr" }, trail(url)),
  );

/** @param {Result} found */
function notes(found) {
  const made = Object.entries(found.fields).map(([name, values]) =>
    element("span", "", { dir: "auto" }, `${name}: ${values.join(", ")}`),
  );
  if (found.unfetched) made.push(element("span", "", {}, "Not crawled: found by the links to it"));
  if (found.missing.length) {
    const lacking = found.missing.flatMap((word) => [" ", element("s", "", { dir: "auto" }, word)]);
    made.push(element("span", "", {}, "Missing:", ...lacking));
  }
  return made;
}

/** A button that gives way to the list of a result's variants.
 * @param {Result} found @param {(found: Result) => Promise<Variant[]>} fetchVariants */
function variantsButton(found, fetchVariants) {
  const show = async () => {
    const variants = await fetchVariants(found).catch(() => []);
    if (!variants.length) return made.replaceChildren("The other versions did not load. Try again");
    const items = variants.map((variant) => {
      const name = link("", variant.url, variant.name);
      name.lang = variant.lang;
      const language = !!variant.lang && element("span", "tag", {}, variant.lang);
      return element("div", "", { role: "listitem", dir: "auto" }, name, language, source(variant));
    });
    made.replaceWith(element("div", "variants", { role: "list" }, ...items));
    items[0].querySelector("a")?.focus();
  };
  const made = button("others", show, plural(found.variant_count, "other version"));
  return made;
}

/** @param {Result} found @param {(found: Result) => Promise<Variant[]>} fetchVariants */
export function resultItem(found, fetchVariants) {
  const marked = found.marked.map((part, n) => (n % 2 ? element("mark", "", {}, part) : part));
  const others = found.sections.filter(({ url }) => url !== found.url);
  const sections = others.map(({ url, name }) => link("", url, name));
  const itsNotes = notes(found);
  return element(
    "li",
    "result",
    { dir: "auto" },
    link("name", found.url, found.name),
    !!found.section && element("span", "section", {}, found.section),
    !!found.filetype && element("span", "tag", {}, found.filetype),
    source(found),
    !!found.snippet && element("p", "snippet", { dir: "auto" }, ...marked),
    sections.length > 0 && element("div", "sections", {}, ...sections),
    itsNotes.length > 0 && element("div", "notes", {}, ...itsNotes),
    found.variant_count > 0 && variantsButton(found, fetchVariants),
  );
}

/** What a screen reader hears. @param {Answer} found @param {string} typed @param {string} fixed */
export function summary(found, typed, fixed) {
  const quoted = (/** @type {string} */ text) =>
    element("q", "", { dir: "auto" }, text.slice(0, 120));
  const problems = found.problems.map((problem) => `. ${problem}`);
  if (!found.total) return ["No results for ", quoted(typed), ...problems];
  const count = plural(found.total, "result");
  return [
    found.total_exact ? count : `At least ${count}`,
    ...(fixed
      ? [" for ", element("strong", "", {}, quoted(fixed)), ", corrected from ", quoted(typed)]
      : []),
    found.truncated ? `. Only the first ${MOST_WORDS} words were used` : "",
    ...problems,
  ];
}
