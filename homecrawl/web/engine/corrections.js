// Words that were probably meant. The twin of search/corrections.py.

import { LIKELIER, RARE_PAGES, SHORTEST_SUSPECT } from "./constants.js";
import { distinct, lengthOf, sum } from "./helpers.js";

/** @import {Lookup} from "./lookup.js" */
/** @import {Unit} from "./query.js" */

/** @param {Lookup} lookup @param {Unit} item */
export function correction(lookup, item) {
  const near = lookup.nearWords(item.whole).find(([, , word]) => lookup.word(word).length);
  return near ? shown(lookup, item, near[2]) : "";
}

/** @param {Lookup} lookup @param {Unit} item */
export function suggestion(lookup, item) {
  if (item.isLiteral || item.words.length > 1 || lengthOf(item.whole) < SHORTEST_SUSPECT) return "";
  const own = lookup.word(item.whole);
  const pages = sum(own.map((postings) => postings.total));
  if (!pages || pages > RARE_PAGES) return "";
  const least = pages.toString(2).length + LIKELIER;
  const likelier = lookup
    .nearWords(item.whole)
    .find(
      ([slips, rarity, word]) =>
        slips === 1 && -rarity >= least && lookup.word(word).some((p) => !own.includes(p)),
    );
  return likelier ? shown(lookup, item, likelier[2]) : "";
}

/** @param {Lookup} lookup @param {Unit} item @param {string} term */
function shown(lookup, { typed }, term) {
  const word = lookup.asWritten(term);
  return typed[0] === typed[0].toLowerCase() ? word : word[0].toUpperCase() + word.slice(1);
}

/** @param {string} typed @param {[Unit, string][]} replacements */
export function withWords(typed, replacements) {
  let [text, done] = ["", 0];
  for (const [item, word] of replacements) {
    const start = typed.indexOf(item.typed, Math.max(done, item.offset));
    if (start < 0) continue;
    text += typed.slice(done, start) + (word || item.typed);
    done = start + item.typed.length;
  }
  text += typed.slice(done);
  return text === typed ? null : text;
}

/** @param {string} typed @param {Unit[]} corrected */
export const withoutCorrections = (typed, corrected) =>
  distinct(corrected.map((item) => item.offset)).reduceRight(
    (text, offset) => `${text.slice(0, offset)}+${text.slice(offset)}`,
    typed,
  );
