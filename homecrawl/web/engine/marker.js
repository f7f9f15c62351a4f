// Finds a query's words in a text. The twin of search/marker.py.

import { MINOR_WORD, OPERATOR, REVERSED } from "./constants.js";
import { longest, sum } from "./helpers.js";
import { isOperator } from "./query.js";
import {
  ANY_JOINERS,
  extras,
  fold,
  isDense,
  LONG_NUMBERS,
  numberForms,
  TOKEN,
  term,
  words,
} from "./words.js";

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
    /** @type {[string, number][]} */
    this.parts = [];
    /** @type {[string, number][]} */
    this.operators = [];
    this.needles = wants.map((want, n) => {
      const stems = want.lists.filter(({ step, key }) => step === 1 && !key.startsWith(REVERSED));
      const forms = [want.unit.whole, ...stems.flatMap(({ key }) => lookup.forms(key))];
      for (const part of want.isPart
        ? [want.unit.whole, ...stems.slice(0, 1).map((p) => p.key)]
        : []) {
        this.parts.push([part, n]);
      }
      if (isOperator(want.unit.whole)) this.operators.push([want.unit.whole, n]);
      const rows = want.readings.map((reading) => reading.words).filter((row) => row.length > 1);
      for (const form of forms) if (!this.forms.has(form)) this.forms.set(form, n);
      for (const row of rows) this.sequences.push([row, n]);
      /** @type {string[]} */
      const needles = [];
      for (const needle of [...forms, ...rows.map(longest)].map(squeeze).sort()) {
        if (!needles.length || !needle.startsWith(needles[needles.length - 1]))
          needles.push(needle);
      }
      return needles;
    });
    this.hasNumbers = [...this.forms.keys()].some((form) => form.match(LONG_NUMBERS)?.[0] === form);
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
      for (const [part, want] of this.parts)
        if (word.includes(part)) found.push({ start, end, want });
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
          meet(term(character), at, at + character.length, false);
          if (!n || n + 1 < letters.length) meet(term(pair), at, at + pair.length);
          return at + character.length;
        }, start);
      } else {
        const itsWords = words(token);
        for (const word of itsWords) meet(term(word), start, end);
        for (const word of extras(token, itsWords)) meet(term(word), start, end, false);
      }
    }
    for (const [operator, want] of this.operators) {
      for (const { 0: met, index: start } of text.matchAll(new RegExp(OPERATOR, "g"))) {
        if (met === operator) found.push({ start, end: start + met.length, want });
      }
    }
    for (const { 0: number, index: start } of this.hasNumbers ? text.matchAll(LONG_NUMBERS) : []) {
      for (const form of numberForms(number)) {
        const want = this.forms.get(form);
        if (want !== undefined) found.push({ start, end: start + number.length, want });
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
    const text = squeeze(fold(lines.join("\n")));
    return (this.hasNumbers ? text.replace(/([0-9])[–/ ()]+(?=[0-9])/g, "$1") : text)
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
