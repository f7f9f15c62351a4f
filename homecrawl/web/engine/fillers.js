// Which words of a query say nothing of its subject. The twin of search/fillers.py.

import { ALSO_A_NOUN, SENTENCE_WORDS } from "./constants.js";

/** @import {Language} from "./index.js" */
/** @import {Unit} from "./query.js" */

/** @param {boolean[]} flags */
const count = (flags) => flags.filter(Boolean).length;

/** @param {Unit[]} units @param {Language[]} languages @param {string[]} wanted */
export function markFillers(units, languages, wanted) {
  const likely = [...wanted.map((tag) => tag.split("-")[0]), languages[0]?.code];
  let best = units.map(() => false);
  for (const { code, fillers } of languages) {
    const found = findFillers(units, new Set(fillers.split(" ")));
    if (count(found) > Math.max(count(best), likely.includes(code) ? 0 : 1)) best = found;
  }
  return best.every(Boolean) ? units : units.map((item, n) => ({ ...item, isFiller: best[n] }));
}

/** @param {Unit[]} units @param {Set<string>} listed */
function findFillers(units, listed) {
  const isSentence = units.length >= SENTENCE_WORDS;
  const isShouted = isSentence && units.every(({ typed }) => typed === typed.toUpperCase());
  /** @type {boolean[]} */
  const found = [];
  for (const [place, { typed, whole, isLiteral }] of [...units.entries()].reverse()) {
    const isUpper = typed === typed.toUpperCase() && typed !== typed.toLowerCase();
    const isName = isUpper && typed !== "I" && (typed.length > 1 || place > 0);
    const isVerb = found.length > 0 && (found[0] || isSentence);
    const isListed = listed.has(whole) || (isVerb && listed.has(whole + ALSO_A_NOUN));
    found.unshift(isListed && !isLiteral && (isShouted || !isName));
  }
  return found;
}
