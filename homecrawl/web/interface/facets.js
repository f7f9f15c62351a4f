// The controls that narrow and sort the results. A choice is a text such as `topic:tea`,
// `price:10..20` or `sort:-date`.

import { LANGUAGE_FIELD, SITE_FIELD } from "../engine/constants.js";
import { united } from "../engine/id_ranges.js";
import { QUOTES } from "../engine/query.js";
import { button, element, keyed } from "./elements.js";
import { isOrdered } from "./strings.js";

/** @import {Ranges} from "../engine/id_ranges.js" */
/** @import {Field, Index} from "../engine/index.js" */
/** @import {Answer} from "../engine/searcher.js" */
/** @import {Strings} from "./strings.js" */
/** `choose` replaces all the chosen values of one name.
 * @typedef {{index: Index, strings: Strings, chosen: string[], unfolded: Set<string>,
 *   choose: (name: string, values: string[]) => void}} Controls */

const VALUES_SHOWN = 6;
const NUMBER_RANGES = 5;

/** A choice, as it would be typed. @param {string} choice @param {Index} index */
export function filterText(choice, index) {
  const [name, value = ""] = choice.replace(QUOTES, "").split(/:(.*)/s);
  const isExact = [SITE_FIELD, LANGUAGE_FIELD].includes(name) && index.fields.get(name)?.facet;
  return index.fields.has(name) || name === "sort"
    ? `${name}:"${isExact ? "=" : ""}${value}" `
    : "";
}

/** A facet's values as they are offered: dates by year, and many numbers as a few ranges.
 * @param {Index} index @param {string} name @returns {[string, Ranges][]} */
export function offeredValues(index, name) {
  const [rows, field] = [index.values(name), index.fields.get(name)];
  if (!field || !isOrdered(field)) return rows;
  /** @type {Map<string, Ranges[]>} */
  const groups = new Map();
  const sorted = [...rows].sort(([one], [other]) => Number(one) - Number(other));
  const size = rows.length > VALUES_SHOWN ? Math.ceil(rows.length / NUMBER_RANGES) : 1;
  for (const [n, [value, ranges]] of sorted.entries()) {
    const first = n - (n % size);
    const [low, high] = [sorted[first][0], sorted[Math.min(first + size, rows.length) - 1][0]];
    const key = field.type === "date" ? value.slice(0, 4) : low === high ? low : `${low}..${high}`;
    if (!groups.get(key)?.push(ranges)) groups.set(key, [ranges]);
  }
  return [...groups].map(([key, ranges]) => [key, united(ranges)]);
}

/** @param {string} name @param {Controls} _ */
const chosenOf = (name, { chosen }) =>
  chosen.filter((one) => one.startsWith(`${name}:`)).map((one) => one.slice(name.length + 1));

/** A row of buttons for each facet that offers a choice.
 * @param {Answer} found @param {Field[]} fields @param {Controls} controls */
export function facetRows(found, fields, controls) {
  const { strings, unfolded, choose } = controls;
  return fields.flatMap((field) => {
    const { name } = field;
    const [active, counts] = [chosenOf(name, controls), new Map(found.facets[name])];
    if (!field.facet || (counts.size < 2 && !active.length)) return [];
    const values = [...new Set([...counts.keys(), ...active])];
    const sign = field.type === "date" ? -1 : 1;
    if (isOrdered(field)) values.sort((a, b) => sign * (parseFloat(a) - parseFloat(b)));
    const chips = values.map((value, n) => {
      const isActive = active.includes(value);
      const toggled = isActive ? active.filter((other) => other !== value) : [...active, value];
      const chip = button("chip", () => choose(name, toggled));
      chip.append(element("bdi", "", {}, strings.value(field, value)));
      if (counts.has(value)) {
        chip.append(
          " ",
          element("span", "", {}, strings.count(counts.get(value) ?? 0, found.facets_exact)),
        );
      }
      chip.setAttribute("aria-pressed", String(isActive));
      chip.hidden = n >= VALUES_SHOWN && !unfolded.has(name) && !isActive;
      return keyed(`${name}:${value}`, chip);
    });
    const folded = chips.filter((chip) => chip.hidden);
    const unfold = () => {
      unfolded.add(name);
      for (const chip of folded) chip.hidden = false;
      folded[0].focus();
      more.remove();
    };
    const more = button("chip", unfold, strings.get("showAll"));
    return element(
      "div",
      "facet",
      { role: "group", "aria-label": strings.label(field) },
      element("bdi", "facet-name", {}, strings.label(field)),
      ...chips,
      folded.length > 0 && more,
      isOrdered(field) && rangeInputs(field, active, controls),
    );
  });
}

/** @param {Field} field @param {string[]} active @param {Controls} _ */
function rangeInputs({ name, type }, active, { strings, choose }) {
  const ends = active.length === 1 && active[0].includes("..") ? active[0].split("..") : ["", ""];
  const inputs = ["from", "to"].map((key, n) => {
    const kind = { type: type === "date" ? "date" : "number", step: "any", value: ends[n] };
    const about = { placeholder: strings.get(key), "aria-label": strings.get(key) };
    return keyed(`${name} ${key}`, element("input", "", { ...kind, ...about }));
  });
  const apply = () => {
    const range = inputs.map((input) => input.value).join("..");
    if (range !== ends.join("..")) choose(name, range === ".." ? [] : [range]);
  };
  const made = element("span", "range", {}, inputs[0], "–", inputs[1]);
  // Not at each change: a date changes with each digit, and the inputs would be replaced.
  made.addEventListener("focusout", (event) => {
    const isLeaving = !made.contains(/** @type {Node} */ (event.relatedTarget));
    if (isLeaving) setTimeout(() => made.isConnected && apply());
  });
  made.onkeydown = (event) => void (event.key === "Enter" && apply());
  return made;
}

/** Menus for the order, the language and the year, where the index offers a choice.
 * @param {Field[]} fields @param {Controls} controls */
export function menus(fields, controls) {
  const { strings, choose } = controls;
  /** @param {string} name @param {string} label @param {string} any @param {string[][]} rows */
  const menu = (name, label, any, rows) => {
    const options = [["", strings.get(any)], ...rows].map(([value, text]) =>
      element("option", "", { value }, text),
    );
    const made = element("select", "menu", { "aria-label": strings.get(label) }, ...options);
    made.value = chosenOf(name, controls)[0] ?? "";
    made.onchange = () => choose(name, made.value ? [made.value] : []);
    return rows.length > 1 ? [keyed(name, made)] : [];
  };
  const orders = fields.flatMap((field) => {
    const [{ name }, label] = [field, strings.label(field)];
    if (!field.sortable || (name === "date" && !field.choices)) return [];
    const [high, low] =
      name === "date"
        ? [strings.get("newest"), strings.get("oldest")]
        : [`${label} ↓`, `${label} ↑`];
    return [
      [`-${name}`, high],
      [name, low],
    ];
  });
  /** @param {string} name */
  const choices = (name) => {
    const field = fields.find((one) => one.name === name && !one.facet);
    return field?.choices?.map((value) => [value, strings.value(field, value)]) ?? [];
  };
  return [
    ...menu("sort", "sort", "relevance", orders),
    ...menu(LANGUAGE_FIELD, "language", "allLanguages", choices(LANGUAGE_FIELD)),
    ...menu("date", "date", "anyDate", choices("date").reverse()),
  ];
}
