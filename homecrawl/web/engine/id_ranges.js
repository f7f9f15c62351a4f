// Sets of pages as ranges of ids. The twin of search/id_ranges.py.

import { placeOf, range } from "./helpers.js";

/** The first and the last id of each range, in order. @typedef {number[]} Ranges */

/** @param {Ranges} ranges */
const pairs = (ranges) => range(0, ranges.length / 2).map((n) => ranges.slice(2 * n, 2 * n + 2));

/** @param {Ranges[]} many */
export function united(many) {
  /** @type {Ranges} */
  const union = [];
  for (const [first, last] of many.flatMap(pairs).sort((one, other) => one[0] - other[0])) {
    const end = union.length - 1;
    if (first <= union[end]) union[end] = Math.max(union[end], last);
    else union.push(first, last);
  }
  return union;
}

/** @param {Ranges} ranges @param {number} first @param {number} last */
export function overlaps(ranges, first, last) {
  const n = placeOf(ranges, first);
  return n % 2 === 1 || ranges[n] <= last;
}

/** Those of a sorted list of pages that lie within the ranges.
 * @param {number[]} pages @param {Ranges} ranges */
export function within(pages, ranges) {
  const found = [];
  for (let n = 0; n < ranges.length; n += 2) {
    for (let at = placeOf(pages, ranges[n]); pages[at] <= ranges[n + 1]; at++)
      found.push(pages[at]);
  }
  return found;
}
