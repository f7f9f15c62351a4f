// Adding a line to filters.txt: the buttons of a row, the preview, and undo.

import { call, messageOf } from "./calls.js";
import { button, count, find, make, plural } from "./dom.js";

/** @type {Record<string, string>} */
const EFFECTS = {
  exclude: "Matching URLs will not be fetched or indexed. Cached pages stay on disk.",
  hide: "Matching pages will still be crawled for their links, and kept out of the index.",
  allow: "Matching URLs will be fetched, even if they look like a trap.",
  follow: "This site will be crawled too, when a link leads there.",
};
const TYPING_PAUSE = 300;

const dialog = find("#rule");
const form = find("#rule form");
const effect = find("#rule-effect");
const added = find("#added");
let previewed = 0; // counts the previews, so that a slow one cannot replace a newer one
let typing = 0;
let afterChange = () => {};

/**
 * A table's column of buttons.
 * @param {(row: any) => string[]} linesOf the lines that a row offers, each starting with its verb
 * @param {(row: any) => string} nameOf
 * @returns {import("./table.js").Column}
 */
export function ruleColumn(linesOf, nameOf) {
  /** @param {string} line @param {string} name */
  const offer = (line, name) => {
    const verb = line[0].toUpperCase() + line.slice(1, line.indexOf(" "));
    const element = button(verb, () => open(line));
    element.setAttribute("aria-label", `${verb} ${name}`);
    return element;
  };
  return {
    title: "Add a rule",
    kind: "actions",
    value: (row) => linesOf(row).join("\n"),
    show: (row) => make("span", ...linesOf(row).map((line) => offer(line, nameOf(row)))),
  };
}

/** @param {string} target a kind and a value, as in "prefix https://a.example/" */
export const linesFor = (target, verbs = ["exclude", "hide", "allow"]) =>
  target ? verbs.map((verb) => `${verb} ${target}`) : [];

/** @param {string} line */
function open(line) {
  form.line.value = line;
  dialog.showModal();
  preview();
}

function forgetPreview() {
  form.save.disabled = true;
  effect.replaceChildren(make("p.muted", "Counting the URLs that it matches…"));
  return ++previewed;
}

async function preview() {
  const number = forgetPreview();
  try {
    const found = await call("preview", form.line.value);
    if (number !== previewed) return;
    effect.replaceChildren(...describe(found));
    form.save.disabled = found.is_in_file;
  } catch (error) {
    if (number === previewed) effect.replaceChildren(make("p.notice", messageOf(error)));
  }
}

/** @param {any} found */
function describe(found) {
  const { cached, queued, skipped, content, verb } = found;
  const total = `It matches ${count(cached.count)} cached and ${plural(queued.count, "queued URL")}`;
  const others = skipped.count ? `, and ${count(skipped.count)} skipped so far.` : ".";
  const parts = [make("p", EFFECTS[verb] ?? ""), make("p", make("strong", total + others))];
  if (found.is_in_file) parts.unshift(make("p.notice", "filters.txt has this rule already."));
  /** @param {string[]} urls */
  const list = (urls) => make("ul", ...urls.map((url) => make("li", url)));
  const groups = { Cached: cached, Queued: queued, Skipped: skipped };
  for (const [name, hits] of Object.entries(groups)) {
    if (hits.count) parts.push(make("div", `${name}:`, list(hits.examples)));
  }
  if (content.count && ["exclude", "hide"].includes(verb)) {
    const loss = `${plural(content.count, "page")} of content would leave the index:`;
    parts.push(make("div.notice", loss, list(content.examples)));
  }
  return parts;
}

/** @param {string[]} lines */
function showAdded(lines, problem = "") {
  const items = lines.map((line) => {
    const undo = button("Undo", () => takeBack(line));
    undo.setAttribute("aria-label", `Undo ${line}`);
    return make("li", make("code", line), undo);
  });
  if (problem) items.push(make("li", problem));
  added.querySelector("ul").replaceChildren(...items.reverse());
  added.hidden = !items.length;
}

/** @param {string} line */
async function takeBack(line) {
  try {
    showAdded(await call("undo", line));
  } catch (error) {
    showAdded(await call("added").catch(() => [line]), messageOf(error));
  }
  (added.hidden ? find("#host-filter") : added.querySelector("h2")).focus({ preventScroll: true });
  afterChange();
}

/** @param {Event} event */
async function save(event) {
  event.preventDefault();
  try {
    showAdded(await call("add", form.line.value));
    dialog.close();
    afterChange();
  } catch (error) {
    effect.prepend(make("p.notice", messageOf(error)));
  }
}

/** @param {() => void} onChange called when filters.txt has been changed */
export function setUpRules(onChange) {
  afterChange = onChange;
  form.addEventListener("submit", save);
  form.cancel.addEventListener("click", () => dialog.close());
  form.line.addEventListener("input", () => {
    forgetPreview();
    clearTimeout(typing);
    typing = setTimeout(preview, TYPING_PAUSE);
  });
  call("added").then(showAdded, () => {}); // polling reports a server that has gone
}
