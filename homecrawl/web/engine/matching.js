// The ways in which a page can answer each word of a query. The twin of search/matching.py.

import {
  MOST_WANTS,
  NAME_SEED,
  NAME_WORDS,
  REVERSED,
  SEMITIC_SCRIPTS,
  SHORTEST_PART,
  SHORTEST_PREFIX,
  SHORTEST_STEM,
} from "./constants.js";
import { correction } from "./corrections.js";
import { together } from "./files.js";
import { accumulate, distinct, lengthOf, pairwise, sum } from "./helpers.js";
import { unit } from "./query.js";
import {
  accented,
  camelParts,
  isDense,
  isLetters,
  isNumber,
  LONG_NUMBERS,
  lettersAndDigits,
  numberForms,
  sequenceHash,
  withDigraphs,
  words,
} from "./words.js";

/** @import {Language} from "./index.js" */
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
    this.isPart = false;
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
  const open = query.isOpen && query.units[query.units.length - 1];
  const wants = together(query.units, (item) =>
    item.isFiller ? new Want(item, []) : makeWant(lookup, item, item === open),
  );
  addEquivalents(lookup, wants, lookup.index.manifest.ranking.equivalent);
  addNumbers(lookup, wants);
  return together(wants, (want) => rescue(lookup, want, mayCorrect))
    .flat()
    .slice(0, MOST_WANTS);
}

/** @param {Lookup} lookup @param {Unit} item @param {boolean} isOpen */
function makeWant(lookup, item, isOpen) {
  const want = new Want(item, exactReadings(lookup, item));
  if (item.isQuoted) return want;
  const { ranking, languages } = lookup.index.manifest;
  const { whole } = item;
  const isKnown = want.readings.length > 0;
  const inCompounds =
    lengthOf(whole) >= SHORTEST_PART &&
    isLetters(whole) &&
    !isDense(whole) &&
    languages.some((each) => each.compounds);
  const mayGoOn = isOpen && (!isKnown || lengthOf(whole) >= SHORTEST_PREFIX) && !isNumber(whole);
  const wordOrForm = (/** @type {string} */ term) =>
    lookup.word(term).length ? lookup.word(term) : lookup.inflected(term);
  const compounds = () =>
    together(compoundKeys(whole, languages), (start) => lookup.completions(start)).flat();
  /** @type {[string, () => Clause][]} */
  const ways = [
    ["spaced", () => (isKnown ? [] : lookup.inflected(whole))],
    [
      "equivalent",
      () => together(otherSpellings(item, isKnown), (term) => lookup.word(term)).flat(),
    ],
    ["equivalent", () => together(withoutBeginnings(whole, languages), wordOrForm).flat()],
    ["compound", () => (inCompounds ? compounds() : [])],
    ["completion", () => (mayGoOn || inCompounds ? lookup.completions(whole) : [])],
  ];
  want.isPart = whole >= SEMITIC_SCRIPTS && languages.some((each) => each.beginnings);
  for (const [n, clause] of together(ways, ([, find]) => find()).entries()) {
    const [[kind], { lists }] = [ways[n], want];
    const found = distinct(clause).filter((postings) => !lists.includes(postings));
    if (!found.length) continue;
    want.readings.push(plainReading(found, isKnown ? ranking[kind] : 100));
    want.isPart ||= kind === "compound";
  }
  return want;
}

/** @param {Unit} item @param {boolean} isKnown */
function otherSpellings(item, isKnown) {
  const found =
    item.words.length === 1 ? [withDigraphs(item.typed.toLowerCase()), ...item.words] : [];
  const [prefix = "", ...parts] = lettersAndDigits(item.whole);
  const rest = parts.join("");
  if (prefix === "v" || (isLetters(prefix) && !isKnown && rest.length >= SHORTEST_PART))
    found.push(rest);
  return distinct(found).filter((term) => term !== item.whole);
}

/** @param {string} term @param {Language[]} languages */
export function compoundKeys(term, languages) {
  const endings = languages.flatMap((each) =>
    each.compounds ? ["", ...each.endings.split(" ")] : [],
  );
  const forms = endings
    .filter((end) => term.endsWith(end))
    .map((end) => [...term.slice(0, term.length - end.length)]);
  const long = forms.filter((letters) => letters.length >= SHORTEST_PART);
  return distinct(long.map((letters) => REVERSED + letters.reverse().join("")));
}

/** @param {string} term @param {Language[]} languages */
function withoutBeginnings(term, languages) {
  const starts = languages.flatMap(({ beginnings }) => beginnings.split(" "));
  const rests = starts
    .filter((start) => start && term.startsWith(start))
    .map((start) => term.slice(start.length));
  return distinct(rests).filter((rest) => lengthOf(rest) >= SHORTEST_STEM);
}

/** @param {Lookup} lookup @param {Want[]} wants */
function addNumbers(lookup, wants) {
  const typed = wants.map((want) => want.unit.typed);
  const starts = [0, ...accumulate(typed.map((text) => text.length + 1))];
  for (const { 0: number, index: at } of typed.join(" ").matchAll(LONG_NUMBERS)) {
    const covered = wants.filter(
      (want, n) => starts[n] < at + number.length && starts[n + 1] > at && !want.unit.isQuoted,
    );
    for (const [place, found] of together(numberForms(number), (form) =>
      lookup.word(form),
    ).entries()) {
      const percent = place ? lookup.index.manifest.ranking.equivalent : 100;
      for (const want of found.length ? covered : [])
        want.readings.push(plainReading(found, percent));
    }
  }
}

/** @param {Lookup} lookup @param {Want[]} wants @param {number} percent */
function addEquivalents(lookup, wants, percent) {
  wants.forEach(({ unit: item }, n) => {
    if (item.isQuoted || item.isFiller) return;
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
  if (want.readings.length || item.isLiteral || item.isFiller) return [want];
  const word = mayCorrect && item.words.length === 1 && correction(lookup, item);
  if (word) return [new Want(item, [], word)];
  const ofCode = lettersAndDigits(item.typed);
  const ofWord = ofCode.length ? ofCode : camelParts(item.typed);
  const parts = (item.words.length > 1 ? words(item.typed) : ofWord)
    .map((typed) => unit(typed, false, item.offset))
    .filter((part) => part.words.length)
    .map((part) => ({ ...part, isPiece: isDense(part.whole) }));
  if (parts.length < 2) return [want];
  return together(parts, (part) =>
    rescue(lookup, makeWant(lookup, part, false), mayCorrect),
  ).flat();
}

/** @param {Unit[]} items */
function nameWords(items) {
  if (items.length === 1 && items[0].whole.startsWith("__")) return "";
  const row = items.flatMap((item) => item.words);
  while (row.length && isNumber(row[0])) row.shift();
  return row.join(" ");
}

/** Each pair, with a space in it, and the name of its percentage. @param {Unit[]} items */
export function adjacentWords(items) {
  const pair = (/** @type {Unit[]} */ [one, other]) => `${one.words.at(-1)} ${other.words[0]}`;
  const subject = items.filter((item) => !item.isFiller);
  const kind = subject.length <= NAME_WORDS ? "pair" : "sentence_pair";
  const found = new Map(pairwise(subject).map((two) => [pair(two), kind]));
  const opening = items.findIndex((item) => !item.isFiller);
  for (const two of pairwise(opening > 1 ? items.slice(opening) : items)) {
    if (!two[0].isFiller !== !two[1].isFiller && !found.has(pair(two)))
      found.set(pair(two), "filler_pair");
  }
  return [...found];
}

/** @param {Unit[]} items @param {number} longest */
export function wholeNames(items, longest) {
  const found = new Map([
    [nameWords(items.filter((item) => !item.isFiller)), "subject"],
    [nameWords(items), "name"],
  ]);
  return [...found].filter(([name]) => name && name.split(" ").length <= longest);
}

/** @param {Lookup} lookup @param {Want[]} wants @returns {Bonus[]} */
export function findBonuses(lookup, wants) {
  const { ranking } = lookup.index.manifest;
  const items = wants.map((want) => want.unit);
  const subject = wants.filter((want) => !want.unit.isFiller);
  const weight = sum(subject.map((want) => want.weight));
  const pairs = together(adjacentWords(items), ([pair, kind]) =>
    lookup
      .pair(pair.split(" "))
      .map((postings) => ({ postings, weight: postings.weight, percent: ranking[kind] })),
  );
  const names = together(wholeNames(items, ranking.longestName), ([name, kind]) =>
    lookup
      .hashed(`=${name}`, sequenceHash(NAME_SEED, name.split(" ")))
      .map((postings) => ({ postings, weight, percent: ranking[kind] })),
  );
  const accents = subject.map(({ unit, weight }) => {
    const spelling = accented(unit.typed.toLowerCase());
    const found = spelling ? lookup.accented(unit.whole, spelling) : [];
    return found.map((postings) => ({ postings, weight, percent: ranking.accent }));
  });
  return [...pairs, ...names, ...accents].flat();
}
