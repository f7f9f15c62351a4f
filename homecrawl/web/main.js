// `window.homecrawl`, and a search box in each element that asks for one. See docs/embedding.md.

import { Searcher } from "./engine/searcher.js";
import { Box } from "./interface/box.js";
import { element } from "./interface/elements.js";

/** @import {BoxOptions} from "./interface/box.js" */

const HOME = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);
const searcher = new Searcher(HOME);

/** @param {HTMLElement} root @param {BoxOptions} options */
function mount(root, options = {}) {
  const href = new URL("homecrawl.css", HOME).href;
  if (![...document.querySelectorAll("link")].some((link) => link.href === href)) {
    document.head.append(element("link", "", { rel: "stylesheet", href }));
  }
  const box = new Box(root, searcher, options);
  if (root.hasAttribute("data-autofocus") && !box.input.value) box.input.focus();
}

function mountAll() {
  for (const root of document.querySelectorAll("[data-homecrawl]")) {
    mount(/** @type {HTMLElement} */ (root));
  }
}

Object.assign(window, { homecrawl: { search: searcher.search.bind(searcher), mount } });
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mountAll);
else mountAll();
