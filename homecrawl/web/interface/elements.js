// Builds DOM. Crawled text only ever goes in as text nodes.

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} name the class, after "homecrawl-"
 * @param {Record<string, string>} attributes @param {(Node | string | false)[]} children */
export function element(tag, name, attributes = {}, ...children) {
  const made = document.createElement(tag);
  if (name) made.className = `homecrawl-${name}`;
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children.filter((child) => child !== false));
  return made;
}

/** @param {string} name @param {() => void} action @param {(Node | string)[]} children */
export function button(name, action, ...children) {
  const made = element("button", name, { type: "button" }, ...children);
  made.onclick = action;
  return made;
}

/** A link to a crawled address, which leads nowhere unless that is on the web.
 * @param {string} name @param {string} url @param {string} text */
export const link = (name, url, text) =>
  element("a", name, /^https?:\/\//i.test(url) ? { href: url } : {}, text);

/** @param {number} count @param {string} noun */
export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
