// How the data files are decoded. The twin of site_format.py.

import { TEXT } from "./constants.js";
import { accumulate } from "./helpers.js";
import { crc32 } from "./words.js";

/** @typedef {{url: string, name: string, pieces: number, title?: string, description?: string,
 *   unfetched?: boolean, fields?: Record<string, string[]>, date?: string, site_name?: string,
 *   filetype?: string, lang?: string}} About */
/** @typedef {{about: About, text: string}} Piece */

const NEWLINE = 10;

/** @param {Uint8Array} bytes */
export const decode = (bytes) => new TextDecoder().decode(bytes);

/** @param {Uint8Array<ArrayBuffer>} bytes */
export async function inflate(bytes) {
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  Promise.all([writer.write(bytes), writer.close()]).catch(() => {}); // the reader reports it
  return readAll(stream.readable);
}

/** @param {ReadableStream<Uint8Array>} stream @param {() => void} [onPart] */
export async function readAll(stream, onPart) {
  const reader = stream.getReader();
  const parts = [];
  for (let part; (part = (await reader.read()).value); onPart?.()) parts.push(part);
  const starts = [0, ...accumulate(parts.map((part) => part.length))];
  const data = new Uint8Array(starts[parts.length]);
  for (const [n, part] of parts.entries()) data.set(part, starts[n]);
  return data;
}

/** @param {string} word @param {number} files */
export function spellingFiles(word, files) {
  const letters = [...word];
  const ends = [`^${letters.slice(0, 2).join("")}`, `${letters.slice(-2).join("")}$`];
  return [...new Set(ends.map((end) => crc32(end) % files))];
}

/** @param {number} number @param {number | undefined} checksum */
export const textBlockName = (number, checksum) =>
  checksum === undefined ? `${TEXT}${number}` : `${TEXT}${number}-${checksum}`;

/** Returns a function that unpacks one page's pieces, once. @param {Uint8Array<ArrayBuffer>} data */
export function readBlock(data) {
  const start = data.indexOf(NEWLINE) + 1;
  /** @type {number[][]} */
  const rows = JSON.parse(decode(data.subarray(0, start)));
  const edges = [
    start,
    ...accumulate(
      rows.map(([, size]) => size),
      start,
    ),
  ];
  /** @type {Promise<Piece>[]} */
  const pieces = [];
  const unpack = async (/** @type {number} */ n) => {
    const text = decode(await inflate(data.subarray(edges[n], edges[n + 1])));
    const cut = text.indexOf("\n");
    return { about: JSON.parse(text.slice(0, cut)), text: text.slice(cut + 1) };
  };
  return (/** @type {number} */ page) =>
    Promise.all(rows.flatMap(([owner], n) => (owner === page ? (pieces[n] ??= unpack(n)) : [])));
}

/** A line of JSON, columns of integers, and perhaps keys. */
export class Table {
  /** @param {Uint8Array} data */
  constructor(data) {
    let offset = data.indexOf(NEWLINE) + 1;
    /** @type {{columns: [string, number, number][], tails: Record<string, number[][]>,
     *   languages: string[]}} */
    this.header = JSON.parse(decode(data.subarray(0, offset)));
    /** @type {Record<string, Uint32Array>} */
    this.columns = {};
    for (const [name, length, width] of this.header.columns) {
      const column = (this.columns[name] = new Uint32Array(length));
      for (let plane = 0; plane < width; plane++) {
        for (let n = 0; n < length; n++) column[n] |= data[offset++] << (8 * plane);
      }
    }
    const { count = [], hash = [], base = [] } = this.columns;
    this.starts = [0, ...accumulate(count)];
    this.hashes = accumulate(hash, base[0]);
    this.keys = offset < data.length ? decode(data.subarray(offset)).split("\n") : [];
  }
}
