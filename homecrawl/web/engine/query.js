// What was typed, taken apart. The twin of search/query.py.

import { LONGEST_DENSE_WORD, MOST_CHARACTERS, MOST_WORDS, OPERATOR } from "./constants.js";
import { lengthOf } from "./helpers.js";
import { isDense, TOKEN, term, terms, whole, words } from "./words.js";

export const QUOTES = /["“”„«»]/g;
const PART = /(-?)(?:([A-Za-z][A-Za-z0-9_]*):(?!:))?(?:"([^"]*)"?|([^ "]+))/g;

/** @typedef {{typed: string, whole: string, words: string[], isQuoted: boolean,
 *   offset: number, isLiteral: boolean, isFiller?: boolean, isPiece?: boolean}} Unit */
/** @typedef {{field: string, value: string, isNegative: boolean}} Filter */
/** @typedef {{field: string, isDescending: boolean}} Sort */
/** @typedef {{units: Unit[], phrases: string[][], excluded: Unit[], filters: Filter[],
 *   sort: Sort | null, isOpen: boolean, isCut: boolean}} Query */

/** @param {string} token @returns {Unit} */
export function unit(token, isQuoted = false, offset = 0) {
  const found = terms(token);
  const joined = found.length === 1 ? found[0] : term(whole(token));
  return { typed: token, whole: joined, words: found, isQuoted, offset, isLiteral: isQuoted };
}

/** @param {string} text @param {boolean} isQuoted @param {number} offset */
const units = (text, isQuoted, offset) =>
  [...text.matchAll(TOKEN)]
    .flatMap(({ 0: token, index: start }) => {
      if (text.endsWith("__", start) && text.startsWith("__", start + token.length)) {
        const typed = `__${token}__`;
        return { ...unit(token, isQuoted, offset), typed, whole: typed.toLowerCase() };
      }
      const isPiece = isDense(token) && lengthOf(token) > LONGEST_DENSE_WORD;
      const parts = isPiece ? words(token) : [token];
      return parts.map((part) => ({ ...unit(part, isQuoted, offset), isPiece }));
    })
    .filter((item) => item.words.length);

/** @param {string} text */
export const isOperator = (text) => new RegExp(`^${OPERATOR}$`).test(text);

/** @param {Query} query */
export const narrows = ({ phrases, excluded, filters }) =>
  phrases.length + excluded.length + filters.length > 0;

/** @param {string} typed @param {Map<string, unknown>} fields */
export function parse(typed, fields) {
  const start = [...typed.slice(0, 2 * MOST_CHARACTERS)].slice(0, MOST_CHARACTERS).join("");
  const text = start.replace(QUOTES, '"').replace(/[\0-\x1f\xa0\u2000-\u200b\u3000]/g, " ");
  /** @type {Query} */
  const query = {
    units: [],
    phrases: [],
    excluded: [],
    filters: [],
    sort: null,
    isOpen: false,
    isCut: false,
  };
  let room = MOST_WORDS;
  for (const part of text.matchAll(PART)) {
    const [all, minus, field = "", quoted, bare = ""] = part;
    const isQuoted = quoted !== undefined;
    const value = (quoted || bare).trim();
    query.isOpen = false;
    const symbols = quoted ?? all;
    if (symbols !== "--" && isOperator(symbols)) {
      const item = { ...unit(symbols, true, part.index), whole: symbols, words: [symbols] };
      if (--room >= 0) query.units.push(item);
      continue;
    }
    if (fields.has(field.toLowerCase())) {
      if (value) query.filters.push({ field: field.toLowerCase(), value, isNegative: !!minus });
      continue;
    }
    if (field.toLowerCase() === "sort" && value) {
      const isDescending = !!minus || value.startsWith("-");
      query.sort = { field: value.toLowerCase().replace(/^[-+]+/, ""), isDescending };
      continue;
    }
    const content = `${field} ${quoted || bare}`;
    const kept = units(content, isQuoted, part.index).filter(
      (item) => (room -= item.words.length) >= 0,
    );
    if (bare.startsWith("+")) for (const item of kept) item.isLiteral = true;
    const found = kept.flatMap((item) => item.words);
    if (!kept.length) continue;
    if (minus && !/^-|^[\0-\x7f]$/.test(bare)) {
      const phrase = { ...unit(""), typed: content, words: found };
      query.excluded.push(kept.length === 1 ? kept[0] : phrase);
    } else {
      query.units.push(...kept);
      if (isQuoted) query.phrases.push(found);
      query.isOpen = !isQuoted && part.index + all.length === text.length && room >= 0;
    }
  }
  query.isCut = start !== typed || room < 0;
  return query;
}
