// What Python has built in, so that each module here can read like its twin.

/** The first place whose item is not before the sought one.
 * @template T @param {ArrayLike<T>} sorted @param {(item: T) => boolean} isBefore */
export function bisect(sorted, isBefore) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @template T @param {ArrayLike<T>} sorted @param {T} sought */
export const placeOf = (sorted, sought) => bisect(sorted, (item) => item < sought);

/** @param {Iterable<number>} numbers */
export const sum = (numbers) => [...numbers].reduce((total, number) => total + number, 0);

/** @param {number[]} numbers */
export const highest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);

/** @param {Iterable<number>} gaps */
export const accumulate = (gaps, total = 0) => Array.from(gaps, (gap) => (total += gap));

/** @param {Iterable<number>} ids */
export const inOrder = (ids) => [...Uint32Array.from(ids).sort()];

/** @template T @param {Iterable<T>} items */
export const distinct = (items) => [...new Set(items)];

/** Sorts by a tuple of keys. Ties keep their order.
 * @template T @param {Iterable<T>} items @param {(item: T) => (number | string | boolean)[]} key */
export function sortedBy(items, key) {
  const keyed = Array.from(items, (item) => ({ item, keys: key(item) }));
  keyed.sort((one, other) => {
    const n = one.keys.findIndex((value, n) => value !== other.keys[n]);
    return n < 0 ? 0 : one.keys[n] < other.keys[n] ? -1 : 1;
  });
  return keyed.map(({ item }) => item);
}

/** The items with the highest values. Ties keep their order.
 * @param {number} count @param {number[]} items @param {(item: number) => number} value */
export function largest(count, items, value) {
  const values = Float64Array.from(items, value);
  const lowest = values.slice().sort()[Math.max(0, items.length - count)];
  return range(0, items.length)
    .filter((n) => values[n] >= lowest)
    .sort((a, b) => values[b] - values[a])
    .slice(0, count)
    .map((n) => items[n]);
}

/** @param {number} start @param {number} end */
export const range = (start, end) => Array.from({ length: end - start }, (_, n) => start + n);

/** @template T @param {T[]} items @returns {[T, T][]} */
export const pairwise = (items) => items.slice(1).map((item, n) => [items[n], item]);

/** @template K @param {Map<K, number>} counts @param {K} key @param {number} amount */
export const addTo = (counts, key, amount) => counts.set(key, (counts.get(key) ?? 0) + amount);

/** @template K, V @param {Map<K, V[]>} lists @param {K} key @param {V} item */
export function appendTo(lists, key, item) {
  if (!lists.has(key)) lists.set(key, []);
  lists.get(key)?.push(item);
}

/** What follows the last tab. @param {string} line */
export const afterTab = (line) => line.slice(line.lastIndexOf("\t") + 1);

/** In code points, as Python counts. @param {string} text */
export const lengthOf = (text) => (/[\ud800-\udbff]/.test(text) ? [...text] : text).length;

/** The first of the longest. @param {string[]} texts */
export const longest = (texts) => sortedBy(texts, (text) => [-lengthOf(text)])[0];
