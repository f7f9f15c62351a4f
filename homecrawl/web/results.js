// Answers as DOM. Crawled text only ever goes in as text nodes.

const FACET_VALUES = 6;

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} name the class, after "homecrawl-"
 * @param {Record<string, string>} attributes @param {(Node | string | false)[]} children */
function element(tag, name, attributes = {}, ...children) {
  const made = document.createElement(tag);
  if (name) made.className = `homecrawl-${name}`;
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children.filter((child) => child !== false));
  return made;
}

/** @param {string} name @param {() => void} action @param {(Node | string)[]} children */
function button(name, action, ...children) {
  const made = element("button", name, { type: "button" }, ...children);
  made.onclick = action;
  return made;
}

/** `example.com › passports › renew` @param {string} url */
function trail(url) {
  const [address, search] = url.replace(/^https?:\/\/(?:www\.)?|#.*/gs, "").split("?");
  const steps = address
    .replace(/(?:\/index)?\.html?$/, "")
    .split("/")
    .filter(Boolean);
  const text = steps.join(" › ") + (search ? `?${search}` : "");
  try {
    return decodeURI(text).replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  } catch {
    return text;
  }
}

/** @param {Result} found */
function resultItem(found) {
  /** @type {Record<string, string>} */
  const link = /^https?:\/\//i.test(found.url) ? { href: found.url } : {};
  const marked = found.marked.map((part, n) => (n % 2 ? element("mark", "", {}, part) : part));
  const notes = Object.entries(found.fields).map(([name, values]) =>
    element("span", "", { dir: "auto" }, `${name}: ${values.join(", ")}`),
  );
  if (found.unfetched) notes.push(element("span", "", {}, "Not crawled: found by the links to it"));
  if (found.missing.length) {
    const lacking = found.missing.flatMap((word) => [" ", element("s", "", { dir: "auto" }, word)]);
    notes.push(element("span", "", {}, "Missing:", ...lacking));
  }
  return element(
    "li",
    "result",
    { dir: "auto" },
    element("a", "name", link, found.name),
    !!found.section && element("span", "section", {}, found.section),
    element("div", "trail", {}, element("bdi", "", { dir: "ltr" }, trail(found.url))),
    !!found.snippet && element("p", "snippet", { dir: "auto" }, ...marked),
    notes.length > 0 && element("div", "notes", {}, ...notes),
  );
}

/** What a screen reader hears. @param {Answer} found @param {string} typed @param {string} fixed */
function summary(found, typed, fixed) {
  const quoted = (/** @type {string} */ text) =>
    element("q", "", { dir: "auto" }, text.slice(0, 120));
  if (!found.total) return typed ? ["No results for ", quoted(typed)] : ["No results"];
  const count = `${found.total.toLocaleString("en")} result${found.total === 1 ? "" : "s"}`;
  return [
    found.total_exact ? count : `About ${count}`,
    ...(fixed
      ? [" for ", element("strong", "", {}, quoted(fixed)), ", corrected from ", quoted(typed)]
      : []),
    found.truncated ? `. Only the first ${MOST_WORDS} words were used.` : "",
  ];
}

/** A row of buttons for each facet that offers a choice.
 * @param {Answer} found @param {string[]} chosen as `name:value`
 * @param {Set<string>} unfolded @param {(filter: string) => void} toggle */
function facetRows(found, chosen, unfolded, toggle) {
  return Object.entries(found.facets).flatMap(([name, counted]) => {
    const active = chosen
      .filter((f) => f.startsWith(`${name}:`))
      .map((f) => f.slice(name.length + 1));
    const counts = new Map([...counted]);
    for (const value of active) counts.set(value, counts.get(value) ?? 0);
    if (counts.size < 2 && !active.length) return [];
    const chips = [...counts].map(([value, count], n) => {
      const number = count.toLocaleString("en") + (found.facets_exact ? "" : "+");
      const label = [element("bdi", "", {}, value), " ", element("span", "", {}, number)];
      const chip = button("chip", () => toggle(`${name}:${value}`), ...label);
      chip.setAttribute("aria-pressed", String(active.includes(value)));
      chip.dataset.filter = `${name}:${value}`;
      chip.hidden = n >= FACET_VALUES && !unfolded.has(name) && !active.includes(value);
      return chip;
    });
    const folded = chips.filter((chip) => chip.hidden);
    const more = button(
      "chip",
      () => {
        unfolded.add(name);
        for (const chip of folded) chip.hidden = false;
        folded[0].focus();
        more.remove();
      },
      `${folded.length} more`,
    );
    const title = element("span", "facet-name", {}, name.replaceAll("_", " "));
    const attributes = { role: "group", "aria-label": `Filter by ${name}` };
    return element("div", "facet", attributes, title, ...chips, folded.length > 0 && more);
  });
}
