// From a typed word to posting lists. The twin of search/lookup.py.

const BUDGET = { tailBytes: 32000, prefixShards: 2, completions: 40, failedChecks: 60 };
const EQUIVALENT = "\t=";
const LAST = "\uffff";

/** @typedef {Postings[]} Clause */

/** Sorts by a tuple of keys, as Python does.
 * @template T @param {Iterable<T>} items @param {(item: T) => (number | string | boolean)[]} key */
function sortedBy(items, key) {
  const keyed = Array.from(items, (item) => ({ item, keys: key(item) }));
  keyed.sort((one, other) => {
    const n = one.keys.findIndex((value, n) => value !== other.keys[n]);
    return n < 0 ? 0 : one.keys[n] < other.keys[n] ? -1 : 1;
  });
  return keyed.map(({ item }) => item);
}

/** @param {number} start @param {number} end */
const range = (start, end) => Array.from({ length: end - start }, (_, n) => start + n);

/** @template T @param {T[]} items @returns {[T, T][]} */
const pairwise = (items) => items.slice(1).map((item, n) => [items[n], item]);

/** What follows the last tab. @param {string} line */
const afterTab = (line) => line.slice(line.lastIndexOf("\t") + 1);

class Lookup {
  /** @param {Index} index */
  constructor(index) {
    this.index = index;
    /** @type {Map<string, Postings | null>} */
    this.lists = new Map();
    this.isComplete = true;
  }

  /** @param {number} shard @param {string} start @param {string} end */
  keys(shard, start, end) {
    const { keys } = this.index.shard(shard);
    return keys.slice(placeOf(keys, start), placeOf(keys, end));
  }

  /** @param {string} label @param {() => Postings | null} find @returns {Clause} */
  list(label, find) {
    if (!this.lists.has(label)) this.lists.set(label, find());
    const found = this.lists.get(label);
    return found ? [found] : [];
  }

  /** @param {string[]} keys */
  stemLists(keys) {
    const stems = new Set(keys.filter((key) => !key.includes(EQUIVALENT)).map(afterTab));
    return [...stems].flatMap((stem) => this.list(stem, () => this.index.word(stem)));
  }

  /** @param {string} written */
  word(written) {
    return this.stemLists(this.keys(this.index.shardOf(written), written, `${written}\n`));
  }

  /** @param {string} label @param {number} hash */
  hashed(label, hash) {
    return this.list(label, () => this.index.sequence(label, hash));
  }

  /** @param {string[]} two */
  pair(two) {
    return this.hashed(two.join(" "), sequenceHash(PAIR, two));
  }

  /** @param {string[]} row */
  sequence(row) {
    const clauses =
      row.length > 1 ? pairwise(row).map((two) => this.pair(two)) : [this.word(row[0])];
    return clauses.every((clause) => clause.length) ? clauses : [];
  }

  /** @param {string} prefix */
  prefixShards(prefix) {
    const { index } = this;
    const [first, last] = [index.shardOf(prefix), index.shardOf(prefix + LAST)];
    return [first, ...sortedBy(range(first + 1, last + 1), (n) => [-index.commonness(n)])];
  }

  /** @param {string} prefix */
  completions(prefix) {
    const shards = this.prefixShards(prefix);
    /** @type {[number, number, string][]} */
    const found = [];
    for (const shard of shards.slice(0, BUDGET.prefixShards)) {
      const { keys, columns } = this.index.shard(shard);
      for (const key of this.keys(shard, prefix, prefix + LAST)) {
        const stem = afterTab(key);
        const place = placeOf(keys, stem);
        const pages = keys[place] === stem ? columns.count[place] + columns.rest[place] : 0;
        if (!key.includes(EQUIVALENT)) found.push([-pages, lengthOf(stem), stem]);
      }
    }
    const stems = [...new Set(sortedBy(found, (row) => row).map((row) => row[2]))];
    this.isComplete &&= shards.length <= BUDGET.prefixShards && stems.length <= BUDGET.completions;
    return this.stemLists(stems.slice(0, BUDGET.completions));
  }

  /** @param {string} written */
  inflected(written) {
    for (const rule of this.index.manifest.endings.split(" ")) {
      const [ending, replacement] = rule.split(">");
      if (written.endsWith(ending) && lengthOf(written) - lengthOf(ending) >= 3) {
        const found = this.word(written.slice(0, -ending.length) + replacement);
        if (found.length) return found;
      }
    }
    return [];
  }

  /** @param {string} written */
  correction(written) {
    const letters = [...written];
    if (letters.length < 4 || !/^\p{L}+$/u.test(written) || isDense(written)) return "";
    const most = letters.length >= 8 ? 2 : 1;
    /** @type {[number, number, string][]} */
    const found = [];
    for (const line of this.index.spellings(written)) {
      const [word, commonness] = line.split(" ");
      const other = [...word];
      const slips = Math.abs(other.length - letters.length) > most ? 9 : distance(letters, other);
      if (slips <= most) found.push([slips, -commonness, word]);
    }
    return sortedBy(found, (row) => row)[0]?.[2] ?? "";
  }

  /** @param {string} word @returns {string[][][]} */
  equivalents(word) {
    const start = word + EQUIVALENT;
    const { keys, columns } = this.index.shard(this.index.shardOf(word));
    const places = range(placeOf(keys, start), placeOf(keys, start + LAST));
    const learnt = sortedBy(places, (n) => [-columns.rest[n]]).map((n) => keys[n]);
    const synonyms = this.index.manifest.synonyms.filter((key) => key.startsWith(start));
    /** @type {Map<string, number>} */
    const uses = new Map();
    return [...synonyms, ...learnt].flatMap((key) => {
      const [phrase, other] = key.slice(start.length).split("\t");
      const count = (uses.get(phrase) ?? 0) + Number(learnt.includes(key));
      uses.set(phrase, count);
      return count <= 3 ? [[phrase.split(" "), other.split(" ")]] : [];
    });
  }

  /** @param {string} stem */
  forms(stem) {
    const start = [...stem].slice(0, -1).join("");
    const keys = this.keys(this.index.shardOf(stem), start, start + LAST);
    const aliases = keys.filter((key) => key.endsWith(`\t${stem}`) && !key.includes(EQUIVALENT));
    return [stem, ...aliases.map((key) => key.split("\t")[0])];
  }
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
