// What counts as a word. The twin of words.py, which explains it.

import {
  ACCENTS,
  DENSE,
  DIGRAPHS,
  JOINERS,
  KANA_DISTANCE,
  KATAKANA,
  LONG_NUMBER,
  LONGEST,
  LONGEST_LOCAL_NUMBER,
  MARKS,
  MOST_GROUPS,
  MULTIPLIER,
  PLAIN,
  SHORTEST_NUMBER,
} from "./constants.js";
import { distinct, lengthOf, range } from "./helpers.js";

const LETTER = `(?:(?![${DENSE}])[\\p{L}\\p{N}${MARKS}])`;
const JOINER = "(?:[-.'’\u2010\u2011]|_+|::|(?<=[0-9]),(?=[0-9]{3}(?![0-9])))";
export const TOKEN = new RegExp(
  `[${DENSE}]+|[A-Za-z](?:\\+\\+|#(?![A-Za-z0-9]))|(?:${LETTER}+(?:${JOINER}(?=${LETTER}))?)+`,
  "gu",
);
const STARTS_DENSE = new RegExp(`^[${DENSE}]`, "u");
const ANY_ACCENT = new RegExp(`[${ACCENTS}]`, "g");
const SPECIAL = new RegExp(`[${Object.keys(PLAIN).join("")}${KATAKANA}]|[^\\P{Nd}0-9]`, "gu");
export const LONG_NUMBERS = new RegExp(LONG_NUMBER.replaceAll("\\d", "\\p{Nd}"), "gu");
export const ANY_JOINERS = new RegExp(`[${JOINERS}]+`, "g");
const NOT_IN_WHOLE = new RegExp(`([0-9]\\.(?=[0-9]))|[${JOINERS}]`, "g");

/** @param {string} text @returns {string[]} */
export const tokens = (text) => text.match(TOKEN) ?? [];

/** @param {string} token */
export const isDense = (token) => STARTS_DENSE.test(token);

/** @param {string} text */
export const isNumber = (text) => /^\p{Nd}+$/u.test(text);

/** @param {string} text */
export function fold(text) {
  if (!/[^\0-~]/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(ANY_ACCENT, "");
  return bare.replace(SPECIAL, plain).normalize("NFC");
}

/** @param {string} letter */
function plain(letter) {
  const code = letter.codePointAt(0) ?? 0;
  if (!isNumber(letter)) {
    return (
      PLAIN[/** @type {keyof typeof PLAIN} */ (letter)] ??
      String.fromCodePoint(code - KANA_DISTANCE)
    );
  }
  let zero = code; // Unicode keeps each script's digits together and in order
  while (isNumber(String.fromCodePoint(zero - 1))) zero--;
  return String((code - zero) % 10);
}

/** @param {string} text */
export const isLetters = (text) => /^\p{L}+$/u.test(text);

/** @param {string} lower */
export function accented(lower) {
  const word = lower.replaceAll("\u00ad", "").normalize("NFKC");
  const isAlphabet = word < "\u0530" || (word >= "\u1e00" && word < "\u2000");
  return isAlphabet && isLetters(word) && lengthOf(word) <= LONGEST && fold(word) !== word
    ? word
    : "";
}

/** @param {string} lower */
export const withDigraphs = (lower) =>
  term(
    lower
      .normalize("NFC")
      .replace(
        /[^\0-~]/g,
        (letter) => DIGRAPHS[/** @type {keyof typeof DIGRAPHS} */ (letter)] ?? letter,
      ),
  );

/** @param {string} word */
export function term(word) {
  const folded = fold(word).replaceAll(" ", "");
  return folded.length > LONGEST ? [...folded].slice(0, LONGEST).join("") : folded;
}

/** @param {string} token @returns {string[]} */
export function words(token) {
  if (isDense(token)) {
    const letters = [...fold(token)];
    return letters.length < 2
      ? [letters.join("")]
      : letters.slice(1).map((next, n) => letters[n] + next);
  }
  return token
    .split(ANY_JOINERS)
    .flatMap((word) =>
      /^(?:[A-Za-z]{2,}\d+|\d+[A-Za-z]{2,})$/.test(word) ? (word.match(/\d+|\D+/g) ?? []) : word,
    );
}

/** @param {string} token */
export const whole = (token) => token.replace(NOT_IN_WHOLE, "$1");

/** @param {string} word @returns {string[]} */
export function camelParts(word) {
  if (/[^\0-~]/.test(word) || /^.[^A-Z]*[a-z][^A-Z]*$|^[^a-z]*[A-Z][^a-z]*$/.test(word)) return [];
  const parts = word.match(/[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|[0-9]+/g) ?? [];
  return parts.length > 1 ? parts : [];
}

/** @param {string} word @returns {string[]} */
export function lettersAndDigits(word) {
  const parts = /[^\0-~]/.test(word) ? [] : (word.match(/[A-Za-z]+|[0-9][0-9.]*/g) ?? []);
  return parts.length >= 2 && parts.length <= 4 ? parts : [];
}

/** @param {string} code */
function codeParts(code) {
  const parts = lettersAndDigits(code);
  const ends = parts.slice(1).flatMap((_, n) => [parts.slice(0, n + 1), parts.slice(n + 1)]);
  return [...ends.map((some) => some.join("")), ...parts].filter(
    (part) => part.length > 2 && !isLetters(part),
  );
}

/** @param {string} number */
export function numberForms(number) {
  const groups = fold(number).match(/[0-9]+/g) ?? [];
  if (groups.length > MOST_GROUPS) return [];
  const forms = range(0, groups.length).map((n) => groups.slice(n).join(""));
  if (groups.length === 1 && forms[0].length > LONGEST_LOCAL_NUMBER) {
    forms.push(...[1, 2, 3].map((n) => forms[0].slice(n)));
  }
  const all = distinct([...forms, ...forms.map((form) => form.replace(/^0+/, ""))]);
  return all.filter((form) => form.length >= SHORTEST_NUMBER && form.length <= LONGEST);
}

/** The wholes and the lesser parts of a token that is not dense.
 * @param {string} token @param {string[]} itsWords */
export function extras(token, itsWords) {
  const names = itsWords.length > 1 ? [token, ...token.split(/\.|::/)].map(whole) : [];
  const others = [...names, ...codeParts(names[0] ?? token)];
  return [...others.filter((name) => !itsWords.includes(name)), ...itsWords.flatMap(camelParts)];
}

/** @param {string} text */
export const terms = (text) => tokens(text).flatMap(words).map(term).filter(Boolean);

/** @param {string} text */
export function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** @param {number} seed @param {string[]} folded */
export function sequenceHash(seed, folded) {
  for (const word of folded) {
    const singular = lengthOf(word) > 3 ? word.replace(/s$/, "") : word;
    seed = (Math.imul(seed, MULTIPLIER) + crc32(singular)) >>> 0;
  }
  return seed;
}
