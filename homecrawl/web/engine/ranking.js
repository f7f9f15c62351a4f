// Integer scores, and which tails of long lists are worth their bytes. The twin of search/ranking.py.

import { CONTENDERS, MOST_SECTIONS, SECTION_PERCENT } from "./constants.js";
import { addTo, distinct, inOrder, largest, sortedBy, sum } from "./helpers.js";

/** @import {Conditions} from "./conditions.js" */
/** @import {Clause} from "./lookup.js" */
/** @import {Bonus, Want} from "./matching.js" */
/** @import {Chunk, Postings} from "./postings.js" */
/** @typedef {Map<number, number>} Scores */
/** @typedef {{scores: Scores, held: Scores}} Scored */

/** @param {Clause} clause @param {number} percent @param {Scores} best */
function clauseImpacts(clause, percent, best = new Map()) {
  for (const { impacts, step } of clause) {
    for (const [page, n] of impacts)
      best.set(page, Math.max(n * step * percent, best.get(page) ?? 0));
  }
  return best;
}

/** @param {Want} want */
export function impactsOf(want) {
  /** @type {Scores} */
  const best = new Map();
  for (const { clauses, percent } of want.readings) {
    if (clauses.length === 1) {
      clauseImpacts(clauses[0], percent, best);
      continue;
    }
    const all = clauses.map((clause) => clauseImpacts(clause, percent));
    for (const page of all[0].keys()) {
      const weakest = Math.min(...all.map((found) => found.get(page) ?? 0));
      if (weakest > (best.get(page) ?? 0)) best.set(page, weakest);
    }
  }
  return best;
}

/** @param {Want[]} wants @param {Scores[]} found @param {Bonus[]} bonuses @param {number} partial */
export function score(wants, found, bonuses, partial) {
  /** @type {Scores[]} */
  const [sums, held] = [new Map(), new Map()];
  for (const [n, { weight }] of wants.entries()) {
    for (const [page, impact] of found[n]) {
      addTo(sums, page, weight * impact);
      if (wants.length > 1) addTo(held, page, weight);
    }
  }
  for (const { postings, weight, percent } of bonuses) {
    postings.impacts.forEach((impact, page) => {
      if (sums.has(page)) addTo(sums, page, weight * impact * postings.step * percent);
    });
  }
  const full = sum(wants.map((want) => want.weight));
  sums.forEach((total, page) => {
    const share =
      partial + Math.floor(((100 - partial) * (held.get(page) ?? full) ** 2) / full ** 2);
    sums.set(page, Math.floor((total * share) / 10000));
  });
  return { scores: sums, held };
}

/** @param {Want[]} wants @param {Bonus[]} bonuses @param {Conditions} conditions
 * @param {number} budget */
export function chooseTails(wants, bonuses, conditions, budget) {
  const weights = new Map(wants.flatMap(({ lists, weight }) => lists.map((p) => [p, weight])));
  for (const { postings } of bonuses) weights.set(postings, weights.get(postings) ?? 0);
  let chunks = [...weights.keys()].flatMap((postings) => postings.unreadChunks());
  if (budget && sum(chunks.map(([, chunk]) => chunk.size)) > budget) {
    /** @type {Scores} */
    const sums = new Map();
    for (const [{ impacts, step }, weight] of weights) {
      for (const [page, impact] of impacts) addTo(sums, page, weight * impact * step);
    }
    const pages = conditions.within(inOrder(sums.keys()));
    const leaders = largest(CONTENDERS, pages, (page) => sums.get(page) ?? 0);
    /** @type {Map<Chunk | undefined, number>} */
    const places = new Map();
    for (const postings of weights.keys()) {
      leaders.forEach((page, place) => {
        const chunk = postings.chunkFor(page);
        if (!postings.impacts.has(page) && !places.has(chunk)) places.set(chunk, place);
      });
    }
    chunks = sortedBy(chunks, ([postings, chunk]) => [
      !conditions.mayPass(chunk),
      !places.has(chunk),
      -(weights.get(postings) ?? 0),
      places.get(chunk) ?? 0,
    ]);
  }
  return chunks.filter(([, { size }]) => size <= budget && (budget -= size) >= 0);
}

/** @param {number} page @param {Want[]} wants @param {Bonus[]} bonuses */
export function bestBlock(page, wants, bonuses) {
  let [most, block] = [-1, 0];
  const offer = (/** @type {number} */ weight, /** @type {Postings} */ postings) => {
    const impact = postings.impacts.get(page);
    if (impact && weight * postings.step * impact > most) {
      [most, block] = [weight * postings.step * impact, postings.blocks(page)[0]];
    }
  };
  for (const { weight, postings } of bonuses) offer(2 * weight, postings);
  for (const { weight, readings } of wants) {
    for (const { clauses, percent } of readings) {
      if (percent === 100) for (const postings of clauses.flat()) offer(weight, postings);
    }
  }
  for (const postings of wants.flatMap((want) => want.lists)) offer(1, postings);
  return block;
}

/** @param {number} page @param {Want[]} wants */
export function headingBlocks(page, wants) {
  /** @type {Scores} */
  const weights = new Map();
  const headed = wants.flatMap(({ readings, weight }) => {
    const lists = readings.flatMap(({ clauses, percent }) =>
      percent === 100 ? clauses.flat() : [],
    );
    const named = lists.map((postings) => postings.blocks(page));
    for (const block of distinct(named.flat())) addTo(weights, block, weight);
    return named.flatMap((blocks) => blocks.slice(1));
  });
  const least = SECTION_PERCENT * sum(wants.map((want) => want.weight));
  const found = distinct(headed).filter((block) => 100 * (weights.get(block) ?? 0) >= least);
  return found.slice(0, MOST_SECTIONS - 1);
}
