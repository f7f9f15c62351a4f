// The sections that answer the query best, and a few lines with the words marked. The twin of
// search/snippets.py. Lengths are in code points, as they are there.

import {
  BREAK_ROOM,
  DEFINED_NAME,
  LAST_WORD_ROOM,
  LEAD_IN,
  LINES_TRIED,
  MOST_SECTIONS,
  PROSE,
  SECONDARY_MARK,
  SECTION_PERCENT,
  SNIPPET_LENGTH,
  SPANS_TRIED,
} from "./constants.js";
import { afterTab, highest, lengthOf, range, sortedBy } from "./helpers.js";
import { wantsIn } from "./marker.js";

/** @import {Likely, Marker} from "./marker.js" */
/** @typedef {{anchor: string, text: string}} Heading */

const NAMED_HEADING = new RegExp(`^(${DEFINED_NAME})\t`);

/** Stored text in lines, and which of them have the query's words. */
class Text {
  /** @param {Marker} marker @param {string} text */
  constructor(marker, text) {
    const stored = text ? text.split("\n") : [];
    this.marker = marker;
    this.isSecondary = stored.map((line) => line.startsWith(SECONDARY_MARK));
    this.stored = stored.map((line, n) => (this.isSecondary[n] ? line.slice(1) : line));
    this.lines = this.stored.map(afterTab);
    this.isHeading = stored.map((line) => line.includes("\t"));
    this.searched = this.lines.map((line, n) => {
      const name = this.stored[n].match(NAMED_HEADING)?.[1];
      return name?.includes(".") ? `${name} ${line}` : line;
    });
    const likely = sortedBy(marker.likelyLines(this.searched), ({ place, most, leads }) => [
      -most,
      !this.isHeading[place],
      !leads,
    ]);
    this.likely = likely.filter(({ place }) => !this.isSecondary[place]);
    this.likelySecondary = likely.filter(({ place }) => this.isSecondary[place]);
  }

  /** @param {Likely[]} candidates */
  bestOf(candidates) {
    let best = [-1, 0];
    for (const { place, most } of candidates.slice(0, LINES_TRIED)) {
      const cover = most > best[1] ? this.marker.cover(this.searched[place]) : 0;
      if (cover > best[1]) best = [place, cover];
    }
    return best;
  }

  /** @param {number} place @returns {Heading} */
  headingAbove(place) {
    const opening = this.stored[this.isHeading.lastIndexOf(true, place)] ?? "\t";
    const cut = opening.indexOf("\t");
    return { anchor: opening.slice(0, cut), text: opening.slice(cut + 1) };
  }

  /** @param {number} start */
  runOn(start) {
    let text = "";
    for (let n = start; n < this.lines.length; n++) {
      if (lengthOf(text) >= (this.isHeading[n] ? PROSE : SNIPPET_LENGTH)) break;
      if (!this.lines[n] || this.isSecondary[n]) continue;
      if (text) text += /[.:!?,;。]$/.test(text) ? " " : " · ";
      text += this.lines[n];
    }
    return text;
  }
}

/** @param {Marker} marker @param {string} name @param {string} description @param {string} stored */
export function makeSnippet(marker, name, description, stored) {
  const text = new Text(marker, stored);
  const [place, cover] = text.bestOf(text.likely);
  const [secondaryPlace, secondaryCover] = text.bestOf(text.likelySecondary);
  const [nameCover, descriptionCover] = [marker.cover(name), marker.cover(description)];
  let [heading, sections, shown] = [{ anchor: "", text: "" }, text.likely, description];
  if (secondaryCover > Math.max(cover, nameCover, descriptionCover)) {
    [heading, shown] = [text.headingAbove(secondaryPlace), text.lines[secondaryPlace]];
  } else if (nameCover >= cover || (place === 0 && text.stored[0].startsWith("\t"))) {
    shown = aboutThePage(text, description, descriptionCover);
    sections = sections.filter((line) => text.isHeading[line.place]);
  } else if (descriptionCover <= cover) {
    heading = text.headingAbove(place);
    shown = (text.isHeading[place] && text.runOn(place + 1)) || text.runOn(place);
  }
  if (name.includes(heading.text)) heading.text = "";
  const least = Math.max(cover, secondaryCover, 1) * SECTION_PERCENT;
  return {
    heading,
    marked: bestWindow(marker, shown),
    sections: findSections(text, name, heading, sections, least),
  };
}

/** @param {Text} text @param {string} description @param {number} descriptionCover */
function aboutThePage(text, description, descriptionCover) {
  const isProse = (/** @type {number} */ place) => lengthOf(text.lines[place]) >= PROSE;
  const inBody = sortedBy(
    text.likely.filter(({ place }) => !text.isHeading[place]),
    ({ place }) => [place],
  );
  const prose = inBody.filter(({ place }) => isProse(place));
  let [place, cover] = text.bestOf(sortedBy(prose, ({ most }) => [-most]));
  if (description && (descriptionCover || !cover)) return description;
  if (!cover) [place] = text.bestOf(inBody);
  if (place >= 0) return text.runOn(place);
  const body = range(0, text.lines.length).filter(
    (n) => !text.isHeading[n] && !text.isSecondary[n],
  );
  return body.length ? text.runOn(body.find(isProse) ?? body[0]) : "";
}

/** @param {Text} text @param {string} name @param {Heading} first @param {Likely[]} candidates
 * @param {number} least */
function findSections(text, name, first, candidates, least) {
  const found = first.anchor && first.text ? [first] : [];
  for (const { place, most } of candidates.slice(0, LINES_TRIED)) {
    if (found.length === MOST_SECTIONS || 100 * most < least) break;
    const heading = text.headingAbove(place);
    const isNew =
      heading.anchor &&
      !found.some(({ anchor }) => anchor === heading.anchor) &&
      !name.includes(heading.text);
    if (isNew && 100 * text.marker.cover(text.searched[place]) >= least) found.push(heading);
  }
  return found;
}

/** @param {Marker} marker @param {string} text */
function bestWindow(marker, text) {
  const letters = [...text];
  const start = letters.length > SNIPPET_LENGTH ? windowStart(marker, text, letters) : 0;
  let end = start + SNIPPET_LENGTH;
  const space = letters.lastIndexOf(" ", end);
  if (end < letters.length && space >= end - BREAK_ROOM) end = space;
  const shown = letters.slice(start, end).join("").replace(/ ·$/, "");
  return marker.mark(`${start ? "… " : ""}${shown}${end < letters.length ? " …" : ""}`);
}

/** @param {Marker} marker @param {string} text @param {string[]} letters */
function windowStart(marker, text, letters) {
  const counted = (/** @type {number} */ offset) =>
    letters.length < text.length ? lengthOf(text.slice(0, offset)) : offset;
  const spans = marker
    .spans(text)
    .slice(0, SPANS_TRIED)
    .map(({ start, end, want }) => ({ start: counted(start), end: counted(end), want }));
  const reach = SNIPPET_LENGTH - LEAD_IN;
  const counts = spans.map(
    ({ start }) => wantsIn(spans.filter((s) => s.start >= start && s.start - start < reach)).size,
  );
  const atTheTop = wantsIn(spans.filter((span) => span.end < SNIPPET_LENGTH - LAST_WORD_ROOM));
  if (atTheTop.size >= highest(counts)) return 0;
  const first = spans[counts.indexOf(highest(counts))].start;
  if (first <= LEAD_IN) return 0;
  const before = letters.slice(first - LEAD_IN, first).join("");
  const passed = before.match(/^.*(?:[.!?] |。)/s) ?? before.match(/^[^ ]* /);
  return first - LEAD_IN + lengthOf(passed?.[0] ?? "");
}
