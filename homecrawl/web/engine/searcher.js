// A query from start to end. The twin of search/searcher.py.

import {
  ADDRESSES,
  BUDGET_GROWTH,
  NAME_SEED,
  PAIR_SEED,
  PREFIX_SHARDS,
  RESULTS_PER_BUDGET,
  SECTION_PLACES,
  SHORTEST_PREFIX,
  SITE_FIELD,
  TAIL_BYTES,
} from "./constants.js";
import { suggestion, withoutCorrections, withWords } from "./corrections.js";
import { countFacets } from "./facets.js";
import { fetchManifest, Stalled, together, wasManifestSent } from "./files.js";
import { markFillers } from "./fillers.js";
import { filteredPages, languageTag } from "./filters.js";
import { pairwise } from "./helpers.js";
import { Index } from "./index.js";
import { Lookup, prefixShards } from "./lookup.js";
import { Marker } from "./marker.js";
import { findMatches, gather } from "./matches.js";
import { adjacentWords, compoundKeys, findWants, wholeNames } from "./matching.js";
import { narrows, parse } from "./query.js";
import { headingBlocks } from "./ranking.js";
import { describe, listVariants } from "./results.js";
import { sequenceHash } from "./words.js";

/** @import {Want} from "./matching.js" */
/** @import {Order} from "./ordering.js" */
/** @import {Query} from "./query.js" */
/** @import {Result} from "./results.js" */
/** @import {Segment} from "./segment.js" */
/** @typedef {{query: string, total: number, total_exact: boolean, corrected: string | null,
 *   results: Result[], facets: Record<string, [string, number][]>, facets_exact: boolean,
 *   truncated: boolean, problems: string[], suggestion: string | null,
 *   exact_query: string | null}} Answer */
/** `variants` may also be the URL of the one result whose variants are wanted.
 * @typedef {{limit?: number, language?: string, variants?: boolean | string,
 *   signal?: AbortSignal, facetValues?: import("./facets.js").FacetValues}} Options */

const FILES_IN_MEMORY = 600;
const FRESH_MS = 1000; // how long a manifest is believed without asking the host again

/** An open index. It follows a rebuild of its site. */
export class Searcher {
  /** @param {URL} site */
  constructor(site) {
    this.site = site;
    /** @type {Promise<Index> | null} */
    this.opening = null;
    this.checkedAt = -Infinity;
    this.checking = Promise.resolve(false);
    /** Manifests whose data has gone, though a content network may still send them. */
    this.outdated = new Set();
  }

  open() {
    /** @param {RequestCache} cache */
    const read = async (cache) => new Index(this.site, await fetchManifest(this.site, cache));
    this.opening ??= read("default")
      .then((index) => {
        if (wasManifestSent(this.site)) this.checkedAt = performance.now();
        return index;
      })
      .catch((error) => (error instanceof Stalled ? Promise.reject(error) : read("reload")))
      .catch((error) => {
        this.opening = null;
        throw error;
      });
    return this.opening;
  }

  /** @param {string} text of a manifest */
  use(text) {
    const index = new Index(this.site, text);
    this.opening = Promise.resolve(index);
    return index;
  }

  /** Asks the host for its manifest, and tells whether that is a new one. */
  async refresh() {
    const { text } = await this.open();
    if (performance.now() - this.checkedAt >= FRESH_MS) {
      this.checkedAt = performance.now();
      this.checking = fetchManifest(this.site, "no-cache")
        .then((latest) => latest !== text && !this.outdated.has(latest) && !!this.use(latest))
        .catch(() => false); // the index at hand may still answer
    }
    await this.checking;
    return (await this.open()).text !== text;
  }

  /** `refresh`, as soon as it is due, unless that is no longer wanted. @param {AbortSignal} signal */
  async refreshSoon(signal) {
    const wait = this.checkedAt + FRESH_MS - performance.now();
    await new Promise((resolve) => setTimeout(resolve, Math.max(0, wait + 1)));
    return !signal.aborted && this.refresh().catch(() => false);
  }

  /** `search`, in the index that the host has now.
   * @param {string} query @param {Options} options */
  async searchLatest(query, options = {}) {
    const [found, isNew] = await Promise.all([this.search(query, options), this.refresh()]);
    return isNew ? this.search(query, options) : found;
  }

  /** @param {string} query @param {Options} options @returns {Promise<Answer>} */
  async search(query, options = {}) {
    let index = await this.open();
    if (index.files.loaded.size > FILES_IN_MEMORY) index = this.use(index.text);
    for (let isLastTry = false; ;) {
      try {
        return await answer(index, String(query), options, true);
      } catch (error) {
        options.signal?.throwIfAborted();
        if (error instanceof Stalled) throw error;
        if (isLastTry) {
          this.opening = null; // it may hold a bad file
          throw error;
        }
        // Either the site has been rebuilt, or the browser has cached a bad copy of a file.
        const { text } = index;
        index = this.use(await fetchManifest(this.site, "reload"));
        this.outdated.delete(index.text);
        isLastTry = index.text === text;
        if (isLastTry) index.files.cache = "reload";
        else this.outdated.add(text);
      }
    }
  }
}

/** @param {Index} index @param {string} typed @param {Options} options @param {boolean} mayCorrect
 * @returns {Promise<Answer>} */
async function answer(index, typed, options, mayCorrect) {
  const { limit = 10, language = navigator.language, variants = false, signal } = options;
  const query = parse(typed, index.fields);
  const { order, problems } = chooseOrder(index, query, language);
  query.units = markFillers(query.units, index.manifest.languages, order.languages);
  await prefetch(index, query, order, signal);
  for (let attempt = 0; ; attempt++) {
    const lookup = new Lookup(index, order.sort ? Infinity : BUDGET_GROWTH ** attempt);
    const corrects = mayCorrect && order.pinned === undefined;
    const wants = await index.files.settle(() => findWants(lookup, query, corrects), signal);
    const corrected = withWords(
      typed,
      wants.map((want) => [want.unit, want.corrected]),
    );
    if (corrected) {
      const changed = wants.filter((want) => want.corrected).map((want) => want.unit);
      const found = await answer(index, corrected, options, false);
      const exact_query = withoutCorrections(typed, changed);
      return { ...found, query: typed, corrected, exact_query, suggestion: null };
    }
    let tailBytes =
      TAIL_BYTES * lookup.budgets * Math.max(1, Math.ceil(limit / RESULTS_PER_BUDGET));
    if (!attempt && headsSuffice(index, query, wants, limit)) tailBytes = 0;
    const evidence = await index.files.settle(
      () => gather(lookup, query, wants, order, tailBytes),
      signal,
    );
    const matches = await findMatches(evidence, query, order, limit, signal);
    if (!matches.isSettled) continue;
    signal?.throwIfAborted();
    const marker = await index.files.settle(
      () => new Marker(lookup, evidence.wants, query.phrases),
      signal,
    );
    const results = matches.shown.map(async ([page, block], place) => {
      const further = place < SECTION_PLACES ? headingBlocks(page, evidence.wants) : [];
      const result = await describe(
        evidence,
        marker,
        page,
        [block, ...further],
        page === order.pinned,
      );
      if (variants === true || variants === result.url) {
        result.variants = await listVariants(index, page, order.languages);
      }
      return result;
    });
    const [described, likelier] = await Promise.all([
      Promise.all(results),
      index.files.settle(
        () => together(evidence.wants, ({ unit }) => suggestion(lookup, unit)),
        signal,
      ),
    ]);
    return {
      query: typed,
      total: matches.total,
      total_exact: matches.isExact,
      corrected: null,
      results: described,
      facets: countFacets(index, evidence.conditions, matches.facetPages, options.facetValues),
      facets_exact: matches.facetsExact,
      truncated: query.isCut,
      problems: [...evidence.conditions.problems, ...problems],
      suggestion: withWords(
        typed,
        evidence.wants.map(({ unit }, n) => [unit, likelier[n]]),
      ),
      exact_query: null,
    };
  }
}

/** Asks at once for the files that the query is sure to need, since each wait is a round trip.
 * @param {Index} index @param {Query} query @param {Order} order @param {AbortSignal} [signal] */
function prefetch(index, query, order, signal) {
  const { units, excluded, filters } = query;
  const subject = [...units, ...excluded].filter((item) => !item.isFiller);
  const rows = [...subject.map((item) => item.words), ...query.phrases];
  const pairs = [...rows.flatMap(pairwise), ...adjacentWords(units).map(([two]) => two.split(" "))];
  const names = wholeNames(units, index.manifest.ranking.longestName);
  const hashes = [
    ...pairs.map((two) => sequenceHash(PAIR_SEED, two)),
    ...names.map(([name]) => sequenceHash(NAME_SEED, name.split(" "))),
  ];
  const words = subject.flatMap((item) => [item.whole, item.isQuoted ? "" : item.words[0]]);
  words.push(...subject.flatMap(({ whole }) => compoundKeys(whole, index.manifest.languages)));
  const last = units[units.length - 1];
  const prefix = query.isOpen && !last.isFiller ? last.whole : "";
  const hasPath = filters.some(({ field, value }) => field === SITE_FIELD && /\w\/./.test(value));
  const inSegment = (/** @type {Segment} */ segment) => [
    ...words.filter(Boolean).map((word) => () => segment.word(word)),
    ...hashes.map((hash) => () => segment.sequence(hash)),
    () => hasPath && segment.file(ADDRESSES, 0),
    () =>
      prefix.length >= SHORTEST_PREFIX &&
      together(prefixShards(segment, prefix).slice(0, PREFIX_SHARDS), (n) => segment.shard(n)),
  ];
  const fields = [...index.facetNames, ...(order.sort ? [order.sort.field] : [])];
  const lookup = new Lookup(index, 1);
  const needs = [
    ...index.segments.flatMap(inSegment),
    ...fields.map((field) => () => index.values(field)),
    ...filters.map((item) => () => filteredPages(lookup, item)),
    () => index.changes(),
    () => index.variants(),
  ];
  return Promise.all(
    needs.map((/** @type {() => unknown} */ need) => index.files.settle(need, signal)),
  );
}

/** @param {Index} index @param {Query} query @param {string} language */
function chooseOrder(index, query, language) {
  const { fields, pins, language: ownLanguage } = index.manifest;
  const sortable = fields.filter((field) => field.sortable).map((field) => field.name);
  const problems = [];
  let { sort } = query;
  if (sort && !sortable.includes(sort.field)) {
    const choices = sortable.join(", ") || "none";
    problems.push(`sort: takes a number or date field (${choices}), not "${sort.field}"`);
    sort = null;
  }
  const typedWords = query.units.flatMap((item) => item.words).join(" ");
  const hasSite = query.filters.some((item) => item.field === SITE_FIELD && !item.isNegative);
  /** @type {Order} */
  const order = {
    languages: [language, ownLanguage].filter(Boolean).map(languageTag),
    sort,
    pinned: sort ? undefined : new Map(pins).get(typedWords),
    spreadsHosts: index.hasSeveralHosts && query.units.length > 0 && !hasSite,
  };
  return { order, problems };
}

/** @param {Index} index @param {Query} query @param {Want[]} wants @param {number} limit */
function headsSuffice({ facetNames, manifest }, query, wants, limit) {
  const isOneWord = wants.length === 1 && wants[0].readings.every((r) => r.clauses.length === 1);
  const needsMore = narrows(query) || query.sort || facetNames.length || manifest.variants;
  return isOneWord && limit < manifest.head && !needsMore;
}
