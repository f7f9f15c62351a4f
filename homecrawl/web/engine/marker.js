// Finds a query's words in a text. The twin of search/marker.py.

import { MINOR_WORD } from "./constants.js";
import { sum } from "./helpers.js";
import { ANY_JOINERS, extras, fold, isDense, TOKEN, term, words } from "./words.js";

/** @import {Lookup} from "./lookup.js" */
/** @import {Want} from "./matching.js" */
/** @typedef {{start: number, end: number, want: number}} Span */
/** @typedef {{place: number, most: number, leads: boolean}} Likely */

/** @param {string} text */
const squeeze = (text) => text.replace(ANY_JOINERS, "");

/** @param {Span[]} spans */
export const wantsIn = (spans) => new Set(spans.map((span) => span.want));

/** Finds a query's words, in any of their forms, in a text. */
export class Marker {
  /** @param {Lookup} lookup @param {Want[]} all @param {string[][]} phrases */
  constructor(lookup, all, phrases) {
    const heaviest = all.length > 2 ? Math.max(...all.map((want) => want.weight)) : 0;
    const wants = all.filter((want) => want.unit.isQuoted || want.weight * MINOR_WORD >= heaviest);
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
    for (const row of phrases.filter((row) => row.length > 1)) {
      this.sequences.push([row, this.weights.length]);
      this.weights.push(sum(wants.map((want) => want.weight)));
      this.needles.push([squeeze(row.join(" "))]);
    }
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
        const letters = [...token];
        letters.reduce((at, character, n) => {
          const pair = character + (letters[n + 1] ?? "");
          meet(character, at, at + character.length, false);
          if (!n || n + 1 < letters.length) meet(term(pair), at, at + pair.length);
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
