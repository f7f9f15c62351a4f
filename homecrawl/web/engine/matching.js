// The ways in which a page can answer each word of a query. The twin of search/matching.py.

import { MOST_WANTS, NAME_SEED, SHORTEST_PREFIX } from "./constants.js";
import { together } from "./files.js";
import { lengthOf, pairwise, sum } from "./helpers.js";
import { unit } from "./query.js";
import { camelParts, isDense, isNumber, sequenceHash, words } from "./words.js";

/** @import {Index} from "./index.js" */
/** @import {Clause, Lookup} from "./lookup.js" */
/** @import {Postings} from "./postings.js" */
/** @import {Query, Unit} from "./query.js" */
/** @typedef {{clauses: Clause[], percent: number, words: string[]}} Reading */
/** @typedef {{postings: Postings, weight: number, percent: number}} Bonus */

/** @param {Clause} clause @returns {Reading} */
export const plainReading = (clause, percent = 100) => ({ clauses: [clause], percent, words: [] });

/** A word of the query. A page scores by the best of its readings. */
export class Want {
  /** @param {Unit} item @param {Reading[]} readings */
  constructor(item, readings, corrected = "") {
    this.unit = item;
    this.readings = readings;
    this.corrected = corrected;
  }

  get weight() {
    const best = Math.max(...this.readings.map((reading) => reading.percent));
    const weights = this.readings
      .filter((reading) => reading.percent === best)
      .map((r) => Math.max(...r.clauses.map((c) => Math.min(...c.map((p) => p.weight)))));
    return weights.length ? Math.min(...weights) : 0;
  }

  get lists() {
    return this.readings.flatMap((reading) => reading.clauses.flat());
  }
}

/** @param {Lookup} lookup @param {Unit} item */
export function exactReadings(lookup, item) {
  const joined = item.whole ? lookup.word(item.whole) : [];
  const found = joined.length ? [plainReading(joined)] : [];
  const clauses = item.words.length > 1 ? lookup.sequence(item.words) : [];
  const isCode = joined.length && /[_.:]/.test(item.typed);
  const percent = isCode ? lookup.index.manifest.ranking.spaced : 100;
  return clauses.length ? [...found, { clauses, percent, words: item.words }] : found;
}

/** @param {Lookup} lookup @param {Query} query @param {boolean} mayCorrect */
export function findWants(lookup, query, mayCorrect) {
  const { completion, equivalent } = lookup.index.manifest.ranking;
  const wants = together(query.units, (item) => new Want(item, exactReadings(lookup, item)));
  if (query.isOpen) {
    const { readings, lists, unit: last } = wants[wants.length - 1];
    if ((!readings.length || lengthOf(last.whole) >= SHORTEST_PREFIX) && !isNumber(last.whole)) {
      const found = lookup.completions(last.whole).filter((postings) => !lists.includes(postings));
      if (found.length) readings.push(plainReading(found, readings.length ? completion : 100));
    }
  }
  addEquivalents(lookup, wants, equivalent);
  return together(wants, (want) => rescue(lookup, want, mayCorrect))
    .flat()
    .slice(0, MOST_WANTS);
}

/** @param {Lookup} lookup @param {Want[]} wants @param {number} percent */
function addEquivalents(lookup, wants, percent) {
  wants.forEach(({ unit: item }, n) => {
    if (item.isQuoted) return;
    const options = [...new Set([item.words[0], item.whole])].flatMap((w) => lookup.equivalents(w));
    if (n + 1 < wants.length && !isDense(item.whole) && !/\p{Nd}$/u.test(item.whole)) {
      const both = [item.whole, wants[n + 1].unit.whole];
      options.push([both, [both.join("")]]);
    }
    for (const [phrase, other] of options) {
      const count = covered(phrase, wants.slice(n));
      const clauses = count ? lookup.sequence(other) : [];
      for (const want of clauses.length ? wants.slice(n, n + count) : []) {
        want.readings.push({ clauses, percent, words: other });
      }
    }
  });
}

/** @param {string[]} phrase @param {Want[]} wants */
function covered(phrase, wants) {
  const singular = (/** @type {string[]} */ row) => row.map((word) => word.replace(/s$/, ""));
  let rest = singular(phrase);
  for (const [n, { unit: item }] of wants.entries()) {
    const spellings = [singular(item.words), singular([item.whole])];
    const spelt = spellings.find((row) => row.every((word, n) => word === rest[n]));
    if (item.isQuoted || !spelt) break;
    rest = rest.slice(spelt.length);
    if (!rest.length) return n + 1;
  }
  return 0;
}

/** @param {Lookup} lookup @param {Want} want @param {boolean} mayCorrect @returns {Want[]} */
function rescue(lookup, want, mayCorrect) {
  const item = want.unit;
  if (want.readings.length || item.isQuoted) return [want];
  const found = lookup.inflected(item.whole);
  if (found.length) return [new Want(item, [plainReading(found)])];
  const word = mayCorrect && item.words.length === 1 && lookup.correction(item.whole);
  if (word) return [new Want(item, [], word)];
  const parts = (item.words.length > 1 ? words(item.typed) : camelParts(item.typed))
    .map((typed) => unit(typed, false, item.offset))
    .filter((part) => part.words.length);
  if (parts.length < 2) return [want];
  return together(parts, (part) =>
    rescue(lookup, new Want(part, exactReadings(lookup, part)), mayCorrect),
  ).flat();
}

/** The query as a heading would have it; nothing if it is too long for one.
 * @param {Index} index @param {Unit[]} items */
export function nameWords(index, items) {
  const row = items.flatMap((item) => item.words);
  while (row.length && isNumber(row[0])) row.shift();
  return row.length <= index.manifest.ranking.longestName ? row : [];
}

/** @param {Lookup} lookup @param {Want[]} wants @returns {Bonus[]} */
export function findBonuses(lookup, wants) {
  const { pair, name } = lookup.index.manifest.ranking;
  const bonuses = pairwise(wants).flatMap(([one, other]) =>
    lookup
      .pair([...one.unit.words.slice(-1), other.unit.words[0]])
      .map((postings) => ({ postings, weight: postings.weight, percent: pair })),
  );
  const row = nameWords(
    lookup.index,
    wants.map((want) => want.unit),
  );
  const found = row.length ? lookup.hashed(`=${row.join(" ")}`, sequenceHash(NAME_SEED, row)) : [];
  const weight = sum(wants.map((want) => want.weight));
  return [...bonuses, ...found.map((postings) => ({ postings, weight, percent: name }))];
}
