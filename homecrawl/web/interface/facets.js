// The buttons that filter by a facet's values.

import { LANGUAGE_FIELD, SITE_FIELD } from "../engine/constants.js";
import { QUOTES } from "../engine/query.js";
import { button, element } from "./elements.js";

/** @import {Index} from "../engine/index.js" */
/** @import {Answer} from "../engine/searcher.js" */

const FACET_VALUES = 6;

/** A chosen value, as it would be typed. @param {string} filter @param {Index} index */
export function filterText(filter, index) {
  const [name, value = ""] = filter.replace(QUOTES, "").split(/:(.*)/s);
  const exactly = [SITE_FIELD, LANGUAGE_FIELD].includes(name) ? "=" : "";
  return index.fields.has(name) ? `${name}:"${exactly}${value}" ` : "";
}

/** A row of buttons for each facet that offers a choice.
 * @param {Answer} found @param {string[]} chosen as `name:value`
 * @param {Set<string>} unfolded @param {(filter: string) => void} toggle */
export function facetRows(found, chosen, unfolded, toggle) {
  return Object.entries(found.facets).flatMap(([name, counted]) => {
    const active = chosen
      .filter((f) => f.startsWith(`${name}:`))
      .map((f) => f.slice(name.length + 1));
    const counts = new Map([...counted]);
    for (const value of active) counts.set(value, counts.get(value) ?? 0);
    if (counts.size < 2 && !active.length) return [];
    const chips = [...counts].map(([value, count], n) => {
      const number = count.toLocaleString("en") + (found.facets_exact ? "" : "+");
      const label = [element("bdi", "", {}, value), " ", element("span", "", {}, number)];
      const chip = button("chip", () => toggle(`${name}:${value}`), ...label);
      chip.setAttribute("aria-pressed", String(active.includes(value)));
      chip.dataset.filter = `${name}:${value}`;
      chip.hidden = n >= FACET_VALUES && !unfolded.has(name) && !active.includes(value);
      return chip;
    });
    const folded = chips.filter((chip) => chip.hidden);
    const more = button(
      "chip",
      () => {
        unfolded.add(name);
        for (const chip of folded) chip.hidden = false;
        folded[0].focus();
        more.remove();
      },
      `${folded.length} more`,
    );
    const title = element("span", "facet-name", {}, name.replaceAll("_", " "));
    const attributes = { role: "group", "aria-label": `Filter by ${name}` };
    return element("div", "facet", attributes, title, ...chips, folded.length > 0 && more);
  });
}
