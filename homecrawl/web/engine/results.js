// What is shown of a page that was found. The twin of search/results.py.

import { distinct, sortedBy } from "./helpers.js";
import { makeSnippet } from "./snippets.js";

/** @import {Index} from "./index.js" */
/** @import {Marker} from "./marker.js" */
/** @import {Evidence} from "./matches.js" */
/** @import {About} from "./site_format.js" */
/** @typedef {{name: string, url: string, lang: string, date: string, site_name: string}} Variant */
/** @typedef {Awaited<ReturnType<typeof describe>>} Result */

/** @param {Evidence} evidence @param {Marker} marker @param {number} page @param {number[]} blocks
 * @param {boolean} pinned */
export async function describe({ lookup, wants, impacts, scored }, marker, page, blocks, pinned) {
  const { index } = lookup;
  const pieces = (
    await Promise.all(distinct(blocks).map((block) => index.pieces(page, block)))
  ).flat();
  const { about } = pieces[0];
  const text = pieces.map((piece) => piece.text).join("\n");
  const { heading, marked, sections } = makeSnippet(
    marker,
    about.name,
    about.description ?? "",
    text,
  );
  const missing = wants.filter(
    (want, n) =>
      !impacts[n].has(page) &&
      !want.unit.isPiece &&
      !want.lists.some((p) => p.unread.has(p.chunkFor(page))),
  );
  return {
    url: link(index.address(about.url), heading.anchor),
    name: about.name,
    snippet: marked.join(""),
    score: scored.scores.get(page) ?? 0,
    section: heading.text,
    marked,
    missing: pinned ? [] : missing.map((want) => want.unit.typed),
    unfetched: about.unfetched ?? false,
    fields: about.fields ?? {},
    date: about.date ?? "",
    site_name: siteName(index, about),
    filetype: about.filetype ?? "",
    lang: about.lang ?? "",
    sections: sections.map(({ anchor, text }) => ({
      name: text,
      url: link(index.address(about.url), anchor),
    })),
    pinned,
    variant_count: index.variants().others(page).length,
    variants: /** @type {Variant[]} */ ([]),
  };
}

/** @param {Index} index @param {number} page @param {string[]} languages
 * @returns {Promise<Variant[]>} */
export function listVariants(index, page, languages) {
  const variants = index.variants();
  const others = sortedBy(variants.others(page), (other) => variants.preference(other, languages));
  return Promise.all(
    others.map(async (other) => {
      const [{ about }] = await index.pieces(other, 0);
      const { name, url, lang = "", date = "" } = about;
      return { name, url: index.address(url), lang, date, site_name: siteName(index, about) };
    }),
  );
}

/** @param {Index} index @param {About} about */
const siteName = (index, about) => (index.hasSeveralHosts && about.site_name) || "";

/** @param {string} url @param {string} anchor */
function link(url, anchor) {
  const escaped = anchor.replace(/[^!#-&(-;=?-[\]_a-z~]/gu, (character) =>
    character === "'" ? "%27" : encodeURIComponent(character),
  );
  return escaped ? `${url}#${escaped}` : url;
}
