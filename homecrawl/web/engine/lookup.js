// From a typed word to posting lists. The twin of search/lookup.py.

import {
  ACCENTED,
  ALIAS,
  COMPLETIONS,
  EQUIVALENT,
  MOST_EQUIVALENTS,
  PAIR_SEED,
  PREFIX_SHARDS,
  SHORTEST_CORRECTED,
  SHORTEST_STEM,
  TWO_SLIPS_FROM,
} from "./constants.js";
import { together } from "./files.js";
import {
  addTo,
  afterTab,
  distinct,
  highest,
  lengthOf,
  pairwise,
  placeOf,
  range,
  sortedBy,
} from "./helpers.js";
import { isDense, isLetters, sequenceHash } from "./words.js";

/** @import {Index} from "./index.js" */
/** @import {Postings} from "./postings.js" */
/** @import {Segment} from "./segment.js" */
/** @import {Table} from "./site_format.js" */
/** A page must be in one of these lists. @typedef {Postings[]} Clause */

const LAST = "\uffff"; // sorts after every letter

/** @param {Clause[]} clauses */
export function pagesWith([first, ...others]) {
  const pages = first.flatMap((postings) => [...postings.impacts.keys()]);
  return new Set(pages.filter((page) => others.every((c) => c.some((p) => p.impacts.has(page)))));
}

/** @param {Table} table @param {string} start @param {string} end */
const places = ({ keys }, start, end) => range(placeOf(keys, start), placeOf(keys, end));

/** Finds the lists of one query. It sees each once, and nothing that an earlier query read. */
export class Lookup {
  /** @param {Index} index @param {number} budgets how many times the first budget it may spend */
  constructor(index, budgets) {
    this.index = index;
    this.budgets = budgets;
    /** @type {Map<string, Postings | null>} */
    this.lists = new Map();
    this.isComplete = true;
  }

  /** @param {string} word */
  shards(word) {
    return this.index.inEachSegment((segment) => segment.shard(segment.shardOf(word)));
  }

  /** @param {string} word @param {string} start @param {string} end */
  keys(word, start, end) {
    return this.shards(word).flatMap((table) =>
      places(table, start, end).map((n) => table.keys[n]),
    );
  }

  /** @param {string} label @param {() => Postings | null} find @returns {Clause} */
  list(label, find) {
    if (!this.lists.has(label)) this.lists.set(label, find());
    const found = this.lists.get(label);
    return found ? [found] : [];
  }

  /** @param {string[]} keys */
  stemLists(keys) {
    const stems = stemsOf(keys);
    return together(stems, (stem) => this.list(stem, () => this.index.word(stem))).flat();
  }

  /** @param {string} written */
  word(written) {
    return this.stemLists(this.keys(written, written, `${written}\n`));
  }

  /** @param {string} label @param {number} hash */
  hashed(label, hash) {
    return this.list(label, () => this.index.sequence(label, hash));
  }

  /** @param {string[]} two */
  pair(two) {
    return this.hashed(two.join(" "), sequenceHash(PAIR_SEED, two));
  }

  /** @param {string[]} row */
  sequence(row) {
    const clauses =
      row.length > 1 ? together(pairwise(row), (two) => this.pair(two)) : [this.word(row[0])];
    return clauses.every((clause) => clause.length) ? clauses : [];
  }

  /** @param {string} prefix */
  completions(prefix) {
    const tables = this.index.inEachSegment((segment) => {
      const [shards, most] = [prefixShards(segment, prefix), PREFIX_SHARDS * this.budgets];
      this.isComplete &&= shards.length <= most;
      return together(shards.slice(0, most), (shard) => segment.shard(shard));
    });
    /** @type {Map<string, number>} */
    const pages = new Map();
    for (const table of tables.flat()) {
      const { keys, columns } = table;
      for (const stem of stemsOf(places(table, prefix, prefix + LAST).map((n) => keys[n]))) {
        const place = placeOf(keys, stem);
        addTo(pages, stem, keys[place] === stem ? columns.count[place] + columns.rest[place] : 0);
      }
    }
    const stems = sortedBy(pages, ([stem, count]) => [-count, lengthOf(stem), stem]);
    this.isComplete &&= stems.length <= COMPLETIONS * this.budgets;
    return this.stemLists(stems.slice(0, COMPLETIONS * this.budgets).map(([stem]) => stem));
  }

  /** @param {string} written */
  inflected(written) {
    const { segments, languages } = this.index.manifest;
    const fits = (/** @type {string} */ ending) =>
      written.endsWith(ending) && lengthOf(written) - lengthOf(ending) >= SHORTEST_STEM;
    const without = (/** @type {string} */ ending) =>
      written.slice(0, written.length - ending.length);
    for (const [ending, replacement] of segments[0].endings.split(" ").map((r) => r.split(">"))) {
      const found = fits(ending) ? this.word(without(ending) + replacement) : [];
      if (found.length) return found;
    }
    for (const language of languages.filter(({ endings }) => endings)) {
      const endings = ["", ...language.endings.split(" ")];
      for (const trunk of endings.filter(fits).map(without)) {
        const keys = this.keys(trunk, trunk, trunk + LAST);
        const forms = keys.filter((key) =>
          endings.includes(key.split(ALIAS)[0].slice(trunk.length)),
        );
        const found = this.stemLists(forms);
        if (found.length) return found;
      }
    }
    return [];
  }

  /** @param {string} term @param {string} spelling */
  accented(term, spelling) {
    const key = term + ACCENTED + spelling;
    return this.list(key, () => this.index.word(key));
  }

  /** @param {string} term */
  asWritten(term) {
    const start = term + ACCENTED;
    const most = highest(this.word(term).map((postings) => postings.total));
    for (const table of this.shards(term)) {
      const { count, rest } = table.columns;
      const place = places(table, start, start + LAST).find(
        (n) => !count[n] || 2 * (count[n] + rest[n]) > most,
      );
      if (place !== undefined) return table.keys[place].slice(start.length);
    }
    return term;
  }

  /** @param {string} written */
  nearWords(written) {
    const letters = [...written];
    if (letters.length < SHORTEST_CORRECTED || !isLetters(written) || isDense(written)) return [];
    const most = letters.length >= TWO_SLIPS_FROM ? 2 : 1;
    /** @type {[number, number, string][]} */
    const found = [];
    for (const line of this.index.inEachSegment((segment) => segment.spellings(written)).flat()) {
      const [word, commonness] = line.split(" ");
      const other = [...word];
      const slips =
        Math.abs(other.length - letters.length) > most ? Infinity : distance(letters, other);
      if (slips <= most) found.push([slips, -commonness, word]);
    }
    return sortedBy(found, (row) => row);
  }

  /** @param {string} word @returns {string[][][]} */
  equivalents(word) {
    const start = word + EQUIVALENT;
    /** @type {Map<string, number>} */
    const pages = new Map();
    for (const table of this.shards(word)) {
      for (const n of places(table, start, start + LAST))
        addTo(pages, table.keys[n], table.columns.rest[n]);
    }
    const learnt = sortedBy(pages, ([, count]) => [-count]).map(([key]) => key);
    const synonyms = this.index.manifest.synonyms.filter((key) => key.startsWith(start));
    /** @type {Map<string, number>} */
    const uses = new Map();
    return [...synonyms, ...learnt].flatMap((key) => {
      const [phrase, other] = key.slice(start.length).split("\t");
      const count = (uses.get(phrase) ?? 0) + Number(learnt.includes(key));
      uses.set(phrase, count);
      return count <= MOST_EQUIVALENTS ? [[phrase.split(" "), other.split(" ")]] : [];
    });
  }

  /** @param {string} stem */
  forms(stem) {
    const start = [...stem].slice(0, -1).join("");
    const keys = this.keys(stem, start, start + LAST);
    const aliases = keys.filter((key) => key.endsWith(ALIAS + stem) && !key.includes(EQUIVALENT));
    return [stem, ...aliases.map((key) => key.split(ALIAS)[0])];
  }
}

/** @param {string[]} keys */
const stemsOf = (keys) =>
  distinct(
    keys.filter((key) => !key.includes(EQUIVALENT) && !key.includes(ACCENTED)).map(afterTab),
  );

/** @param {Segment} segment @param {string} prefix */
export function prefixShards(segment, prefix) {
  const [first, last] = together([prefix, prefix + LAST], (word) => segment.shardOf(word));
  return [first, ...sortedBy(range(first + 1, last + 1), (n) => [-segment.commonness(n)])];
}

/** @param {string[]} one @param {string[]} other */
function distance(one, other) {
  let [before, last] = [range(0, 0), range(0, other.length + 1)];
  one.forEach((a, i) => {
    const row = [i + 1];
    other.forEach((b, j) => {
      const swap = a === other[j - 1] && b === one[i - 1] ? before[j - 1] + 1 : Infinity;
      row.push(Math.min(last[j + 1] + 1, row[j] + 1, last[j] + Number(a !== b), swap));
    });
    [before, last] = [last, row];
  });
  return last[other.length];
}
