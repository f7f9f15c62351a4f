// The counts beside the values that a visitor can filter by. The twin of search/facets.py.

import { MOST_FACET_VALUES } from "./constants.js";
import { sortedBy } from "./helpers.js";
import { within } from "./id_ranges.js";

/** @import {Conditions} from "./conditions.js" */
/** @import {Index} from "./index.js" */

/** @import {Ranges} from "./id_ranges.js" */
/** The values to count, which the page groups into ranges.
 * @typedef {(index: Index, name: string) => [string, Ranges][]} FacetValues */

/** @param {Index} index @param {Conditions} conditions @param {number[]} pages
 * @param {FacetValues} valuesOf */
export const countFacets = (index, conditions, pages, valuesOf = (_, name) => index.values(name)) =>
  Object.fromEntries(
    index.facetNames.map((name) => [
      name,
      counts(index, name, conditions.within(pages, name), valuesOf),
    ]),
  );

/** @param {Index} index @param {string} name @param {number[]} pages
 * @param {FacetValues} valuesOf */
function counts(index, name, pages, valuesOf) {
  /** @type {[string, number][]} */
  const rows = (pages.length ? valuesOf(index, name) : []).map(([value, ranges]) => [
    value,
    index.variants().countGroups(within(pages, ranges)),
  ]);
  const found = rows.filter(([, count]) => count);
  return sortedBy(found, ([, count]) => [-count]).slice(0, MOST_FACET_VALUES);
}
