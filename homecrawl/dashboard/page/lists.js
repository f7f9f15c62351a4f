// The smaller tables: single pages, what was put off, outside sites and broken links.

import { button, find, size } from "./dom.js";
import { countColumn } from "./hosts.js";
import { lookUp } from "./lookups.js";
import { linesFor, ruleColumn } from "./rules.js";
import { Table } from "./table.js";

/** @typedef {import("./table.js").Column} Column */

/** A column of URLs that are looked up when they are pressed.
 * @param {string} title @param {(row: any) => string} urlOf @returns {Column} */
const urlColumn = (title, urlOf) => ({
  title,
  kind: "name",
  value: urlOf,
  show: (row) => urlOf(row) && button(urlOf(row), () => lookUp(urlOf(row)), "button.plain"),
});

/** @param {string} id @param {string} empty @param {Column[]} columns */
function tableIn(id, empty, columns) {
  const holder = find(`#${id}`);
  const table = new Table(columns, { label: holder.previousElementSibling.textContent, empty });
  holder.append(table.element);
  return table;
}

/** @param {any} row */
const urlOf = (row) => row.url;

/** @type {Column[]} */
const PAGE_COLUMNS = [
  urlColumn("URL", urlOf),
  { title: "Kind", kind: "note", value: (row) => row.brought },
  { title: "Size", kind: "number", value: (row) => row.bytes, show: (row) => size(row.bytes) },
  ruleColumn((row) => linesFor(row.target, ["exclude", "hide"]), urlOf),
];
const latest = tableIn("latest", "No page has been fetched yet.", PAGE_COLUMNS);
const heaviest = tableIn("heaviest", "No page has been fetched yet.", PAGE_COLUMNS);

const putOff = tableIn("put-off", "Nothing has been put off as a likely trap.", [
  { title: "Pattern", kind: "name", value: (row) => row.pattern },
  countColumn("URLs", "parked"),
  { title: "Why", kind: "note", value: (row) => row.evidence },
  ruleColumn(
    (row) => [row.filter, row.allow].filter(Boolean),
    (row) => row.pattern,
  ),
]);

const outside = tableIn("outside", "No link leads outside the scope.", [
  { title: "Site", kind: "name", value: (row) => row.domain },
  countColumn("Links", "links"),
  ruleColumn(
    (row) => linesFor(`domain ${row.domain}`, ["follow", "exclude"]),
    (row) => row.domain,
  ),
]);

const broken = tableIn("broken", "No broken link has been found.", [
  urlColumn("URL", urlOf),
  { title: "Answer", kind: "note", value: (row) => row.reason },
  urlColumn("Found on", (row) => row.linked_from[0] ?? ""),
  ruleColumn((row) => linesFor(row.target, ["exclude"]), urlOf),
]);

/** @param {any} overview */
export function showPages(overview) {
  latest.update(overview.latest);
  heaviest.update(overview.heaviest);
}

/** @param {any} status */
export function showProblems(status) {
  putOff.update(status.traps);
  broken.update(status.broken_links);
  const domains = Object.entries(status.outside_domains);
  outside.update(domains.map(([domain, links]) => ({ domain, links })));
}
