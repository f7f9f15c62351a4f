// From `field:value` to the pages that it names. The twin of search/filters.py.

import {
  DATE_PATTERN,
  FIELD_SEED,
  LANGUAGE_FIELD,
  NUMBER_PATTERN,
  SITE_FIELD,
  SITE_PATTERN,
} from "./constants.js";
import { together } from "./files.js";
import { united } from "./id_ranges.js";
import { pagesWith } from "./lookup.js";
import { QUOTES } from "./query.js";
import { fold, sequenceHash, terms } from "./words.js";

/** @import {Ranges} from "./id_ranges.js" */
/** @import {Lookup} from "./lookup.js" */
/** @import {Filter} from "./query.js" */
/** @typedef {(value: string) => boolean} Test */

/** For each operator, the outcomes of comparing a value with the bound that pass.
 * @type {Record<string, number[]>} */
const OPERATORS = { "": [0], "=": [0], "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1] };

/** @param {Lookup} lookup @param {Filter} item @returns {Ranges | null} */
export function filteredPages(lookup, item) {
  const { field, value } = item;
  const kind = lookup.index.fields.get(field)?.type ?? "";
  if (field === SITE_FIELD) return sitePages(lookup, value);
  if (kind === "text") return textPages(lookup, item);
  const test = ["integer", "float", "date"].includes(kind)
    ? rangeTest(kind === "date", value)
    : (field === LANGUAGE_FIELD ? languageTest : textTest)(value);
  if (!test) return null;
  const rows = lookup.index.values(field).filter((row) => test(row[0]));
  return united(rows.map(([, ranges]) => ranges));
}

/** @param {Lookup} lookup @param {Filter} item */
function textPages(lookup, { field, value }) {
  const clauses = together(terms(value), (word) =>
    lookup.hashed(`${field}:${word}`, sequenceHash(FIELD_SEED, [field, word])),
  );
  lookup.index.readWhole(clauses.flat());
  return united([...(clauses.length ? pagesWith(clauses) : [])].map((page) => [page, page]));
}

/** @param {string} typed @returns {Test} */
function textTest(typed) {
  const wanted = fold(typed);
  return (value) => fold(value.replace(QUOTES, "").trim()) === wanted;
}

/** @param {string} typed @returns {Test} */
function languageTest(typed) {
  const wanted = languageTag(typed);
  if (wanted.startsWith("=")) return (value) => languageTag(value) === wanted.slice(1);
  return (value) => isWithin(languageTag(value), wanted) || isWithin(wanted, languageTag(value));
}

/** @param {string} tag @param {string} wider */
const isWithin = (tag, wider) => `${tag}-`.startsWith(`${wider}-`);

/** @param {string} text */
export const languageTag = (text) => fold(text).replaceAll("_", "-");

/** @param {boolean} isDate @param {string} typed @returns {Test | null} */
function rangeTest(isDate, typed) {
  const bound = isDate ? DATE_PATTERN : NUMBER_PATTERN;
  const one = typed.match(`^([<>]?=?)(${bound})$`);
  const two =
    typed.match(`^(${bound})?\\.\\.(${bound})?$`) ?? typed.match(`^(${bound})[-–](${bound})$`);
  const given = one
    ? [[one[1], one[2]]]
    : two && [
        [">=", two[1]],
        ["<=", two[2]],
      ];
  if (!given) return null;
  const limits = given
    .filter(([, end]) => end)
    .map(([sign, end]) => [sign, isDate ? paddedDate(end) : end]);
  const compare = isDate ? compareDates : compareNumbers;
  return (value) => limits.every(([sign, end]) => OPERATORS[sign].includes(compare(value, end)));
}

/** @param {string} typed */
const paddedDate = (typed) =>
  typed
    .split(/[-/]/)
    .map((part) => part.padStart(2, "0"))
    .join("-");

/** @param {string} value @param {string} bound */
function compareDates(value, bound) {
  const start = value.slice(0, bound.length);
  return Number(start > bound) - Number(start < bound);
}

/** @param {string} value @param {string} bound */
const compareNumbers = (value, bound) => Math.sign(Number(value) - Number(bound));

/** @param {Lookup} lookup @param {string} typed */
function sitePages({ index }, typed) {
  const [name, path] = siteParts(typed);
  const hosts = index.values(SITE_FIELD).filter(([host]) => {
    if (typed.startsWith("=")) return host === name;
    return `.${name.includes(":") ? host : host.split(":")[0]}`.endsWith(`.${name}`);
  });
  if (path.length <= 1) return united(hosts.map(([, ranges]) => ranges));
  const found = index.inEachSegment((segment) =>
    together(hosts, ([host]) => segment.pagesUnder(host + path)),
  );
  return united(found.flat(2));
}

/** @param {string} typed */
function siteParts(typed) {
  let [, host, path] = typed.toLowerCase().match(new RegExp(SITE_PATTERN, "s")) ?? ["", "", ""];
  try {
    if (/[^\0-~]/.test(host)) host = new URL(`http://${host}`).host;
    path = path.replace(/[^!-~]+/g, (text) => encodeURIComponent(text).toLowerCase());
  } catch {
    // Not part of any URL, so it matches none as it stands.
  }
  return [host, path];
}
