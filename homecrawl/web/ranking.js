// Integer scores, and which tails of long lists are worth their bytes. The twin of search/ranking.py.

/** @typedef {Map<number, number>} Scores */

/** @param {Postings} postings @returns {[Postings, Chunk][]} */
const unreadChunks = (postings) =>
  postings.chunks.filter((chunk) => postings.unread.has(chunk)).map((chunk) => [postings, chunk]);

/** @param {Scores} scores @param {number} page @param {number} amount */
const addTo = (scores, page, amount) => scores.set(page, (scores.get(page) ?? 0) + amount);

/** @param {Clause} clause @param {number} percent @param {Scores} best */
function clauseImpacts(clause, percent, best = new Map()) {
  for (const { impacts, step } of clause) {
    for (const [page, n] of impacts)
      best.set(page, Math.max(n * step * percent, best.get(page) ?? 0));
  }
  return best;
}

/** @param {Want} want */
function impactsOf(want) {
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
function score(wants, found, bonuses, partial) {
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
  return sums;
}

/** @param {Want[]} wants @param {Bonus[]} bonuses @param {Conditions} conditions
 * @param {number} budget */
function chooseTails(wants, bonuses, conditions, budget) {
  const weights = new Map(wants.flatMap(({ lists, weight }) => lists.map((p) => [p, weight])));
  for (const { postings } of bonuses) weights.set(postings, weights.get(postings) ?? 0);
  let chunks = [...weights.keys()].flatMap(unreadChunks);
  if (sum(chunks.map(([, chunk]) => chunk.size)) > budget) {
    /** @type {Scores} */
    const sums = new Map();
    for (const [{ impacts, step }, weight] of weights) {
      for (const [page, impact] of impacts) addTo(sums, page, weight * impact * step);
    }
    const leaders = best(conditions.within([...Uint32Array.from(sums.keys()).sort()]), sums, 20);
    /** @type {Map<Chunk | undefined, number>} */
    const places = new Map();
    for (const postings of weights.keys()) {
      leaders.forEach((page, place) => {
        const chunk = postings.chunkFor(page);
        if (!postings.impacts.has(page) && !places.has(chunk)) places.set(chunk, place);
      });
    }
    chunks = sortedBy(chunks, ([postings, chunk]) => [
      !isRelevant(postings, chunk, conditions),
      !places.has(chunk),
      -(weights.get(postings) ?? 0),
      places.get(chunk) ?? 0,
    ]);
  }
  return chunks.filter(([, { size }]) => size <= budget && (budget -= size) >= 0);
}

/** The highest scores; ties keep their order.
 * @param {number[]} pages @param {Scores} scores @param {number} count */
function best(pages, scores, count) {
  const values = Float64Array.from(pages, (page) => scores.get(page) ?? 0);
  const lowest = values.slice().sort()[Math.max(0, pages.length - count)];
  const places = range(0, pages.length).filter((n) => values[n] >= lowest);
  return places
    .sort((a, b) => values[b] - values[a])
    .slice(0, count)
    .map((n) => pages[n]);
}

/** @param {Postings} postings @param {Chunk} chunk @param {Conditions} conditions */
function isRelevant(postings, chunk, conditions) {
  const last = (postings.chunks.find((other) => other.first > chunk.first)?.first ?? 2 ** 32) - 1;
  return [...conditions.allowed.values()].every((runs) => overlaps(runs, chunk.first, last));
}

/** @param {number} page @param {Want[]} wants @param {Bonus[]} bonuses */
function bestBlock(page, wants, bonuses) {
  let [most, block] = [-1, 0];
  const offer = (/** @type {number} */ weight, /** @type {Postings} */ postings) => {
    const impact = postings.impacts.get(page);
    if (impact && weight * postings.step * impact > most) {
      [most, block] = [weight * postings.step * impact, postings.blocks.get(page) ?? 0];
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
