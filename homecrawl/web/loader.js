// homecrawl.js: `window.homecrawl`, and the button of each search dialog. Everything else is in
// homecrawl-ui.js, which is fetched when it is first needed. See docs/embedding.md.

/** @import {Options} from "./interface/box.js" */
/** @import {Interface} from "./ui.js" */

const HOME = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);
/** Filled in by search_page.py. `labels` has the word for "search" in each language of the site.
 * @type {{version: string, language: string, labels: Record<string, string>}} */
const SITE = JSON.parse("{{site}}");
const LONGEST_WAIT_MS = 10_000;
const BUTTON_STYLE = `:host{display:inline-block;vertical-align:middle}
button{all:unset;box-sizing:border-box;display:flex;align-items:center;gap:8px;width:100%;height:34px;
padding:0 10px;border:1px solid;border-color:color-mix(in srgb,currentColor 45%,transparent);
border-radius:var(--homecrawl-radius,8px);font-size:14px;font-weight:400;line-height:1;
letter-spacing:0;white-space:nowrap;cursor:pointer}
button:hover{border-color:currentColor}button:focus-visible{outline:2px solid;outline-offset:1px}
[aria-busy]{cursor:progress;opacity:.6}
i{flex:none;position:relative;width:9px;height:9px;margin:-2px 3px 0 0;border:2px solid;border-radius:50%}
i:after{content:"";position:absolute;left:7px;top:9px;width:6px;border-top:2px solid;rotate:45deg}
kbd:after{content:attr(data-keys)}kbd{margin-inline-start:auto;padding-inline-start:14px;font:inherit;font-size:12px}
@media(max-width:600px),(hover:none){kbd{display:none}}@media(max-width:600px){span{display:none}}`;

/** @type {Map<string, Promise<any>>} */
const scripts = new Map();
let failures = 0;

/** Each of our scripts hands over its content in an event, which also works from disk.
 * @param {string} name */
function tryToLoad(name) {
  const loading =
    scripts.get(name) ??
    new Promise((resolve, reject) => {
      const script = document.createElement("script");
      const fail = () => reject(new Error(`${script.src} could not be loaded`));
      script.addEventListener("data", (event) => resolve(/** @type {any} */ (event).detail));
      script.charset = "utf-8";
      script.onload = script.onerror = fail;
      setTimeout(fail, LONGEST_WAIT_MS);
      // After a failure the address changes, in case the browser has cached a bad copy.
      script.src = `${HOME}homecrawl-${name}.js?v=${SITE.version}${failures ? `-${failures}` : ""}`;
      document.head.append(script);
    }).catch((error) => {
      scripts.delete(name);
      failures++;
      throw error;
    });
  scripts.set(name, loading);
  return loading;
}

/** @param {string} name */
const load = (name) => tryToLoad(name).catch(() => tryToLoad(name));

/** The page's language, or else the visitor's: the tag for searching and formatting, and the name
 * of the strings that suit it best. @param {HTMLElement} root @param {Options} options */
function languagesFor(root, options) {
  const isOurPage = root.hasAttribute("data-page");
  const stated = options.lang || (!isOurPage && root.closest("[lang]")?.getAttribute("lang"));
  const wanted = [stated || "", ...navigator.languages].filter(Boolean);
  for (const tag of wanted.map((tag) => tag.replaceAll("_", "-"))) {
    const exact = tag.toLowerCase().replace(/^zh-(tw|hk|mo|hant).*/, "zh-hant");
    const name = [exact, exact.split("-")[0]].find((name) => Object.hasOwn(SITE.labels, name));
    if (name) return { preferred: wanted[0], locale: tag, name };
  }
  return { preferred: wanted[0] ?? "", locale: SITE.language, name: SITE.language };
}

/** @param {HTMLElement} root @param {Options} options */
async function prepare(root, options) {
  const { preferred, locale, name } = languagesFor(root, options);
  /** @type {[Interface, Record<string, any>]} */
  const [ui, texts] = await Promise.all([load("ui"), load(name)]);
  return { ui, language: { preferred, locale, texts } };
}

/** @param {HTMLElement} root @param {Options} options */
async function mount(root, options = {}) {
  options = { ...root.dataset, ...options };
  const { ui, language } = await prepare(root, options);
  ui.mountBox(root, options, language);
}

/** What a shortcut opens: the dialog that was mounted last. @type {(() => void) | undefined} */
let openDialog;
/** Letters typed while the dialog loads. @type {string | undefined} */
let typedAhead;

/** @param {HTMLElement} root @param {Options} options */
function mountDialog(root, options = {}) {
  options = { ...root.dataset, ...options };
  const label = options.placeholder ?? SITE.labels[languagesFor(root, options).name];
  const [button, icon, text, keys] = ["button", "i", "span", "kbd"].map((tag) =>
    document.createElement(tag),
  );
  text.textContent = label;
  keys.dataset.keys = /Mac|iP/.test(navigator.platform) ? "⌘K" : "Ctrl K";
  keys.setAttribute("aria-hidden", "true");
  button.append(icon, text, keys);
  const about = { "aria-label": label, "aria-haspopup": "dialog", part: "button" };
  for (const [name, value] of Object.entries(about)) button.setAttribute(name, value);
  button.onclick = openDialog = async () => {
    if (typedAhead !== undefined) return;
    typedAhead = "";
    button.setAttribute("aria-busy", "true");
    try {
      const { ui, language } = await prepare(root, options);
      await ui.openDialog(root, options, language, () => typedAhead ?? "");
    } finally {
      typedAhead = undefined;
      button.removeAttribute("aria-busy");
    }
  };
  // A constructed sheet, since a strict content policy forbids <style>.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(BUTTON_STYLE);
  const shadow = root.shadowRoot ?? root.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = [sheet];
  shadow.replaceChildren(button);
}

/** Ahead of the page's own listeners, since themes bind `/` too. @param {KeyboardEvent} event */
function shortcut(event) {
  const target = /** @type {HTMLElement} */ (event.composedPath()[0]);
  const isTyping = target.isContentEditable || /^(?:INPUT|TEXTAREA|SELECT)$/.test(target.tagName);
  const isCommand = event.ctrlKey || event.metaKey;
  const isK = event.key?.toLowerCase() === "k" || (event.code === "KeyK" && event.key > "~");
  if (!openDialog) return;
  if (isCommand ? isK && !event.shiftKey && !event.altKey : event.key === "/" && !isTyping) {
    openDialog();
  } else if (typedAhead !== undefined && !isCommand && !isTyping && event.key.length === 1) {
    typedAhead += event.key;
  } else {
    return;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

function mountAll() {
  const all = (/** @type {string} */ selector) =>
    /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector));
  for (const root of all("[data-homecrawl-dialog]")) mountDialog(root);
  for (const root of all("[data-homecrawl]")) mount(root);
}

/** @param {string} query @param {object} [options] */
const search = async (query, options) => (await load("ui")).search(query, options);

Object.assign(window, { homecrawl: { search, mount, mountDialog, open: () => openDialog?.() } });
addEventListener("keydown", shortcut, true);
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", mountAll);
else mountAll();
