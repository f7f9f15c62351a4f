// The search box: typing, the keyboard, the address bar, and which answer is on show.

import { MOST_CHARACTERS } from "../engine/constants.js";
import { sum } from "../engine/helpers.js";
import { button, element } from "./elements.js";
import { facetRows, filterText } from "./facets.js";
import { resultItem, summary } from "./results.js";

/** @import {Result} from "../engine/results.js" */
/** @import {Answer, Searcher} from "../engine/searcher.js" */

const PAGE_SIZE = 10;
const QUICK_MS = 60; // an answer this fast came from memory, so the next need not wait for a pause
const PAUSE_MS = 150;
const HISTORY_MS = 1500; // after this long, further typing is a new entry in the history

/** @typedef {{param?: string | null, placeholder?: string}} BoxOptions */

/** One search box, with its results. */
export class Box {
  /** @param {HTMLElement} root @param {Searcher} searcher @param {BoxOptions} options */
  constructor(root, searcher, { param = "q", placeholder = "Search" }) {
    this.root = root;
    this.searcher = searcher;
    this.param = param;
    this.address = "";
    /** @type {string[]} */
    this.filters = [];
    /** @type {Set<string>} */
    this.unfolded = new Set();
    this.limit = PAGE_SIZE;
    this.current = new AbortController();
    this.timer = this.delay = 0;
    this.lastTyped = -Infinity;
    this.input = element("input", "input", {
      type: "search",
      name: param ?? "q",
      placeholder,
      "aria-label": placeholder,
      dir: "auto",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      enterkeyhint: "search",
    });
    const form = element("form", "form", { role: "search" }, this.input);
    this.status = element("p", "status", { role: "status" });
    this.facets = element("div", "facets");
    this.list = element(
      "ol",
      "results",
      document.getElementById("results") ? {} : { id: "results" },
    );
    this.footer = element("div", "footer");
    root.classList.add("homecrawl");
    root.replaceChildren(form, this.status, this.facets, this.list, this.footer);

    this.input.oninput = () => this.typed();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.lastTyped = -Infinity;
      if (matchMedia("(pointer: coarse)").matches) this.input.blur(); // puts the keyboard away
      this.run();
    };
    root.onkeydown = (event) => this.key(event);
    document.addEventListener("keydown", (event) => this.shortcut(event));
    addEventListener("popstate", () => param && this.address !== location.search && this.restore());
    this.followColours();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
      this.followColours(),
    );
    this.restore();
  }

  /** In someone's own page it is their colours that count, not the system's. */
  followColours() {
    // Mixing a colour with itself spells it in sRGB, whatever space the page wrote it in.
    this.root.style.caretColor = "color-mix(in srgb, currentColor, currentColor)";
    const parts = getComputedStyle(this.root).caretColor.match(/[\d.]+/g) ?? [];
    const brightness = sum(parts.slice(0, 3).map(Number));
    this.root.classList.toggle("homecrawl-dark", brightness > (brightness > 3 ? 384 : 1.5));
  }

  restore() {
    this.address = location.search;
    const params = new URLSearchParams(this.param ? location.search : "");
    this.input.value = params.get(this.param ?? "") ?? "";
    this.filters = params.getAll(`${this.param}f`);
    this.limit = history.state?.homecrawlLimit ?? PAGE_SIZE;
    this.lastTyped = -Infinity;
    this.run();
  }

  /** @param {boolean} isNewEntry */
  remember(isNewEntry) {
    if (!this.param) return;
    const url = new URL(location.href);
    url.searchParams.delete(this.param);
    url.searchParams.delete(`${this.param}f`);
    if (this.input.value)
      url.searchParams.set(this.param, this.input.value.slice(0, MOST_CHARACTERS));
    for (const filter of this.filters) url.searchParams.append(`${this.param}f`, filter);
    this.address = url.search;
    const state = { ...history.state, homecrawlLimit: this.limit };
    try {
      history[isNewEntry && url.href !== location.href ? "pushState" : "replaceState"](
        state,
        "",
        url,
      );
    } catch {
      // Safari refuses after a hundred changes in a few seconds. The search goes on.
    }
  }

  typed() {
    this.current.abort();
    this.limit = PAGE_SIZE;
    if (!this.input.value) this.filters = [];
    this.remember(performance.now() - this.lastTyped > HISTORY_MS);
    this.lastTyped = performance.now();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), this.input.value ? this.delay : 0);
  }

  /** @param {string} filter */
  async toggle(filter) {
    const others = this.filters.filter((other) => other !== filter);
    this.filters = others.length < this.filters.length ? others : [...others, filter];
    this.limit = PAGE_SIZE;
    this.remember(true);
    await this.run();
    [...this.facets.querySelectorAll("button")].find((b) => b.dataset.filter === filter)?.focus();
  }

  async more() {
    const shown = this.list.children.length;
    this.limit += PAGE_SIZE;
    this.remember(false);
    await this.run();
    this.list.children[shown]?.querySelector("a")?.focus();
  }

  /** Only the newest search may touch the page, however the answers arrive. */
  async run() {
    clearTimeout(this.timer);
    this.current.abort();
    const { signal } = (this.current = new AbortController());
    const [typed, began] = [this.input.value, performance.now()];
    const slow = setTimeout(() => signal.aborted || this.status.replaceChildren("Searching…"), 300);
    this.root.classList.add("homecrawl-busy");
    try {
      const index = await this.searcher.open();
      const prefix = this.filters.map((filter) => filterText(filter, index)).join("");
      const options = { limit: this.limit, signal };
      const found = typed.trim() ? await this.searcher.search(prefix + typed, options) : null;
      if (signal.aborted) return;
      if (found) this.show(found, typed, found.corrected?.slice(prefix.length) ?? "");
      else this.showOnly([`Search ${index.manifest.pages.toLocaleString("en")} pages.`], tips());
      this.delay = performance.now() - began < QUICK_MS ? 0 : PAUSE_MS;
    } catch (error) {
      if (signal.aborted) return;
      const cause = navigator.onLine ? /** @type {Error} */ (error).message : "you are offline";
      this.showOnly(
        [`The search did not load: ${cause}.`],
        button("more", () => this.run(), "Try again"),
      );
    } finally {
      clearTimeout(slow);
      if (!signal.aborted) this.root.classList.remove("homecrawl-busy");
    }
  }

  /** @param {(Node | string)[]} status @param {Node} footer */
  showOnly(status, footer) {
    this.status.replaceChildren(...status);
    this.facets.replaceChildren();
    this.list.replaceChildren();
    this.footer.replaceChildren(footer);
  }

  /** @param {Answer} found @param {string} typed @param {string} fixed */
  show(found, typed, fixed) {
    const fetchVariants = async (/** @type {Result} */ { url }) => {
      const again = await this.searcher.search(found.query, { limit: this.limit, variants: url });
      return again.results.flatMap((result) => result.variants);
    };
    this.status.replaceChildren(...summary(found, typed, fixed));
    this.facets.replaceChildren(
      ...facetRows(found, this.filters, this.unfolded, (f) => this.toggle(f)),
    );
    this.list.replaceChildren(...found.results.map((result) => resultItem(result, fetchVariants)));
    const shown = found.results.length;
    const advice = `Check the spelling, or try other words${this.filters.length ? " or fewer filters" : ""}.`;
    this.footer.replaceChildren(
      shown ? "" : element("p", "", {}, advice),
      found.total > shown ? button("more", () => this.more(), "More results") : "",
    );
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    if (event.isComposing || event.keyCode === 229) {
      if (event.key === "Enter") event.preventDefault();
      return;
    }
    const stops = [
      this.input,
      ...this.list.querySelectorAll("a"),
      ...this.footer.querySelectorAll("button"),
    ];
    const place = stops.indexOf(/** @type {HTMLInputElement} */ (event.target));
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      stops[Math.max(place, 0) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    } else if (event.key === "Escape" && place === 0) {
      this.input.value = "";
      this.lastTyped = -Infinity;
      this.typed();
    } else if (event.key === "Escape") {
      this.input.focus();
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {KeyboardEvent} event */
  shortcut(event) {
    const target = /** @type {HTMLElement} */ (event.composedPath()[0]);
    const isTyping = target.isContentEditable || /^(?:INPUT|TEXTAREA|SELECT)$/.test(target.tagName);
    if (
      event.key === "/" &&
      !isTyping &&
      !event.ctrlKey &&
      !event.metaKey &&
      this.root.isConnected
    ) {
      event.preventDefault();
      this.input.focus();
      this.input.select();
    }
  }
}

function tips() {
  const rows = [
    ['"exact phrase"', "these words, in this order"],
    ["-word", "without this word"],
    ["site:example.com", "on one site only"],
    ["sort:-date", "the newest first"],
  ];
  const cells = rows.flatMap(([example, meaning]) => [
    element("dt", "", {}, element("code", "", {}, example)),
    element("dd", "", {}, meaning),
  ]);
  return element("dl", "tips", {}, ...cells);
}
