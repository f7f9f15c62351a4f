// The counts beside the values that a visitor can filter by. The twin of search/facets.py.

import { MOST_FACET_VALUES } from "./constants.js";
import { sortedBy } from "./helpers.js";
import { within } from "./id_ranges.js";

/** @import {Conditions} from "./conditions.js" */
/** @import {Index} from "./index.js" */

/** @param {Index} index @param {Conditions} conditions @param {number[]} pages */
export const countFacets = (index, conditions, pages) =>
  Object.fromEntries(
    index.facetNames.map((name) => [name, counts(index, name, conditions.within(pages, name))]),
  );

/** @param {Index} index @param {string} name @param {number[]} pages */
function counts(index, name, pages) {
  /** @type {[string, number][]} */
  const rows = (pages.length ? index.values(name) : []).map(([value, ranges]) => [
    value,
    index.variants().countGroups(within(pages, ranges)),
  ]);
  const found = rows.filter(([, count]) => count);
  return sortedBy(found, ([, count]) => [-count]).slice(0, MOST_FACET_VALUES);
}
