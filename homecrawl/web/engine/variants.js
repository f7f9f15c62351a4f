// Groups of variants, which show as one result. The twin of search/variants.py.

import { accumulate, appendTo } from "./helpers.js";

/** @import {Table} from "./site_format.js" */

/** Which group each page is in. A page without variants is a group by itself. */
export class Variants {
  /** @param {Table | null} table */
  constructor(table) {
    this.columns = table?.columns ?? {};
    this.languages = table?.header.languages ?? [];
    this.places = new Map(accumulate(this.columns.gap ?? []).map((page, n) => [page, n]));
    /** @type {Map<number, number[]>} */
    this.members = new Map();
    for (const page of this.places.keys()) appendTo(this.members, this.group(page), page);
    this.exist = this.places.size > 0;
    this.surplus = this.places.size - this.members.size;
  }

  /** Below zero for a page without variants. @param {number} page */
  group(page) {
    const place = this.places.get(page);
    return place === undefined ? -1 - page : this.columns.group[place];
  }

  /** @param {number[]} pages */
  countGroups(pages) {
    return this.exist ? new Set(pages.map((page) => this.group(page))).size : pages.length;
  }

  /** @param {number} page */
  others(page) {
    return (this.members.get(this.group(page)) ?? []).filter((member) => member !== page);
  }

  /** @param {number} page @param {string[]} wanted languages */
  preference(page, wanted) {
    const place = this.places.get(page) ?? 0;
    const tag = this.languages[this.columns.language[place]];
    const fits = wanted.flatMap((other) => [tag === other, primary(tag) === primary(other)]);
    return [[...fits, true].indexOf(true), this.columns.preference[place]];
  }

  /** Null if the page has no variants or no language. @param {number} page @param {string[]} wanted */
  isForeign(page, wanted) {
    const place = this.places.get(page);
    const tag = place === undefined ? "" : this.languages[this.columns.language[place]];
    return tag ? wanted.every((other) => primary(tag) !== primary(other)) : null;
  }
}

/** @param {string} tag */
const primary = (tag) => tag.split("-")[0];
