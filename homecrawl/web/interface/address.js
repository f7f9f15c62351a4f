// Keeps a box's search in the address and the history, so that links and the Back button work.

import { MOST_CHARACTERS } from "../engine/constants.js";

/** @typedef {{text: string, chosen: string[], limit: number}} State */

const SCROLL_PAUSE_MS = 400;

export class Address {
  /** @param {string} param @param {boolean} setsTitle @param {() => void} onTravel */
  constructor(param, setsTitle, onTravel) {
    this.param = param;
    this.title = setsTitle ? document.title : "";
    this.search = location.search;
    this.isEditing = false; // while it is, typing changes the entry and adds none
    addEventListener("popstate", () => this.search !== location.search && onTravel());
    let timer = 0;
    addEventListener("scroll", () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.keepPlace(), SCROLL_PAUSE_MS);
    });
  }

  /** @returns {{text: string, chosen: string[], limit?: number, scroll?: number}} */
  read() {
    const params = new URLSearchParams((this.search = location.search));
    const text = params.get(this.param) ?? "";
    this.isEditing = false;
    this.entitle(text);
    return { text, chosen: params.getAll(`${this.param}f`), ...history.state?.homecrawl };
  }

  /** @param {State} state @param {"typed" | "chosen" | "paged"} how */
  write({ text, chosen, limit }, how) {
    const url = new URL(location.href);
    url.searchParams.delete(this.param);
    url.searchParams.delete(`${this.param}f`);
    if (text) url.searchParams.set(this.param, text.slice(0, MOST_CHARACTERS));
    for (const choice of chosen) url.searchParams.append(`${this.param}f`, choice);
    const isNew = how === "chosen" || (how === "typed" && !this.isEditing);
    this.isEditing = how === "typed";
    this.search = url.search;
    this.save(isNew && url.href !== location.href, { limit }, url);
    this.entitle(text);
  }

  /** The results arrive too late for the browser to restore the scroll position by itself. */
  keepPlace() {
    if (new URLSearchParams(location.search).has(this.param) || history.state?.homecrawl) {
      this.save(false, { ...history.state?.homecrawl, scroll: scrollY }, location.href);
    }
  }

  /** @param {boolean} isNew @param {object} homecrawl @param {URL | string} url */
  save(isNew, homecrawl, url) {
    try {
      history[isNew ? "pushState" : "replaceState"]({ ...history.state, homecrawl }, "", url);
    } catch {
      // Safari refuses after a hundred changes in a few seconds. The search goes on.
    }
  }

  /** @param {string} text */
  entitle(text) {
    if (this.title) document.title = text.trim() ? `${text.trim()} – ${this.title}` : this.title;
  }
}
