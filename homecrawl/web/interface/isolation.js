// Keeps a box apart from the page around it, and in step with that page's theme.

import { sum } from "../engine/helpers.js";
import { element } from "./elements.js";

const STYLE_WAIT_MS = 3000;

/** Puts the content in a shadow root with our styles, and resolves once they have loaded.
 * @param {HTMLElement} host @param {HTMLElement} content @param {string} stylesheet */
export async function isolate(host, content, stylesheet) {
  const shadow = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const link = element("link", "", { rel: "stylesheet", href: stylesheet });
  // Seen from outside, the focus is not in an input, so the page would act on its own shortcuts.
  for (const type of ["keydown", "keypress", "keyup"]) {
    content.addEventListener(type, (event) => event.stopPropagation());
  }
  shadow.replaceChildren(link);
  await new Promise((resolve) => {
    link.onload = link.onerror = resolve;
    setTimeout(resolve, STYLE_WAIT_MS);
  });
  shadow.append(content);
}

/** Whether the text of the page is light there. @param {Element} place */
function isDark(place) {
  const { color } = getComputedStyle(place);
  const parts = (color.match(/[\d.]+/g) ?? []).slice(0, 3).map(Number);
  if (color.startsWith("rgb")) return sum(parts) > 384;
  if (color.startsWith("color")) return sum(parts) > 1.5;
  return parts[0] > (color.startsWith("ok") ? 0.6 : 54); // the lightness comes first
}

/** Gives the box dark colours whenever the page has them.
 * @param {HTMLElement} box @param {() => Element} place whose text colour decides */
export function followTheme(box, place) {
  const update = () => box.classList.toggle("homecrawl-dark", isDark(place()));
  const observer = new MutationObserver(update);
  for (let node = /** @type {Element | null} */ (place()); node; node = node.parentElement) {
    observer.observe(node, { attributes: true });
  }
  observer.observe(document.head, { attributes: true, childList: true, subtree: true });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update);
  // A theme's colours may fade in, or come from a stylesheet that is still loading.
  for (const type of ["transitionend", "load", "focusin"]) {
    document.addEventListener(type, update, true);
  }
  update();
}

/** Results that lie over the page follow its main text, and not that of a coloured header. */
export const mainText = () => document.querySelector("main, [role=main]") ?? document.body;
