// What a page must and must not have. The twin of search/conditions.py.

import { DATE_EXAMPLES, NUMBER_EXAMPLES } from "./constants.js";
import { together } from "./files.js";
import { filteredPages } from "./filters.js";
import { afterTab, inOrder, lengthOf, longest } from "./helpers.js";
import { overlaps, united, within } from "./id_ranges.js";
import { pagesWith } from "./lookup.js";
import { exactReadings, plainReading } from "./matching.js";
import { fold, isDense, terms } from "./words.js";

/** @import {Ranges} from "./id_ranges.js" */
/** @import {Lookup} from "./lookup.js" */
/** @import {Chunk} from "./postings.js" */
/** @import {Query} from "./query.js" */
/** @import {Piece} from "./site_format.js" */

/** The conditions of one query. Their lists are read whole, whatever the budget. */
export class Conditions {
  /** @param {Lookup} lookup @param {Query} query */
  constructor(lookup, query) {
    this.index = lookup.index;
    this.phrases = query.phrases;
    const required = query.phrases.flatMap((row) => {
      const clauses = lookup.sequence(row);
      return clauses.length ? clauses : [[]];
    });
    const unwanted = together(query.excluded, (item) => {
      const readings = exactReadings(lookup, item);
      return readings.length ? readings : plainReading(lookup.inflected(item.whole));
    }).flat();
    this.index.readWhole([required, ...unwanted.map((reading) => reading.clauses)].flat(2));
    this.required = required.length ? pagesWith(required) : null;
    const found = unwanted.map(({ words, clauses }) => ({ words, pages: pagesWith(clauses) }));
    this.barred = found.filter(({ words }) => words.length < 3);
    this.suspects = found.filter(({ words }) => words.length >= 3);
    /** @type {Map<string, Ranges>} */
    this.allowed = new Map();
    /** @type {Ranges} */
    this.refused = [];
    /** @type {string[]} */
    this.problems = [];
    const filtered = together(query.filters, (item) => filteredPages(lookup, item));
    for (const [n, { field, value, isNegative }] of query.filters.entries()) {
      const ranges = filtered[n] ?? [];
      if (!filtered[n]) {
        const isDate = this.index.fields.get(field)?.type === "date";
        const examples = isDate ? DATE_EXAMPLES : NUMBER_EXAMPLES;
        this.problems.push(`${field}: takes a value such as ${examples}, not "${value}"`);
      }
      if (isNegative) this.refused = united([this.refused, ranges]);
      else this.allowed.set(field, united([this.allowed.get(field) ?? [], ranges]));
    }
  }

  /** @param {Iterable<number>} pages */
  satisfying(pages) {
    return inOrder(pages).filter(
      (page) =>
        (!this.required || this.required.has(page)) &&
        !this.barred.some((barred) => barred.pages.has(page)) &&
        !overlaps(this.refused, page, page),
    );
  }

  /** @param {number[]} pages */
  within(pages, ignoring = "") {
    for (const [name, ranges] of this.allowed) {
      if (name !== ignoring) pages = within(pages, ranges);
    }
    return pages;
  }

  /** @param {Chunk} chunk */
  mayPass({ first, last }) {
    return [...this.allowed.values()].every((ranges) => overlaps(ranges, first, last));
  }

  /** @param {number[]} pages */
  doubtful(pages) {
    if (this.phrases.length) return new Set(pages);
    return new Set(this.suspects.flatMap((found) => pages.filter((page) => found.pages.has(page))));
  }

  /** @param {number} page @param {number} hint */
  async check(page, hint) {
    for (const { words, pages } of this.suspects) {
      if (pages.has(page) && (await this.blockWith(words, page, hint)) !== null) return null;
    }
    const blocks = await Promise.all(this.phrases.map((row) => this.blockWith(row, page, hint)));
    return blocks.includes(null) ? null : (blocks[0] ?? hint);
  }

  /** @param {string[]} row @param {number} page @param {number} hint */
  async blockWith(row, page, hint) {
    const pieces = await this.index.pieces(page, hint);
    if (pieces.some((piece) => hasPhrase(piece, row))) return hint;
    for (let block = 0, unseen = pieces[0].about.pieces; unseen > 0; block++) {
      const found = await this.index.pieces(page, block);
      if (block !== hint && found.some((piece) => hasPhrase(piece, row))) return block;
      unseen -= found.length;
    }
    return null;
  }
}

/** @param {Piece} piece @param {string[]} row */
function hasPhrase({ about, text }, row) {
  const all = [about.name, about.title ?? "", about.description ?? "", text].join("\n");
  const [lines, wanted] = [all.split("\n"), ` ${row.join(" ")} `];
  const word = longest(row);
  const isCharacter = row.length === 1 && lengthOf(word) === 1 && isDense(word);
  return fold(all)
    .split("\n")
    .some((folded, n) => {
      const found = folded.includes(word) ? terms(afterTab(lines[n])) : [];
      return found.length && (isCharacter || ` ${found.join(" ")} `.includes(wanted));
    });
}
