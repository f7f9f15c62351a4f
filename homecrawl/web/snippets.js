// The best section, and a few lines of it with the words marked. The twin of search/snippets.py.

const [LENGTH, LEAD_IN, PROSE] = [200, 60, 50];

/** @typedef {{start: number, end: number, want: number}} Span */
/** @typedef {{place: number, most: number, leads: boolean}} Likely */

/** @param {string} text */
const squeeze = (text) => text.replace(/[-_.'’:,\u2010\u2011]/g, "");

/** @param {Span[]} spans */
const wantsIn = (spans) => new Set(spans.map((span) => span.want));

class Marker {
  /** @param {Lookup} lookup @param {Want[]} all */
  constructor(lookup, all) {
    const heaviest = all.length > 2 ? Math.max(...all.map((want) => want.weight)) : 0;
    const wants = all.filter((want) => want.unit.isQuoted || want.weight * 6 >= heaviest);
    this.weights = wants.map((want) => want.weight);
    /** @type {Map<string, number>} */
    this.forms = new Map();
    /** @type {[string[], number][]} */
    this.sequences = [];
    this.needles = wants.map((want, n) => {
      const stems = want.lists.filter((postings) => postings.step === 1);
      const forms = [want.unit.whole, ...stems.flatMap(({ key }) => lookup.forms(key))];
      const rows = want.readings.map((reading) => reading.words).filter((row) => row.length > 1);
      for (const form of forms) if (!this.forms.has(form)) this.forms.set(form, n);
      for (const row of rows) this.sequences.push([row, n]);
      /** @type {string[]} */
      const needles = [];
      for (const needle of [...forms, ...rows.map((row) => row[0])].map(squeeze).sort()) {
        if (!needles.length || !needle.startsWith(needles[needles.length - 1]))
          needles.push(needle);
      }
      return needles;
    });
  }

  /** @param {string} text */
  spans(text) {
    /** @type {Span[]} */
    const found = [];
    /** @type {{start: number, end: number, word: string}[]} */
    const stream = [];
    const meet = (/** @type {string} */ word, start = 0, end = 0, hasPlace = true) => {
      const want = this.forms.get(word);
      if (want !== undefined) found.push({ start, end, want });
      if (hasPlace) stream.push({ start, end, word });
    };
    for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
      const end = start + token.length;
      if (/^[A-Za-z][a-z]+$/.test(token)) {
        meet(token.toLowerCase(), start, end);
      } else if (isDense(token)) {
        const run = [...token];
        run.reduce((at, character, n) => {
          const pair = character + (run[n + 1] ?? "");
          meet(character, at, at + character.length, false);
          if (!n || n + 1 < run.length) meet(term(pair), at, at + pair.length);
          return at + character.length;
        }, start);
      } else {
        const itsWords = words(token);
        for (const word of itsWords) meet(term(word), start, end);
        for (const word of extras(token, itsWords)) meet(term(word), start, end, false);
      }
    }
    for (const [row, want] of this.sequences) {
      stream.forEach(({ start }, n) => {
        if (row.every((word, k) => stream[n + k]?.word === word)) {
          found.push({ start, end: stream[n + row.length - 1].end, want });
        }
      });
    }
    return found.sort((a, b) => a.start - b.start || a.end - b.end || a.want - b.want);
  }

  /** @param {string} text */
  cover(text) {
    return sum([...wantsIn(this.spans(text))].map((want) => this.weights[want]));
  }

  /** @param {string[]} lines @returns {Likely[]} */
  likelyLines(lines) {
    return squeeze(fold(lines.join("\n")))
      .split("\n")
      .flatMap((line, place) => {
        let [most, leads, isFound] = [0, false, false];
        this.needles.forEach((needles, n) => {
          if (!needles.some((needle) => line.includes(needle))) return;
          [most, isFound] = [most + this.weights[n], true];
          leads ||= needles.some((needle) => line.startsWith(needle));
        });
        return isFound ? { place, most, leads } : [];
      });
  }

  /** @param {string} text */
  mark(text) {
    const marked = [];
    let done = 0;
    for (const { start, end } of this.spans(text)) {
      if (marked.length && start <= done) marked[marked.length - 1] += text.slice(done, end);
      else marked.push(text.slice(done, start), text.slice(start, end));
      done = Math.max(done, end);
    }
    return [...marked, text.slice(done)];
  }
}

/** @param {Marker} marker @param {string} name @param {string} description @param {string} text */
function makeSnippet(marker, name, description, text) {
  const stored = text ? text.split("\n") : [];
  const lines = stored.map(afterTab);
  const isHeading = stored.map((line) => line.includes("\t"));
  const likely = marker.likelyLines(lines);
  const from = (/** @type {number} */ start) => bestWindow(marker, runOn(lines, isHeading, start));
  const described = () => ({ section: "", anchor: "", marked: bestWindow(marker, description) });
  const bestOf = (/** @type {Likely[]} */ candidates) => {
    let found = [-1, 0];
    for (const { place, most } of candidates.slice(0, 30)) {
      const cover = most > found[1] ? marker.cover(lines[place]) : 0;
      if (cover > found[1]) found = [place, cover];
    }
    return found;
  };

  let [place, cover] = bestOf(sortedBy(likely, (c) => [-c.most, !isHeading[c.place], !c.leads]));
  if (marker.cover(name) >= cover || (place === 0 && stored[0][0] === "\t")) {
    const inBody = likely.filter((c) => !isHeading[c.place]);
    const prose = inBody.filter((c) => lines[c.place].length >= PROSE);
    [place, cover] = bestOf(sortedBy(prose, (c) => [-c.most]));
    if (description && (marker.cover(description) || !cover)) return described();
    if (!cover) [place] = bestOf(inBody);
    if (place < 0) {
      const body = range(0, lines.length).filter((n) => !isHeading[n]);
      place = body.find((n) => lines[n].length >= PROSE) ?? body[0] ?? lines.length;
    }
    return { section: "", anchor: "", marked: from(place) };
  }
  if (description && marker.cover(description) > cover) return described();
  const [anchor, section] = (stored[isHeading.lastIndexOf(true, place)] ?? "\t").split("\t");
  const start = isHeading[place] && place + 1 < lines.length ? place + 1 : place;
  return { section: name.includes(section) ? "" : section, anchor, marked: from(start) };
}

/** @param {string[]} lines @param {boolean[]} isHeading @param {number} start */
function runOn(lines, isHeading, start) {
  let text = "";
  for (let n = start; n < lines.length; n++) {
    if (text.length >= LENGTH || (isHeading[n] && text.length >= PROSE)) break;
    if (lines[n]) text += (!text ? "" : /[.:!?,;。]$/.test(text) ? " " : " · ") + lines[n];
  }
  return text;
}

/** @param {Marker} marker @param {string} text */
function bestWindow(marker, text) {
  let start = 0;
  if (text.length > LENGTH) {
    const spans = marker.spans(text).slice(0, 50);
    const counts = spans.map(
      ({ start }) =>
        wantsIn(spans.filter((s) => s.start >= start && s.start - start < LENGTH - LEAD_IN)).size,
    );
    const most = Math.max(0, ...counts);
    if (wantsIn(spans.filter((span) => span.end < LENGTH - 20)).size < most) {
      const first = spans[counts.indexOf(most)].start;
      const earliest = Math.max(0, first - LEAD_IN);
      const before = text.slice(earliest, first);
      const sentence = before.match(/^.*(?:[.!?] |。)/s)?.[0].length;
      start = earliest && earliest + (sentence ?? before.indexOf(" ") + 1);
    }
  }
  let end = start + LENGTH;
  if (end < text.length && text.lastIndexOf(" ", end) >= end - 30) end = text.lastIndexOf(" ", end);
  const shown = text.slice(start, end).replace(/ ·$|^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return marker.mark(`${start ? "… " : ""}${shown}${end < text.length ? " …" : ""}`);
}
