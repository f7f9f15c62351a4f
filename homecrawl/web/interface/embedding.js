// A box in an element: on the search page, within someone's page, or in its header.

import { Box } from "./box.js";
import { followTheme, isolate, mainText } from "./isolation.js";

/** @import {Setting} from "../ui.js" */

const BARS = "nav, aside, [role=banner], [role=navigation], [class*=navbar], [class*=sidebar]";
const TALLEST_BAR = 120;
const PANEL_WIDTH = 560;
const MARGIN = 8;

/** @param {Setting} setting */
export async function mountBox(setting) {
  const { root, options, strings, stylesheet } = setting;
  const isPage = root.hasAttribute("data-page");
  const isCompact = options.results ? options.results === "overlay" : !isPage && isInABar(root);
  const usual = isCompact ? null : document.querySelector("[name=q]") ? "homecrawl" : "q";
  const param = options.param === undefined ? usual : options.param;
  const heading = isPage && document.querySelector("[data-stock-title]");
  if (heading) document.title = heading.textContent = strings.get("search");
  const box = new Box(setting, { param, isCompact, isPage });
  const restoring = isCompact && !param ? null : box.restore();
  if (isPage) {
    Object.assign(document.documentElement, { lang: strings.locale, dir: strings.direction });
    root.replaceChildren(box.element);
  } else {
    await isolate(root, box.element, stylesheet);
  }
  followTheme(box.element, isCompact ? mainText : () => root);
  if (isCompact) layOver(box, root);
  if (root.hasAttribute("data-autofocus") && !box.input.value) box.input.focus();
  document.addEventListener("keydown", (event) => shortcut(event, box), true);
  await restoring;
}

/** Whether results below the element would push a header or a sidebar apart.
 * @param {HTMLElement} root */
function isInABar(root) {
  const content = root.closest("main, article, [role=main]");
  for (let node = root.parentElement; node && node !== document.body; node = node.parentElement) {
    if (node === content) break;
    const { position, display, flexDirection } = getComputedStyle(node);
    const isRow = display.endsWith("flex") && flexDirection === "row" && node.children.length > 1;
    const isNamed = node.matches(`${BARS}, header, [class*=header], [id*=header]`);
    const isLow = node.offsetHeight <= TALLEST_BAR;
    if (isNamed || (isLow && (isRow || ["fixed", "sticky"].includes(position)))) return true;
  }
  return false;
}

/** Shows the results in the browser's top layer, where nothing covers or clips them.
 * @param {Box} box @param {HTMLElement} root */
function layOver(box, root) {
  const { panel, input } = box;
  box.element.classList.add("homecrawl-overlay");
  panel.setAttribute("popover", "manual");
  const place = () => {
    const { left, right, bottom } = input.getBoundingClientRect();
    const room = document.documentElement.clientWidth - 2 * MARGIN;
    const width = Math.min(Math.max(PANEL_WIDTH, right - left), room);
    const start = box.strings.direction === "rtl" ? right - width : left;
    Object.assign(panel.style, {
      left: `${Math.max(MARGIN, Math.min(start, room + MARGIN - width))}px`,
      top: `${bottom + MARGIN}px`,
      width: `${width}px`,
      maxHeight: `${innerHeight - bottom - 2 * MARGIN}px`,
    });
  };
  const show = (/** @type {boolean} */ isOpen) => {
    panel.hidden = !isOpen;
    panel.togglePopover?.(isOpen);
    if (isOpen) place();
  };
  const closeFromOutside = (/** @type {Event} */ event) =>
    event.composedPath().includes(root) || show(false);
  for (const type of ["input", "focus", "click"]) {
    input.addEventListener(type, () => show(input.value.trim() !== ""));
  }
  for (const type of ["pointerdown", "focusin"]) document.addEventListener(type, closeFromOutside);
  for (const type of ["scroll", "resize"])
    addEventListener(type, () => panel.hidden || place(), true);
  box.element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    if (event.target === input) box.searchFor("");
    input.focus();
    show(input.value !== "");
  });
  box.onOpen = () => show(false);
  show(input.value !== "");
}

/** @param {KeyboardEvent} event @param {Box} box */
function shortcut(event, { input }) {
  const target = /** @type {HTMLElement} */ (event.composedPath()[0]);
  const isTyping = target.isContentEditable || /^(?:INPUT|TEXTAREA|SELECT)$/.test(target.tagName);
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey && input.isConnected) {
    event.preventDefault();
    event.stopImmediatePropagation();
    input.focus();
    input.select();
  }
}
