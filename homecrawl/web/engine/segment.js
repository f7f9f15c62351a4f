// The files of one segment: the base, or the recent pages. The twin of search/segment.py.

import {
  ADDRESSES,
  DIRECTORY,
  FIELD,
  SEQUENCES,
  SLOT_BITS,
  SLOTS,
  SPELLING,
  WORDS,
} from "./constants.js";
import { together } from "./files.js";
import { accumulate, bisect, placeOf, range } from "./helpers.js";
import { spellingFiles } from "./site_format.js";

/** @import {Files} from "./files.js" */
/** @import {Ranges} from "./id_ranges.js" */
/** @import {Entry} from "./postings.js" */
/** @import {Table} from "./site_format.js" */
/** @typedef {{firsts: string, common: number[], words?: string[]}} Directory */
/** @typedef {{folder: string, firstBlock: number, blocks: number, sequenceShards: number,
 *   spellingFiles: number, endings: string, fields: string[],
 *   directories: {firsts: string, size: number}, directory: Directory | null}} Described */

/** Finds words, sequences, field values and paths in one folder of data files. */
export class Segment {
  /** @param {Files} files @param {Described} described */
  constructor(files, described) {
    this.files = files;
    this.described = described;
    this.lastId = ((described.firstBlock + described.blocks) << SLOT_BITS) - 1;
    this.directoryFirsts = described.directories.firsts.split(" ");
  }

  /** @param {string} kind @param {number} number */
  name(kind, number) {
    return `${this.described.folder}/${kind}${number}`;
  }

  /** @param {string} kind @param {number} number */
  file(kind, number) {
    return this.files.get(this.name(kind, number));
  }

  /** @param {number} number @returns {Directory} */
  directory(number) {
    return this.described.directory ?? this.file(DIRECTORY, number);
  }

  /** @param {string} word */
  shardOf(word) {
    const number = bisect(this.directoryFirsts, (first) => first <= word) - 1;
    const directory = this.directory(number);
    directory.words ??= directory.firsts.split(" ");
    const place = bisect(directory.words, (first) => first <= word) - 1;
    return number * this.described.directories.size + place;
  }

  /** @param {number} shard */
  commonness(shard) {
    const { size } = this.described.directories;
    return this.directory(Math.floor(shard / size)).common[shard % size];
  }

  /** @param {number} number @returns {Table} */
  shard(number) {
    return this.file(WORDS, number);
  }

  /** @param {string} stem @returns {Entry | null} */
  word(stem) {
    const number = this.shardOf(stem);
    const table = this.shard(number);
    const place = placeOf(table.keys, stem);
    if (table.keys[place] !== stem) return null;
    return { table, place, file: this.name(WORDS, number), lastId: this.lastId };
  }

  /** @param {number} hash @returns {Entry | null} */
  sequence(hash) {
    const number = Math.floor((hash * this.described.sequenceShards) / 2 ** 32);
    const table = this.file(SEQUENCES, number);
    const place = placeOf(table.hashes, hash);
    if (table.hashes[place] !== hash) return null;
    return { table, place, file: this.name(SEQUENCES, number), lastId: this.lastId };
  }

  /** @param {string} word @returns {string[]} */
  spellings(word) {
    const numbers = spellingFiles(word, this.described.spellingFiles);
    return together(numbers, (number) => this.file(SPELLING, number)).flat();
  }

  /** @param {string} name @returns {[string, Ranges][]} */
  field(name) {
    const number = this.described.fields.indexOf(name);
    /** @type {[string, ...number[]][]} */
    const rows = number < 0 ? [] : this.file(FIELD, number);
    return rows.map(([value, ...gaps]) => [value, accumulate(gaps)]);
  }

  pages() {
    /** @type {number[]} */
    const slots = [...this.file(SLOTS, 0)];
    return slots.flatMap((count, n) => {
      const first = (this.described.firstBlock + n) << SLOT_BITS;
      return range(first, first + count);
    });
  }

  /** @param {string} prefix @returns {Ranges[]} */
  pagesUnder(prefix) {
    /** @type {[string, string, number, number][]} */
    const listed = this.file(ADDRESSES, 0);
    return together([...listed.entries()], ([n, [lowest, highest, first, last]]) => {
      if (lowest.startsWith(prefix) && highest.startsWith(prefix)) return [[first, last]];
      if (prefix < lowest.slice(0, prefix.length) || highest < prefix) return [];
      const [gaps, addresses] = this.file(ADDRESSES, n + 1);
      const pages = accumulate(gaps).filter((_, place) => addresses[place].startsWith(prefix));
      return pages.map((page) => [page, page]);
    }).flat();
  }
}
