// The pages that match a query and their order, as far as one budget can tell. The twin of
// search/matches.py.

import { Conditions } from "./conditions.js";
import { ALWAYS_CHECKED } from "./constants.js";
import { distinct, highest } from "./helpers.js";
import { findBonuses } from "./matching.js";
import { firstResults } from "./ordering.js";
import { narrows } from "./query.js";
import { bestBlock, chooseTails, impactsOf, score } from "./ranking.js";

/** @import {Lookup} from "./lookup.js" */
/** @import {Bonus, Want} from "./matching.js" */
/** @import {Order} from "./ordering.js" */
/** @import {Query} from "./query.js" */
/** @import {Scored, Scores} from "./ranking.js" */
/** @typedef {{lookup: Lookup, wants: Want[], bonuses: Bonus[], conditions: Conditions,
 *   impacts: Scores[], scored: Scored}} Evidence */

/** @param {Lookup} lookup @param {Query} query @param {Want[]} all @param {Order} order
 * @param {number} tailBytes @returns {Evidence} */
export function gather(lookup, query, all, order, tailBytes) {
  const { index } = lookup;
  const [bonuses, conditions] = [findBonuses(lookup, all), new Conditions(lookup, query)];
  const wants = all.filter((want) => !want.unit.isFiller);
  const everything = !wants.length && (narrows(query) || query.sort) ? index.pages() : [];
  // No file is asked for after this, so a second run never spends the budget again.
  index.readChunks(chooseTails(wants, bonuses, conditions, tailBytes));
  const impacts = wants.map(impactsOf);
  const scored = wants.length
    ? score(wants, impacts, bonuses, index.manifest.ranking.partial)
    : { scores: new Map(everything.map((page) => [page, 0])), held: new Map() };
  if (order.pinned !== undefined && !scored.scores.has(order.pinned)) {
    scored.scores.set(order.pinned, 0);
  }
  return { lookup, wants, bonuses, conditions, impacts, scored };
}

/** @param {Evidence} evidence @param {Query} query @param {Order} order @param {number} limit
 * @param {AbortSignal} [signal] */
export async function findMatches(evidence, query, order, limit, signal) {
  const { lookup, wants, bonuses, conditions } = evidence;
  const variants = lookup.index.variants();
  const candidates = conditions.satisfying(evidence.scored.scores.keys());
  const doubtful = conditions.doubtful(candidates);
  const { first, checked } = await firstConfirmed(
    evidence,
    order,
    candidates,
    doubtful,
    limit + 1,
    signal,
  );
  const hasUnchecked = checked.size < doubtful.size;
  const possible = candidates.filter((page) => checked.get(page) !== null);
  const sure = possible.filter((page) => !doubtful.has(page) || checked.has(page));
  let total = variants.countGroups(conditions.within(sure));
  const isChecked = !hasUnchecked || total === variants.countGroups(conditions.within(possible));

  const lists = distinct(wants.flatMap((want) => want.lists));
  const unread = lists.flatMap((postings) => postings.unreadChunks());
  const hasReadAll = lookup.isComplete && !unread.some(([, chunk]) => conditions.mayPass(chunk));
  let isExact = hasReadAll && isChecked;
  if (unread.length && !narrows(query)) {
    const surplus = lookup.index.changes().dead.size + variants.surplus;
    total = Math.max(total, longestList(wants) - surplus);
    isExact = lookup.isComplete && lists.length === 1 && !surplus && order.pinned === undefined;
  }
  return {
    shown: first
      .slice(0, limit)
      .map((page) => [page, checked.get(page) ?? bestBlock(page, wants, bonuses)]),
    total,
    isExact,
    isSettled: hasReadAll || first.length > limit,
    facetPages: sure,
    facetsExact: lookup.isComplete && !unread.length && !hasUnchecked,
  };
}

/** @param {Evidence} evidence @param {Order} order @param {number[]} candidates
 * @param {Set<number>} doubtful @param {number} count @param {AbortSignal} [signal] */
async function firstConfirmed(evidence, order, candidates, doubtful, count, signal) {
  const { lookup, wants, bonuses, conditions, scored } = evidence;
  let pages = conditions.within(candidates);
  /** @type {Map<number, number | null>} */
  const checked = new Map();
  let batch = doubtful.size <= ALWAYS_CHECKED ? [...doubtful] : [];
  for (;;) {
    signal?.throwIfAborted();
    const check = async (/** @type {number} */ page) =>
      checked.set(page, await conditions.check(page, bestBlock(page, wants, bonuses)));
    await Promise.all(batch.map(check));
    const failed = [...checked.values()].filter((block) => block === null).length;
    if (failed) pages = pages.filter((page) => checked.get(page) !== null);
    const ahead = firstResults(lookup.index, order, scored, pages, count + Math.floor(failed / 2));
    const first = ahead.slice(0, count);
    const isUnchecked = (/** @type {number} */ page) => doubtful.has(page) && !checked.has(page);
    if (!first.some(isUnchecked)) return { first, checked };
    batch = ahead.filter(isUnchecked);
  }
}

/** @param {Want[]} wants */
function longestList(wants) {
  const readings = wants.flatMap((want) => want.readings.filter((r) => r.clauses.length === 1));
  return highest(readings.flatMap((r) => r.clauses[0].map((postings) => postings.total)));
}
