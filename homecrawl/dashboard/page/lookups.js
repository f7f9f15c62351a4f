// The two forms: what became of a URL, and why a search ranks its results as it does.

import { call, messageOf } from "./calls.js";
import { find, make, plural } from "./dom.js";

/** @param {string} name of the form and of its call @param {(answer: any) => Node[]} describe */
function connect(name, describe) {
  const [form, holder] = [find(`#${name}`), find(`#${name}-answer`)];
  let asked = 0;
  form.addEventListener("submit", async (/** @type {Event} */ event) => {
    event.preventDefault();
    const number = ++asked;
    holder.replaceChildren(make("p.answer.muted", "Looking…"));
    const parts = await call(name, form.text.value).then(describe, (error) => [
      make("p.notice", messageOf(error)),
    ]);
    if (number === asked) holder.replaceChildren(make("div.answer", ...parts));
  });
}

/** @param {any} why */
function describeUrl(why) {
  const facts = make("dl");
  const texts = { Crawl: why.crawl, Index: why.index, Refresh: why.refresh, Kind: why.kind };
  for (const [name, text] of Object.entries(texts)) {
    if (text) facts.append(make("dt", name), make("dd", text));
  }
  for (const [name, urls] of Object.entries({ Variants: why.variants, "Reached by": why.chain })) {
    const items = urls.map((/** @type {string} */ url) => make("li", url));
    if (items.length) facts.append(make("dt", name), make("dd", make("ol", ...items)));
  }
  return [make("strong", why.url), facts];
}

/** @param {any} answer */
function describeSearch(answer) {
  const total = `${answer.total_exact ? "" : "About "}${plural(answer.total, "result")}`;
  const results = answer.results.map((/** @type {any} */ result, /** @type {number} */ n) => {
    const parts = make("pre", (result.explanation ?? []).join("\n"));
    const explanation = make("details", make("summary", `Score ${result.score}`), parts);
    explanation.toggleAttribute("open", n === 0);
    const about = [make("p.muted", result.url), make("p", result.snippet)];
    return make("li", make("strong", result.name), ...about, explanation);
  });
  const problems = answer.problems.map((/** @type {string} */ text) => make("p.notice", text));
  return [
    ...problems,
    make("p", `${total} for “${answer.corrected ?? answer.query}”`),
    make("ol", ...results),
  ];
}

/** @param {string} url */
export function lookUp(url) {
  const form = find("#why");
  form.text.value = url;
  form.requestSubmit();
  form.text.focus();
}

connect("why", describeUrl);
connect("search", describeSearch);
