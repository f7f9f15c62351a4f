// What a page must and must not have, and the facets. The twin of search/conditions.py.

/** The first and last page of each run, in order. @typedef {number[]} Runs */

/** @param {string} typed */
function siteParts(typed) {
  const found = typed.toLowerCase().match(/^(?:https?:\/\/)?(?:www\.|\*?\.)?([^/]*)(.*)$/s) ?? [];
  return [found[1], found[2].replace(/\/+$/, "")];
}

/** @param {string} kind @param {string} name @param {string} wanted @param {string} value */
function valueMatches(kind, name, wanted, value) {
  if (name === "site") {
    if (wanted[0] === "=") return wanted.slice(1) === value;
    const host = fold(siteParts(wanted)[0]);
    return `.${host.includes(":") ? value : value.split(":")[0]}`.endsWith(`.${host}`);
  }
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
    this.barred = query.excluded.flatMap((u) => exactReadings(lookup, u).map((r) => r.clauses));
    /** @type {Map<string, Runs>} */
    this.allowed = new Map();
    /** @type {Runs} */
    this.refused = [];
    /** @type {[Filter, string][]} */
    this.paths = [];
    for (const item of query.filters) this.addFilter(lookup, item);
    this.narrows = query.phrases.length + query.excluded.length + query.filters.length > 0;
    this.needsText = query.phrases.length + this.paths.length > 0;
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
    const path = field === "site" ? siteParts(value)[1] : "";
    if (path) this.paths.push([item, path]);
    if (!isNegative) this.allowed.set(field, united([this.allowed.get(field) ?? [], ...runs]));
    else if (!path) this.refused = united([this.refused, ...runs]);
  }

  /** These lists are read whole: a budget must not let a wrong page in. */
  readLists() {
    const lists = [...this.required, ...this.barred.flat()].flat();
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
    if (!this.hasPath(pieces[0].about.url)) return null;
    const blocks = await Promise.all(
      this.phrases.map((r) => this.blockWith(r, page, hint, pieces)),
    );
    return blocks.includes(null) ? null : (blocks[0] ?? hint);
  }

  /** @param {string} url */
  hasPath(url) {
    const [host, path] = siteParts(url);
    const has = (/** @type {[Filter, string]} */ [item, start]) =>
      valueMatches("", "site", item.value, host) && path.startsWith(start);
    const wanted = this.paths.filter(([item]) => !item.isNegative);
    const isBarred = this.paths.some((row) => row[0].isNegative && has(row));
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
