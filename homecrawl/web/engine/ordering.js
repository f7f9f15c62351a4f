// From matching pages to a list of results. The twin of search/ordering.py.

import {
  FOREIGN_PERCENT,
  HOST_PERCENTS,
  HOST_PLACES,
  SITE_FIELD,
  VARIANT_SCORE,
  VARIANT_WORDS,
} from "./constants.js";
import { appendTo, distinct, highest, inOrder, largest, sortedBy } from "./helpers.js";
import { within } from "./id_ranges.js";

/** @import {Index} from "./index.js" */
/** @import {Sort} from "./query.js" */
/** @import {Scored} from "./ranking.js" */
/** @typedef {{languages: string[], sort: Sort | null, pinned: number | undefined,
 *   spreadsHosts: boolean}} Order */
/** @typedef {(page: number) => number} ScoreOf */

/** @param {Index} index @param {Order} order @param {Scored} scored @param {number[]} pages
 * @param {number} count */
export function firstResults(index, order, scored, pages, count) {
  let scoreOf = (/** @type {number} */ page) => scored.scores.get(page) ?? 0;
  const leaders = index.variants().exist ? groupLeaders(index, order, scored, pages) : pages;
  if (order.sort) {
    const placeOf = sortedPlaces(index, order.sort, leaders);
    const contenders = largest(count, leaders, (page) => -placeOf(page));
    const lastPlace = highest(contenders.map(placeOf));
    const found = leaders.filter((page) => placeOf(page) <= lastPlace);
    return sortedBy(found, (page) => [placeOf(page), -scoreOf(page)]).slice(0, count);
  }
  if (index.variants().exist) scoreOf = lowerForeign(index, order, scored, leaders);
  let ranked = largest(Math.max(count, HOST_PLACES), leaders, scoreOf);
  if (order.spreadsHosts && ranked.length) {
    const last = ranked[Math.min(HOST_PLACES, ranked.length) - 1];
    ranked = spreadHosts(index, scoreOf, leaders, last).concat(ranked);
  }
  if (order.pinned !== undefined && leaders.includes(order.pinned)) ranked.unshift(order.pinned);
  return distinct(ranked).slice(0, count);
}

/** @param {Index} index @param {Order} order @param {Scored} scored @param {number[]} pages */
function groupLeaders(index, order, scored, pages) {
  /** @type {Map<number, number[]>} */
  const members = new Map();
  for (const page of pages) appendTo(members, index.variants().group(page), page);
  return inOrder(
    Array.from(members.values(), (found) =>
      found.length > 1 ? leader(index, order, scored, found) : found[0],
    ),
  );
}

/** @param {Index} index @param {Order} order @param {Scored} scored @param {number[]} members */
function leader(index, { pinned, languages }, { scores, held }, members) {
  if (pinned !== undefined && members.includes(pinned)) return pinned;
  const near = (/** @type {Map<number, number>} */ values, /** @type {number} */ percent) => {
    const most = highest(members.map((page) => values.get(page) ?? 0));
    return members.filter((page) => 100 * (values.get(page) ?? 0) >= percent * most);
  };
  members = near(held, VARIANT_WORDS);
  members = near(scores, VARIANT_SCORE);
  return sortedBy(members, (page) => [
    ...index.variants().preference(page, languages),
    -(scores.get(page) ?? 0),
  ])[0];
}

/** @param {Index} index @param {Order} order @param {Scored} scored @param {number[]} pages
 * @returns {ScoreOf} */
function lowerForeign(index, { languages }, { scores, held }, pages) {
  const isForeign = (/** @type {number} */ page) => index.variants().isForeign(page, languages);
  const wanted = pages.filter((page) => isForeign(page) === false);
  const mostHeld = wanted.length ? highest(wanted.map((page) => held.get(page) ?? 0)) : -1;
  const lowered = new Set(pages.filter((p) => isForeign(p) && (held.get(p) ?? 0) <= mostHeld));
  return (page) =>
    Math.floor(((scores.get(page) ?? 0) * (lowered.has(page) ? FOREIGN_PERCENT : 100)) / 100);
}

/** @param {Index} index @param {Sort} sort @param {number[]} pages @returns {ScoreOf} */
function sortedPlaces(index, { field, isDescending }, pages) {
  const isDate = index.fields.get(field)?.type === "date";
  const rows = sortedBy(index.values(field), ([value]) => [isDate ? value : Number(value)]);
  if (isDescending) rows.reverse();
  const places = new Map();
  for (const [place, [, ranges]] of rows.entries()) {
    for (const page of within(pages, ranges)) places.set(page, place);
  }
  return (page) => places.get(page) ?? rows.length;
}

/** @param {Index} index @param {ScoreOf} scoreOf @param {number[]} pages @param {number} last */
function spreadHosts(index, scoreOf, pages, last) {
  const lastPercent = HOST_PERCENTS[HOST_PERCENTS.length - 1];
  const contenders = pages.filter((page) => 100 * scoreOf(page) >= scoreOf(last) * lastPercent);
  const hosts = index.values(SITE_FIELD).map(([, ranges]) => ({
    queue: largest(HOST_PLACES, within(contenders, ranges), scoreOf),
    taken: 0,
  }));
  const chosen = [];
  while (chosen.length < Math.min(HOST_PLACES, contenders.length)) {
    const [host] = sortedBy(
      hosts.filter(({ queue, taken }) => taken < queue.length),
      ({ queue, taken }) => [
        -scoreOf(queue[taken]) * (HOST_PERCENTS[taken] ?? lastPercent),
        queue[taken],
      ],
    );
    chosen.push(host.queue[host.taken++]);
  }
  return chosen;
}
