// One key's posting list, put together from every segment. The twin of search/postings.py.

import { BLOCK_BITS } from "./constants.js";
import { bisect } from "./helpers.js";

/** @import {Table} from "./site_format.js" */
/** @typedef {{first: number, last: number, file: string, size: number}} Chunk */
/** @typedef {{table: Table, place: number, file: string, lastId: number}} Entry */

/** The live pages that have one key. A long list starts as its head, and gains chunks. */
export class Postings {
  /** @param {string} key @param {number} step @param {Entry[]} entries @param {Set<number>} dead */
  constructor(key, step, entries, dead) {
    this.key = key;
    this.step = step;
    this.dead = dead;
    this.weight = entries[0].table.columns.weight[entries[0].place];
    this.total = 0;
    /** @type {Map<number, number>} */
    this.impacts = new Map();
    /** Only those that are not 0. @type {Map<number, number>} */
    this.packedBlocks = new Map();
    for (const { table, place } of entries) {
      const { count, rest, first } = table.columns;
      this.total += count[place] + rest[place];
      this.add(table, first[place], table.starts[place], table.starts[place + 1]);
    }
    this.chunks = entries.flatMap(chunksOf);
    /** @type {Set<Chunk | undefined>} */
    this.unread = new Set(this.chunks);
  }

  /** @param {Table} table @param {number} page */
  add(table, page, start = 0, end = table.columns.gap.length) {
    const { gap, impact, blocks } = table.columns;
    for (let n = start; n < end; n++) {
      page += gap[n];
      if (this.dead.has(page)) continue;
      this.impacts.set(page, impact[n]);
      if (blocks[n]) this.packedBlocks.set(page, blocks[n]);
    }
  }

  /** @param {number} page */
  blocks(page) {
    if (!this.impacts.has(page)) return [];
    const packed = this.packedBlocks.get(page) ?? 0;
    const [best, ...further] = [0, 1, 2].map((k) => (packed >> (BLOCK_BITS * k)) % 2 ** BLOCK_BITS);
    return [best, ...further.filter(Boolean).map((block) => block - 1)];
  }

  /** @param {number} page @returns {Chunk | undefined} */
  chunkFor(page) {
    const chunk = this.chunks[bisect(this.chunks, ({ first }) => first <= page) - 1];
    return page <= chunk?.last ? chunk : undefined;
  }

  /** @returns {[Postings, Chunk][]} */
  unreadChunks() {
    return this.chunks.filter((chunk) => this.unread.has(chunk)).map((chunk) => [this, chunk]);
  }
}

/** @param {Entry} entry @returns {Chunk[]} */
function chunksOf({ table, place, file, lastId }) {
  const tails = table.header.tails[place] ?? [];
  return tails.map(([first, number, size], n) => ({
    first,
    last: n + 1 < tails.length ? tails[n + 1][0] - 1 : lastId,
    file: `${file}-${number}`,
    size,
  }));
}
