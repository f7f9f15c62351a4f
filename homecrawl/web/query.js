// What was typed, taken apart. The twin of search/query.py.

const MOST_CHARACTERS = 1000;
const MOST_WORDS = 32;
const QUOTES = /["“”„«»]/g;
const PART = /(-?)(?:([A-Za-z][A-Za-z0-9_]*):(?!:))?(?:"([^"]*)"?|([^ "]+))/g;

/** @typedef {{typed: string, whole: string, words: string[], isQuoted: boolean}} Unit */
/** @typedef {{field: string, value: string, isNegative: boolean}} Filter */
/** @typedef {{units: Unit[], phrases: string[][], excluded: Unit[], filters: Filter[],
 *   isOpen: boolean, isCut: boolean}} Query */

/** @param {string} token @returns {Unit} */
function unit(token, isQuoted = false) {
  const found = terms(token);
  const joined = found.length === 1 ? found[0] : term(whole(token));
  return { typed: token, whole: joined, words: found, isQuoted };
}

/** @param {string} text @param {boolean} isQuoted */
const units = (text, isQuoted) =>
  tokens(text)
    .flatMap((token) => (isDense(token) && lengthOf(token) > 4 ? words(token) : token))
    .map((token) => unit(token, isQuoted))
    .filter((item) => item.words.length);

/** @param {string} typed @param {string[]} fields */
function parse(typed, fields) {
  const start = [...typed.slice(0, 2 * MOST_CHARACTERS)].slice(0, MOST_CHARACTERS).join("");
  const text = start.replace(QUOTES, '"').replace(/[\0-\x1f\xa0\u2000-\u200b\u3000]/g, " ");
  /** @type {Query} */
  const query = { units: [], phrases: [], excluded: [], filters: [], isOpen: false, isCut: false };
  let room = MOST_WORDS;
  for (const part of text.matchAll(PART)) {
    const [all, minus, field = "", quoted, bare = ""] = part;
    const isQuoted = quoted !== undefined;
    query.isOpen = false;
    if (fields.includes(field.toLowerCase())) {
      const value = (quoted || bare).trim();
      if (value) query.filters.push({ field: field.toLowerCase(), value, isNegative: !!minus });
      continue;
    }
    const content = `${field} ${quoted || bare}`;
    const kept = units(content, isQuoted).filter((item) => (room -= item.words.length) >= 0);
    const found = kept.flatMap((item) => item.words);
    if (!kept.length) continue;
    if (minus && !/^-|^[\0-\x7f]$/.test(bare)) {
      const phrase = { typed: content, whole: "", words: found, isQuoted: false };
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
