// Making elements and writing numbers. Strings only ever become text nodes.

/**
 * @param {string} tag with classes after dots, as in "p.muted"
 * @param {...(Node | string)} children
 */
export function make(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

/** @param {string} text @param {() => void} onClick */
export function button(text, onClick, tag = "button") {
  const element = make(tag, text);
  element.setAttribute("type", "button");
  element.addEventListener("click", onClick);
  return element;
}

/** An element that index.html has. @param {string} selector @returns {any} */
export const find = (selector) => document.querySelector(selector);

/** Unchanged text is left alone, so that a screen reader does not repeat it.
 * @param {HTMLElement} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {number} share from 0 to 1 @param {string} label */
export function bar(share, label) {
  const filled = make("span");
  filled.style.width = `${100 * share}%`;
  return make("span.share", make("span.bar", filled), make("span", label));
}

/** @param {number} number */
export const count = (number) => number.toLocaleString("en");

/** @param {number} number @param {string} noun */
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${(bytes / 1e6).toFixed(1)} MB` : `${Math.ceil(bytes / 1e3)} KB`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  if (seconds < 90 * 60) return `${Math.round(seconds / 60)} min`;
  const hours = seconds / 3600;
  return hours < 48 ? `${hours.toFixed(1)} h` : `${Math.round(hours / 24)} days`;
}
