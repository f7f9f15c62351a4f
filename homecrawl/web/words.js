// What counts as a word. The twin of words.py, which explains it.

const LONGEST = 64;
const MARKS =
  "\u00ad\u0300-\u036f\u0483-\u0489\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670" +
  "\u0900-\u0963\u0966-\u0dff\u200c\u200d";
const DENSE =
  "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u309a\u30a1-\u30fa" +
  "\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\uff66-\uff9f\u{20000}-\u{2ffff}";
const LETTER = `(?:(?![${DENSE}])[\\p{L}\\p{N}${MARKS}])`;
const JOINER = "(?:[-.'’\u2010\u2011]|_+|::|(?<=[0-9]),(?=[0-9]{3}(?![0-9])))";
const TOKEN = new RegExp(
  `[${DENSE}]+|[A-Za-z](?:\\+\\+|#(?![A-Za-z0-9]))|(?:${LETTER}+(?:${JOINER}(?=${LETTER}))?)+`,
  "gu",
);
const STARTS_DENSE = new RegExp(`^[${DENSE}]`, "u");
// biome-ignore lint/suspicious/noMisleadingCharacterClass: lone combining marks are what it finds
const ACCENTS = /[\u00ad\u0300-\u036f\u0591-\u05c2\u0640\u064b-\u065f\u0670]|\u200c|\u200d/g;
/** @type {Record<string, string>} */
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", đ: "d", ł: "l", ı: "i", ς: "σ" };
const PAIR = 0x1b873593;
const NAME = 0x5bd1e995;
const FIELD = 0x2545f491;

/** @param {string} text @returns {string[]} */
const tokens = (text) => text.match(TOKEN) ?? [];

/** @param {string} token */
const isDense = (token) => STARTS_DENSE.test(token);

/** @param {string} text */
const isNumber = (text) => /^\p{Nd}+$/u.test(text);

/** In code points, as Python counts. @param {string} text */
const lengthOf = (text) => [...text].length;

/** @param {string} text */
function fold(text) {
  if (!/[^\0-~]/.test(text)) return text.toLowerCase();
  const bare = text.normalize("NFKD").toLowerCase().replace(ACCENTS, "");
  return bare.replace(/[ßæœøđłıς]/g, (letter) => PLAIN[letter]).normalize("NFC");
}

/** @param {string} word */
function term(word) {
  const folded = fold(word).replaceAll(" ", "");
  return folded.length > LONGEST ? [...folded].slice(0, LONGEST).join("") : folded;
}

/** @param {string} token @returns {string[]} */
function words(token) {
  if (isDense(token)) {
    const run = [...fold(token)];
    return run.length < 2 ? [run.join("")] : run.slice(1).map((next, n) => run[n] + next);
  }
  return token
    .split(/[-_.'’:,\u2010\u2011]+/)
    .flatMap((word) =>
      /^(?:[A-Za-z]{2,}\d+|\d+[A-Za-z]{2,})$/.test(word) ? (word.match(/\d+|\D+/g) ?? []) : word,
    );
}

/** @param {string} token */
const whole = (token) => token.replace(/([0-9]\.(?=[0-9]))|[-_'’:.,\u2010\u2011]/g, "$1");

/** @param {string} word @returns {string[]} */
function camelParts(word) {
  if (/[^\0-~]/.test(word) || /^.[^A-Z]*[a-z][^A-Z]*$|^[^a-z]*[A-Z][^a-z]*$/.test(word)) return [];
  const parts = word.match(/[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[A-Z]|[0-9]+/g) ?? [];
  return parts.length > 1 ? parts : [];
}

/** The wholes and the lesser parts of a token that is not dense.
 * @param {string} token @param {string[]} itsWords */
function extras(token, itsWords) {
  const names = itsWords.length > 1 ? [token, ...token.split(/\.|::/)].map(whole) : [];
  return [...names.filter((name) => !itsWords.includes(name)), ...itsWords.flatMap(camelParts)];
}

/** @param {string} text */
const terms = (text) => tokens(text).flatMap(words).map(term).filter(Boolean);

/** @param {string} text */
function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

/** @param {number} seed @param {string[]} folded */
function sequenceHash(seed, folded) {
  for (const word of folded) {
    const singular = lengthOf(word) > 3 ? word.replace(/s$/, "") : word;
    seed = (Math.imul(seed, 0x9e3779b1) + crc32(singular)) >>> 0;
  }
  return seed;
}
