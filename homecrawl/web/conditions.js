// What a page must and must not have, and the facets. The twin of search/conditions.py.

/** The first and last page of each run, in order. @typedef {number[]} Runs */

/** @param {string} typed */
function siteParts(typed) {
  const pattern = /^=?(?:https?:\/\/)?(?:www\.|\*?\.)?([^/]*)(.*)$/s;
  let [, host, path] = typed.toLowerCase().match(pattern) ?? ["", "", ""];
  try {
    if (/[^\0-~]/.test(host)) host = new URL(`http://${host}`).host;
    path = path.replace(/[^!-~]+/g, (text) => encodeURIComponent(text).toLowerCase());
  } catch {
    // Not part of any URL, so it matches none as it stands.
  }
  return [host, path];
}

/** @param {Filter} item */
const hasPath = (item) => item.field === "site" && siteParts(item.value)[1].length > 1;

/** @param {string} wanted @param {string} host */
function siteMatches(wanted, host) {
  const [name] = siteParts(wanted);
  if (wanted[0] === "=") return name === host;
  return `.${name.includes(":") ? host : host.split(":")[0]}`.endsWith(`.${name}`);
}

/** @param {string} kind @param {string} name @param {string} wanted @param {string} value */
function valueMatches(kind, name, wanted, value) {
  if (name === "site") return siteMatches(wanted, value);
  const [low, high = low] = wanted.split(/\.\.(.*)/s);
  if (kind === "date") return low <= value && value.slice(0, high.length) <= high;
  if (kind === "integer" || kind === "float") {
    if (![low, high].every((n) => /^(?:-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)?$/.test(n))) return false;
    return Number(low || -Infinity) <= Number(value) && Number(value) <= Number(high || Infinity);
  }
  return fold(wanted) === fold(value.replace(QUOTES, "").trim());
}

/** @param {Runs} runs */
const runPairs = (runs) => range(0, runs.length / 2).map((n) => [runs[2 * n], runs[2 * n + 1]]);

/** @param {Runs[]} many */
function united(many) {
  /** @type {Runs} */
  const runs = [];
  for (const [first, last] of sortedBy(many.flatMap(runPairs), (pair) => pair)) {
    const end = runs.length - 1;
    if (first <= runs[end]) runs[end] = Math.max(runs[end], last);
    else runs.push(first, last);
  }
  return runs;
}

/** @param {Runs} runs @param {number} first @param {number} last */
function overlaps(runs, first, last) {
  const n = placeOf(runs, first);
  return n % 2 === 1 || runs[n] <= last;
}

/** @param {number} page @param {Clause[]} clauses */
const hasAll = (page, clauses) => clauses.every((c) => c.some((p) => p.impacts.has(page)));

/** @param {Index} index */
const facetNames = (index) => index.manifest.fields.filter((f) => f.facet).map((f) => f.name);

/** @param {Piece} piece @param {string[]} row */
function hasPhrase({ about, text }, row) {
  const all = [about.name, about.title ?? "", about.description ?? "", text].join("\n");
  const [lines, wanted] = [all.split("\n"), ` ${row.join(" ")} `];
  const longest = sortedBy(row, (word) => [-lengthOf(word)])[0];
  const isCharacter = row.length === 1 && lengthOf(longest) === 1 && isDense(longest);
  return fold(all)
    .split("\n")
    .some((folded, n) => {
      const found = folded.includes(longest) ? terms(afterTab(lines[n])) : [];
      return found.length && (isCharacter || ` ${found.join(" ")} `.includes(wanted));
    });
}

class Conditions {
  /** @param {Lookup} lookup @param {Query} query */
  constructor(lookup, query) {
    this.index = lookup.index;
    this.phrases = query.phrases;
    this.required = query.phrases.flatMap((row) => {
      const clauses = lookup.sequence(row);
      return clauses.length ? clauses : [[]];
    });
    const unwanted = query.excluded.flatMap((item) => {
      const readings = exactReadings(lookup, item);
      return readings.length ? readings : plainReading(lookup.inflected(item.whole));
    });
    this.barred = unwanted.filter((r) => r.words.length < 3).map((reading) => reading.clauses);
    this.doubted = unwanted.filter((reading) => reading.words.length >= 3);
    /** @type {Map<string, Runs>} */
    this.allowed = new Map();
    /** @type {Runs} */
    this.refused = [];
    this.sites = query.filters.filter((item) => item.field === "site");
    for (const item of query.filters) this.addFilter(lookup, item);
    this.narrows = query.phrases.length + query.excluded.length + query.filters.length > 0;
    this.needsText = query.phrases.length + this.doubted.length > 0 || this.sites.some(hasPath);
  }

  /** @param {Lookup} lookup @param {Filter} item */
  addFilter(lookup, item) {
    const { field, value, isNegative } = item;
    const kind = this.index.manifest.fields.find(({ name }) => name === field)?.type ?? "";
    if (kind === "text") {
      const clauses = terms(value).map((word) =>
        lookup.hashed(`${field}:${word}`, sequenceHash(FIELD, [field, word])),
      );
      if (!isNegative) this.required.push(...clauses);
      else if (clauses.length) this.barred.push(clauses);
      return;
    }
    const rows = this.index.field(field).filter((row) => valueMatches(kind, field, value, row[0]));
    const runs = rows.map((row) => row[1]);
    if (!isNegative) this.allowed.set(field, united([this.allowed.get(field) ?? [], ...runs]));
    else if (!hasPath(item)) this.refused = united([this.refused, ...runs]);
  }

  /** These lists are read whole: a budget must not let a wrong page in. */
  readLists() {
    const lists = [this.required, ...this.barred, ...this.doubted.map((r) => r.clauses)].flat(2);
    return this.index.readChunks(lists.flatMap(unreadChunks));
  }

  everything() {
    if (this.required.length) return this.required[0].flatMap((p) => [...p.impacts.keys()]);
    return this.allowed.size ? this.index.pagesIn([...this.allowed.values()][0]) : [];
  }

  /** @param {Iterable<number>} pages */
  satisfying(pages) {
    return [...Uint32Array.from(pages).sort()].filter(
      (page) =>
        hasAll(page, this.required) &&
        !this.barred.some((clauses) => hasAll(page, clauses)) &&
        !overlaps(this.refused, page, page),
    );
  }

  /** @param {number[]} pages */
  within(pages, ignoring = "") {
    for (const [name, runs] of this.allowed) {
      if (name !== ignoring) pages = pages.filter((page) => overlaps(runs, page, page));
    }
    return pages;
  }

  /** @param {number[]} pages */
  facets(pages) {
    /** @type {Record<string, [string, number][]>} */
    const found = {};
    for (const name of facetNames(this.index)) {
      const among = this.within(pages, name);
      /** @type {[string, number][]} */
      const counts = (among.length ? this.index.field(name) : []).map(([value, runs]) => [
        value,
        sum(runPairs(runs).map(([a, b]) => placeOf(among, b + 1) - placeOf(among, a))),
      ]);
      found[name] = sortedBy(
        counts.filter((row) => row[1]),
        (row) => [-row[1]],
      ).slice(0, 50);
    }
    return found;
  }

  /** @param {number} page @param {number} hint */
  async check(page, hint) {
    const pieces = await this.index.pieces(page, hint);
    if (!this.isOnSite(pieces[0].about.url)) return null;
    for (const { clauses, words: row } of this.doubted) {
      if (hasAll(page, clauses) && (await this.blockWith(row, page, hint, pieces)) !== null)
        return null;
    }
    const blocks = await Promise.all(
      this.phrases.map((r) => this.blockWith(r, page, hint, pieces)),
    );
    return blocks.includes(null) ? null : (blocks[0] ?? hint);
  }

  /** @param {string} url */
  isOnSite(url) {
    const [host, path] = siteParts(url);
    const has = (/** @type {Filter} */ { value }) =>
      siteMatches(value, host) && `${path}/`.startsWith(siteParts(value)[1]);
    const wanted = this.sites.filter((item) => !item.isNegative);
    const isBarred = this.sites.some((item) => item.isNegative && has(item));
    return (!wanted.length || wanted.some(has)) && !isBarred;
  }

  /** @param {string[]} row @param {number} page @param {number} hint @param {Piece[]} pieces */
  async blockWith(row, page, hint, pieces) {
    if (pieces.some((piece) => hasPhrase(piece, row))) return hint;
    for (let block = 0, unseen = pieces[0].about.pieces; unseen > 0; block++) {
      const found = await this.index.pieces(page, block);
      if (block !== hint && found.some((piece) => hasPhrase(piece, row))) return block;
      unseen -= found.length;
    }
    return null;
  }
}
