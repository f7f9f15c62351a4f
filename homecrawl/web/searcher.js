// A query from start to end. The twin of search/searcher.py.

const FILES_IN_MEMORY = 600;

/** @typedef {{url: string, name: string, snippet: string, score: number, section: string,
 *   marked: string[], missing: string[], unfetched: boolean, fields: Record<string, string[]>}} Result */
/** @typedef {{query: string, total: number, total_exact: boolean, corrected: string | null,
 *   results: Result[], facets: Record<string, [string, number][]>, facets_exact: boolean,
 *   truncated: boolean}} Answer */
/** @typedef {{limit?: number, signal?: AbortSignal}} SearchOptions */

class Searcher {
  /** @param {URL} base */
  constructor(base) {
    this.base = base;
    /** @type {Promise<Index> | null} */
    this.opening = null;
  }

  /** @param {RequestCache} cache */
  open(cache = "default") {
    return (this.opening ??= Index.open(this.base, cache).catch((error) => {
      this.opening = null;
      throw error;
    }));
  }

  /** @param {string} query @param {SearchOptions} options @returns {Promise<Answer>} */
  async search(query, { limit = 10, signal } = {}) {
    let index = await this.open();
    if (index.files.size > FILES_IN_MEMORY) {
      this.opening = Promise.resolve((index = new Index(this.base, index.manifest)));
    }
    for (;;) {
      try {
        return await answer(index, String(query), limit, signal);
      } catch (error) {
        signal?.throwIfAborted();
        // A missing file means that the site has been rebuilt, if the manifest has changed too.
        const { folder } = index.manifest;
        this.opening = null;
        index = await this.open("no-cache");
        if (index.manifest.folder === folder) throw error;
      }
    }
  }
}

/** Asks at once for the files that the query is sure to need: each wait is a round trip.
 * @param {Lookup} lookup @param {Query} query */
function prefetch(lookup, query) {
  const { index } = lookup;
  const items = [...query.units, ...query.excluded];
  const rows = [query.units.flatMap((u) => u.words), ...query.excluded.map((u) => u.words)];
  const hashes = rows.flatMap(pairwise).map((two) => sequenceHash(PAIR, two));
  const name = nameWords(index, query.units);
  if (name.length) hashes.push(sequenceHash(NAME, name));
  const fields = index.manifest.fields.filter(
    (f) => f.facet || (f.type !== "text" && query.filters.some(({ field }) => field === f.name)),
  );
  const shards = (/** @type {() => number[]} */ find) =>
    index.settle(find).then((numbers) => index.load(numbers.map((n) => `w${n}`)));
  const wanted = items.flatMap((item) => [item.whole, item.isQuoted ? "" : item.words[0]]);
  const last = query.isOpen ? query.units[query.units.length - 1].whole : "";
  return Promise.all([
    ...wanted.filter(Boolean).map((word) => shards(() => [index.shardOf(word)])),
    last.length >= 3 && shards(() => lookup.prefixShards(last).slice(0, BUDGET.prefixShards)),
    index.load(hashes.map((hash) => index.sequenceFile(hash))),
    index.load(fields.map((field) => index.fieldFile(field.name))),
  ]);
}

/** @param {Index} index @param {string} typed @param {number} limit @param {AbortSignal} [signal]
 * @returns {Promise<Answer>} */
async function answer(index, typed, limit, signal) {
  const { manifest } = index;
  const query = parse(
    typed,
    manifest.fields.map((field) => field.name),
  );
  const lookup = new Lookup(index);
  await prefetch(lookup, query);
  const wants = await index.settle(() => findWants(lookup, query));
  const bonuses = await index.settle(() => findBonuses(lookup, wants));
  const conditions = await index.settle(() => new Conditions(lookup, query));
  signal?.throwIfAborted();
  await conditions.readLists();
  const isSimple = wants.length === 1 && wants[0].readings.every((r) => r.clauses.length === 1);
  if (!isSimple || limit > manifest.head || conditions.narrows || facetNames(index).length) {
    const allowance = BUDGET.tailBytes * Math.max(1, Math.ceil(limit / 100));
    await index.readChunks(chooseTails(wants, bonuses, conditions, allowance));
  }
  signal?.throwIfAborted();
  const impacts = wants.map(impactsOf);
  const scores = wants.length
    ? score(wants, impacts, bonuses, manifest.ranking.partial)
    : new Map((await index.settle(() => conditions.everything())).map((page) => [page, 0]));
  const satisfying = conditions.satisfying(scores.keys());
  const pages = conditions.within(satisfying);
  const blockOf = (/** @type {number} */ page) => bestBlock(page, wants, bonuses);
  const { shown, failed, isChecked } = await choose(conditions, pages, scores, limit, blockOf);
  const marker = new Marker(lookup, wants);
  const results = await Promise.all(
    shown.map(async ([page, block]) => {
      const lacks = (/** @type {Want} */ want, /** @type {number} */ n) =>
        !impacts[n].has(page) && !want.lists.some((p) => p.unread.has(p.chunkFor(page)));
      const missing = wants.filter(lacks).map((want) => want.corrected || want.unit.typed);
      return result(await index.pieces(page, block), marker, scores.get(page) ?? 0, missing);
    }),
  );

  const lists = [...new Set(wants.flatMap((want) => want.lists))];
  const unread = lists.flatMap(unreadChunks);
  let total = pages.length - failed.size;
  let isExact = !unread.some(([postings, chunk]) => isRelevant(postings, chunk, conditions));
  if (!isExact && !conditions.narrows) {
    const simple = wants.flatMap((w) => w.readings.filter((r) => r.clauses.length === 1));
    total = Math.max(total, ...simple.flatMap((r) => r.clauses[0].map((p) => p.total)));
    isExact = lists.length === 1;
  }
  const isSure = isChecked && lookup.isComplete;
  return {
    query: typed,
    total,
    total_exact: isExact && isSure,
    corrected: corrected(typed, wants),
    results,
    facets: conditions.facets(satisfying.filter((page) => !failed.has(page))),
    facets_exact: isSure && !unread.length,
    truncated: query.isCut,
  };
}

/** @param {Conditions} conditions @param {number[]} pages @param {Scores} scores
 * @param {number} limit @param {(page: number) => number} blockOf */
async function choose(conditions, pages, scores, limit, blockOf) {
  const { needsText } = conditions;
  const waiting = best(pages, scores, limit + (needsText ? BUDGET.failedChecks : 0));
  const checksAll = pages.length <= BUDGET.failedChecks / 3;
  /** @type {number[][]} */
  const shown = [];
  /** @type {Set<number>} */
  const failed = new Set();
  while (waiting.length && (checksAll || shown.length < limit)) {
    const batch = waiting.splice(0, checksAll ? waiting.length : limit - shown.length);
    const blocks = await Promise.all(
      batch.map((page) => (needsText ? conditions.check(page, blockOf(page)) : blockOf(page))),
    );
    for (const [n, block] of blocks.entries()) {
      if (block === null) failed.add(batch[n]);
      else shown.push([batch[n], block]);
    }
  }
  const isChecked = !needsText || shown.length + failed.size === pages.length;
  return { shown: shown.slice(0, limit), failed, isChecked };
}

/** @param {string} text @param {Want[]} wants */
function corrected(text, wants) {
  let done = 0;
  for (const { unit: item, corrected } of wants) {
    const [start, word] = [text.indexOf(item.typed, done), corrected || item.typed];
    if (start < 0) continue;
    text = text.slice(0, start) + word + text.slice(start + item.typed.length);
    done = start + word.length;
  }
  return wants.some((want) => want.corrected) ? text : null;
}

/** @param {Piece[]} pieces @param {Marker} marker @param {number} score @param {string[]} missing
 * @returns {Result} */
function result(pieces, marker, score, missing) {
  const { url, name, description = "", unfetched = false, fields = {} } = pieces[0].about;
  const text = pieces.map((piece) => piece.text).join("\n");
  const { section, anchor, marked } = makeSnippet(marker, name, description, text);
  const escaped = anchor.replace(/[^!#-&(-;=?-[\]_a-z~]/gu, (character) =>
    character === "'" ? "%27" : encodeURIComponent(character),
  );
  const snippet = marked.join("");
  const link = escaped ? `${url}#${escaped}` : url;
  return { url: link, name, snippet, score, section, marked, missing, unfetched, fields };
}
