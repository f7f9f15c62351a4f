// The table of hosts. Each opens into its folders and URL patterns.

import { call, messageOf } from "./calls.js";
import { bar, button, count, find, make } from "./dom.js";
import { linesFor, ruleColumn } from "./rules.js";
import { Table } from "./table.js";

/** @typedef {import("./table.js").Column} Column */

/** @param {string} title @param {string} key @returns {Column} */
export const countColumn = (title, key) => ({
  title,
  kind: "number",
  value: (row) => row[key],
  show: (row) => count(row[key]),
});

/** @type {Column[]} */
const FIGURES = [
  countColumn("Fetched", "fetched"),
  countColumn("Queued", "queued"),
  countColumn("Put off", "put_off"),
  {
    title: "MB",
    kind: "number",
    value: (row) => row.bytes,
    show: (row) => (row.bytes / 1e6).toFixed(1),
  },
  {
    title: "Content",
    kind: "number",
    value: (row) => row.content_share ?? -1,
    show: ({ content_share: share }) =>
      share === null ? "" : bar(share, `${Math.round(100 * share)}%`),
  },
];

/** @param {any} row */
const isMarked = (row) => row.may_be_runaway && !row.rule;

/** @type {Column} */
const NOTE = {
  title: "Note",
  kind: "note",
  value: (row) =>
    row.rule || [row.may_be_runaway && "May be a runaway", row.waiting].filter(Boolean).join("; "),
};

/** @param {any} row */
const nameOf = (row) => row.name;

/** The hosts that are open. @type {Map<string, () => Promise<void>>} */
const refreshers = new Map();

/** @param {string} title */
function partsTable(title) {
  const rules = ruleColumn((row) => linesFor(row.target), nameOf);
  const options = { label: `${title}s`, empty: "", shown: 6, isMarked };
  return new Table([{ title, kind: "name", value: nameOf }, ...FIGURES, NOTE, rules], options);
}

/** @param {any} host */
function opener(host) {
  const [folders, patterns] = [partsTable("Folder"), partsTable("URL pattern")];
  const problem = make("p");
  const legend = make("p.muted", "In a pattern, # stands for a number and * for any name.");
  const cell = make("td", problem, folders.element, patterns.element, legend);
  cell.setAttribute("colspan", `${hosts.columns.length}`);
  const row = make("tr.parts", cell);
  const refresh = async () => {
    if (!row.isConnected) return;
    try {
      const parts = await call("host", host.name);
      folders.update(parts.folders);
      patterns.update(parts.patterns);
      problem.textContent = "";
    } catch (error) {
      problem.textContent = messageOf(error);
    }
  };
  const toggle = () => {
    if (row.isConnected) row.remove();
    else element.closest("tbody")?.append(row);
    element.setAttribute("aria-expanded", `${row.isConnected}`);
    refreshers.set(host.name, refresh);
    refresh();
  };
  const element = button(host.name, toggle, "button.plain");
  element.setAttribute("aria-expanded", "false");
  return element;
}

/** @type {Table} */
const hosts = new Table(
  [
    { title: "Host", kind: "name", value: nameOf, show: opener },
    ...FIGURES,
    NOTE,
    ruleColumn((row) => [...linesFor(row.target), ...linesFor(row.domain, ["follow"])], nameOf),
  ],
  { label: "Hosts", empty: "No hosts.", shown: 10, isMarked },
);
const filter = find("#host-filter");
/** @type {any[]} */
let all = [];

const matching = () => all.filter((host) => host.name.includes(filter.value.trim().toLowerCase()));

/** @param {any[]} rows */
export async function showHosts(rows) {
  all = rows;
  hosts.update(matching());
  for (const refresh of refreshers.values()) await refresh();
}

find("#hosts").append(hosts.element);
filter.addEventListener("input", () => {
  hosts.rows = matching();
  hosts.draw();
});
