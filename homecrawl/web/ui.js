// homecrawl-ui.js: the engine and the interface. loader.js fetches it, and gets what is below.

import { Searcher } from "./engine/searcher.js";
import { openDialog } from "./interface/dialog.js";
import { mountBox } from "./interface/embedding.js";
import { Strings } from "./interface/strings.js";

/** @import {Options} from "./interface/box.js" */
/** @import {Language} from "./interface/strings.js" */

const script = /** @type {HTMLScriptElement} */ (document.currentScript);
const home = new URL(".", script.src);
const searcher = new Searcher(home);
const stylesheet = `${home}homecrawl.css${new URL(script.src).search}`;

/** @param {HTMLElement} root @param {Options} options @param {Language} language */
const setting = (root, options, language) => ({
  root,
  options,
  searcher,
  stylesheet,
  strings: new Strings(language),
});

/** What a box is given. @typedef {ReturnType<typeof setting>} Setting */

const detail = {
  search: searcher.searchLatest.bind(searcher),
  /** @param {Parameters<typeof setting>} given */
  mountBox: (...given) => mountBox(setting(...given)),
  /** @param {HTMLElement} root @param {Options} options @param {Language} language
   * @param {() => string} typedAhead */
  openDialog: (root, options, language, typedAhead) =>
    openDialog(setting(root, options, language), typedAhead),
};

/** @typedef {typeof detail} Interface */

script.dispatchEvent(new CustomEvent("data", { detail }));
