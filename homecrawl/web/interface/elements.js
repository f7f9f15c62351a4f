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

/** A link to a result, which leads nowhere unless that is on the web or beside this page.
 * @param {string} name @param {string} url @param {(Node | string | false)[]} children */
export function link(name, url, ...children) {
  const isSafe = /^https?:\/\//i.test(url) || (location.protocol === "file:" && /^file:/.test(url));
  return keyed(url, element("a", name, isSafe ? { href: url } : {}, ...children));
}

/** An element with a key keeps the focus when it is replaced by one with the same key.
 * @template {HTMLElement} T @param {string} key @param {T} made */
export function keyed(key, made) {
  made.dataset.key = key;
  return made;
}
