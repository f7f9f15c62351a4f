// The search box: typing, the keyboard, and which answer is on show.

import { SiteError } from "../engine/files.js";
import { Address } from "./address.js";
import { button, element, keyed } from "./elements.js";
import { Events } from "./events.js";
import { facetRows, filterText, menus, offeredValues } from "./facets.js";
import { resultItem, summary } from "./results.js";

/** @import {Index} from "../engine/index.js" */
/** @import {Result} from "../engine/results.js" */
/** @import {Answer} from "../engine/searcher.js" */
/** @import {Setting} from "../ui.js" */
/** They are also the element's `data-` attributes.
 * @typedef {{param?: string | null, placeholder?: string, filter?: string, lang?: string,
 *   results?: string}} Options */

const PAGE_SIZE = 10;
const QUICK_MS = 60; // an answer this fast came from memory, so the next need not wait for a pause
const PAUSE_MS = 150;
const SLOW_MS = 300;
const EVERY_PAGE = "-site:none.invalid "; // for the counts of the facets while the box is empty

/** One search box, with its results. */
export class Box {
  /** A compact box has results only: no facets, menus or tips.
   * @param {Setting} setting @param {{param?: string | null, isCompact?: boolean,
   *   isPage?: boolean}} kind */
  constructor({ root, options, searcher, strings }, { param, isCompact = false, isPage = false }) {
    this.searcher = searcher;
    this.strings = strings;
    this.isCompact = isCompact;
    this.fixed = options.filter ? `${options.filter} ` : "";
    this.address = param ? new Address(param, isPage, () => this.restore()) : undefined;
    this.events = new Events(root);
    /** @type {string[]} */
    this.chosen = [];
    /** @type {Set<string>} */
    this.unfolded = new Set();
    this.limit = PAGE_SIZE;
    this.current = new AbortController();
    this.timer = this.delay = 0;
    this.isPending = this.hasSearched = false;
    /** What to do with the first result, once the pending search has one.
     * @type {"focus" | "click" | undefined} */
    this.next = undefined;
    this.onOpen = () => {};

    const placeholder = options.placeholder ?? strings.get("search");
    this.input = element("input", "input", {
      type: "search",
      placeholder,
      "aria-label": placeholder,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      enterkeyhint: "search",
    });
    this.form = element("form", "form", { role: "search", "aria-label": placeholder }, this.input);
    this.status = element("p", "status", { role: "status" });
    this.menus = element("div", "menus");
    this.offers = element("div", "offers");
    this.facets = element("div", "facets");
    this.list = element("ol", "results", { id: "results" });
    this.footer = element("div", "footer");
    const bar = element("div", "bar", {}, this.status, this.menus);
    this.panel = element("div", "panel", {}, bar, this.offers, this.facets, this.list, this.footer);
    const language = { lang: strings.locale, dir: strings.direction };
    this.element = element("div", "box", language, this.form, this.panel);

    this.input.oninput = () => this.typed();
    this.form.onsubmit = (event) => {
      event.preventDefault();
      this.submitted();
    };
    this.element.onkeydown = (event) => this.key(event);
    this.list.onclick = this.list.onauxclick = (event) => this.clicked(event);
  }

  /** Shows the search that the address holds. */
  async restore() {
    const { text = "", chosen = [], limit = PAGE_SIZE, scroll = 0 } = this.address?.read() ?? {};
    this.input.value = text;
    [this.chosen, this.limit] = [chosen, limit];
    await this.run();
    if (scroll) scrollTo({ top: scroll, behavior: "instant" });
  }

  /** @param {"typed" | "chosen" | "paged"} how */
  remember(how) {
    this.limit = how === "paged" ? this.limit + PAGE_SIZE : PAGE_SIZE;
    this.address?.write({ text: this.input.value, chosen: this.chosen, limit: this.limit }, how);
  }

  typed() {
    this.current.abort();
    this.events.cancel();
    this.isPending = true;
    this.next = undefined;
    this.input.dir = this.input.value ? "auto" : "";
    this.remember("typed");
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.run(), this.input.value ? this.delay : 0);
  }

  /** @param {string} text */
  searchFor(text) {
    this.input.value = text;
    this.input.focus();
    this.typed();
  }

  /** Enter opens the first result of a compact box, except where a keyboard hides the results. */
  async submitted() {
    const isTouch = matchMedia("(pointer: coarse)").matches;
    if (this.address) this.address.isEditing = false;
    if (isTouch) this.input.blur();
    this.next = this.isCompact && !isTouch ? "click" : undefined;
    await this.run();
    this.events.flush();
  }

  /** @param {string} name @param {string[]} values */
  choose(name, values) {
    const others = name ? this.chosen.filter((choice) => !choice.startsWith(`${name}:`)) : [];
    this.chosen = [...others, ...values.map((value) => `${name}:${value}`)];
    this.remember("chosen");
    this.run();
  }

  async more() {
    const shown = this.list.children.length;
    this.remember("paged");
    await this.run();
    this.list.children[shown]?.querySelector("a")?.focus();
  }

  /** @param {MouseEvent} event */
  clicked(event) {
    const link = /** @type {Element} */ (event.target).closest("a");
    if (!link || event.button > 1) return;
    const rank = [...this.list.children].findIndex((item) => item.contains(link)) + 1;
    this.events.opened(this.input.value, link.href, rank);
    if (this.address) this.address.isEditing = false;
    this.address?.keepPlace();
    if (!(event.button || event.ctrlKey || event.metaKey || event.shiftKey)) this.onOpen();
  }

  /** Only the newest search may touch the page, however the answers arrive. */
  async run() {
    clearTimeout(this.timer);
    this.current.abort();
    const { signal } = (this.current = new AbortController());
    const began = performance.now();
    const say = () => signal.aborted || this.status.replaceChildren(this.strings.get("searching"));
    const slow = setTimeout(say, SLOW_MS);
    this.isPending = true;
    try {
      await this.search(this.input.value, signal);
      this.delay = performance.now() - began < QUICK_MS ? 0 : PAUSE_MS;
      // The owner may have published since. Asking afterwards keeps typing quick.
      this.searcher.refreshSoon(signal).then((isNew) => {
        if (isNew && !signal.aborted) this.run();
      });
    } catch (error) {
      if (!signal.aborted) this.showFailure(error);
    }
    clearTimeout(slow);
    if (signal.aborted) return;
    const action = this.next;
    [this.isPending, this.next] = [false, undefined];
    if (action) this.list.querySelector("a")?.[action]();
  }

  /** @param {string} typed @param {AbortSignal} signal */
  async search(typed, signal) {
    const before = await this.searcher.open();
    const filters = this.chosen.map((choice) => filterText(choice, before)).join("");
    const isEmpty = !typed.trim() && !filters;
    const prefix = this.fixed + filters + (isEmpty ? EVERY_PAGE : "");
    const options = {
      limit: isEmpty ? 1 : this.limit,
      language: this.strings.preferred,
      facetValues: offeredValues,
      signal,
    };
    const ask = this.hasSearched ? this.searcher.search : this.searcher.searchLatest;
    const isNeeded = !isEmpty || (!this.isCompact && before.facetNames.length > 0);
    const found = isNeeded ? await ask.call(this.searcher, prefix + typed, options) : undefined;
    const index = await this.searcher.open();
    signal.throwIfAborted();
    this.hasSearched ||= isNeeded;
    this.keepingFocus(() => {
      this.clear();
      if (found && !this.isCompact) this.showControls(found, index);
      if (found && !isEmpty) this.showResults(found, index, typed, prefix);
      else if (!this.isCompact) this.footer.append(this.tips(index));
    });
  }

  /** @param {() => void} redraw */
  keepingFocus(redraw) {
    const root = /** @type {Document | ShadowRoot} */ (this.element.getRootNode());
    const focused = /** @type {HTMLElement | null} */ (root.activeElement);
    const [wasInPanel, wasInList] = [this.panel.contains(focused), this.list.contains(focused)];
    redraw();
    if (!wasInPanel) return;
    const all = /** @type {NodeListOf<HTMLElement>} */ (this.panel.querySelectorAll("[data-key]"));
    const same = [...all].find((other) => other.dataset.key === focused?.dataset.key);
    const first = wasInList ? this.list.querySelector("a") : null;
    (same ?? first ?? this.input).focus({ preventScroll: true });
  }

  clear() {
    for (const part of [
      this.status,
      this.menus,
      this.offers,
      this.facets,
      this.list,
      this.footer,
    ]) {
      part.replaceChildren();
    }
  }

  /** @param {Answer} found @param {Index} index */
  showControls(found, index) {
    const { strings, chosen, unfolded } = this;
    const controls = { index, strings, chosen, unfolded, choose: this.choose.bind(this) };
    const fields = index.manifest.fields.filter(({ name }) => !this.fixed.includes(`${name}:`));
    this.menus.append(...menus(fields, controls));
    this.facets.append(...facetRows(found, fields, controls));
    if (chosen.length) {
      this.facets.append(button("others", () => this.choose("", []), strings.get("clear")));
    }
  }

  /** @param {Answer} found
   * @param {Index} index @param {string} typed @param {string} prefix */
  showResults(found, index, typed, prefix) {
    const { strings, searcher } = this;
    const fetchVariants = async (/** @type {Result} */ { url }) => {
      const options = { limit: this.limit, language: strings.preferred, variants: url };
      return (await searcher.search(found.query, options)).results.flatMap((one) => one.variants);
    };
    const asTyped = (/** @type {string | null | undefined} */ query) =>
      query?.slice(prefix.length) ?? "";
    this.status.append(...summary(found, typed, asTyped(found.corrected), strings));
    const offers = { exact: asTyped(found.exact_query), suggestion: asTyped(found.suggestion) };
    for (const [key, query] of Object.entries(offers).filter(([, query]) => query)) {
      const label = strings.withQuery(key, key === "exact" ? typed : query);
      this.offers.append(button("others", () => this.searchFor(query), ...label));
    }
    const context = { index, strings, fetchVariants };
    this.list.append(...found.results.map((result) => resultItem(result, context)));
    if (!found.total) this.footer.append(element("p", "", {}, strings.get("advice")));
    if (found.total > found.results.length) {
      this.footer.append(
        keyed(
          "more",
          button("more", () => this.more(), strings.get("more")),
        ),
      );
    }
    this.events.searched(typed, this.chosen, found.total);
  }

  /** @param {unknown} error */
  showFailure(error) {
    console.error(error);
    const { strings } = this;
    this.keepingFocus(() => {
      this.clear();
      this.status.append(strings.get(navigator.onLine ? "failed" : "offline"));
      if (error instanceof SiteError) {
        this.status.append(" ", element("bdi", "", { lang: "en" }, error.message));
      }
      this.footer.append(
        keyed(
          "retry",
          button("more", () => this.run(), strings.get("retry")),
        ),
      );
    });
  }

  /** @param {Index} index */
  tips(index) {
    const rows = [
      ['"…"', "tipPhrase"],
      ["-…", "tipWithout"],
      ...(index.hasSeveralHosts ? [["site:…", "tipSite"]] : []),
    ];
    const cells = rows.flatMap(([example, key]) => [
      element("dt", "", {}, element("code", "", { dir: "ltr" }, example)),
      element("dd", "", {}, this.strings.get(key)),
    ]);
    return element("dl", "tips", {}, ...cells);
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.isComposing || event.keyCode === 229) {
      if (event.key === "Enter") event.preventDefault();
      return;
    }
    const stops = [
      this.input,
      ...this.list.querySelectorAll("a"),
      ...this.footer.querySelectorAll("button"),
    ];
    const place = stops.indexOf(/** @type {HTMLInputElement} */ (target));
    const usesArrows = place < 0 && target.matches("select, input");
    if (event.key === "ArrowDown" && place === 0 && this.isPending) {
      this.next = "focus";
    } else if ((event.key === "ArrowDown" || event.key === "ArrowUp") && !usesArrows) {
      stops[Math.max(place, 0) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    } else if (event.key === "Escape" && !this.isCompact) {
      if (place === 0) this.searchFor("");
      this.input.focus();
    } else {
      return;
    }
    event.preventDefault();
  }
}
