// The interface's words in one language, and numbers, dates and field values as it writes them.

import { CRAWLER_FIELD, LANGUAGE_FIELD, SITE_FIELD } from "../engine/constants.js";
import { element } from "./elements.js";

/** @import {Field} from "../engine/index.js" */
/** `preferred` chooses among a page's translations.
 * @typedef {{preferred: string, locale: string, texts: Record<string, any>}} Language */

const RIGHT_TO_LEFT = /^(?:ar|ckb|dv|fa|he|ps|sd|ug|ur|yi)(?:-|$)/i;
/** @type {Record<string, string>} */
const LABELS = { [SITE_FIELD]: "site", [CRAWLER_FIELD]: "crawler", [LANGUAGE_FIELD]: "language" };

/** The attributes for text in a language, which may be unknown. @param {string} tag */
export const inLanguage = (tag) => ({
  dir: RIGHT_TO_LEFT.test(tag) ? "rtl" : "auto",
  ...(tag && { lang: tag }),
});

export class Strings {
  /** @param {Language} language */
  constructor({ preferred, locale, texts }) {
    this.preferred = preferred;
    /** @type {Record<string, any>} */
    this.texts = texts;
    try {
      this.locale = new Intl.Locale(locale).toString();
    } catch {
      this.locale = "en"; // the page's `lang` is not a language tag
    }
    this.direction = RIGHT_TO_LEFT.test(locale) ? "rtl" : "ltr";
  }

  /** @param {string} key @returns {string} */
  get(key) {
    return this.texts[key];
  }

  /** A text with the query in its place. @param {string} key @param {string} query */
  withQuery(key, query) {
    const [before, after = ""] = this.get(key).split("{query}");
    return [
      before,
      element("q", "", {}, element("bdi", "", {}, query.trim().slice(0, 120))),
      after,
    ];
  }

  /** @param {number} count @param {boolean} isExact or else it is a lower bound */
  results(count, isExact) {
    const forms = this.texts.results;
    const form = forms[new Intl.PluralRules(this.locale).select(count)] ?? forms.other ?? forms;
    return form.replace("{n}", this.count(count, isExact));
  }

  /** @param {number} count */
  count(count, isExact = true) {
    return count.toLocaleString(this.locale) + (isExact ? "" : "+");
  }

  /** @param {string} date as YYYY-MM-DD, or a year alone */
  date(date) {
    const day = new Date(date.slice(0, 10));
    if (Number.isNaN(day.getTime())) return date;
    /** @type {Intl.DateTimeFormatOptions} */
    const style = date.length > 4 ? { dateStyle: "medium" } : { year: "numeric" };
    return day.toLocaleDateString(this.locale, { ...style, timeZone: "UTC", calendar: "gregory" });
  }

  /** A language's name for itself. @param {string} tag */
  languageName(tag) {
    try {
      return new Intl.DisplayNames([tag, this.locale], { type: "language" }).of(tag) ?? tag;
    } catch {
      return tag;
    }
  }

  /** The owner's word for a field in this language, or else in any. @param {Field} field */
  label({ name, label }) {
    const plain = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
    const known = name === "date" ? name : LABELS[name];
    return this.texts[`field.${name}`] ?? label ?? this.texts[known] ?? plain;
  }

  /** One value, or a range of them as `low..high`.
   * @param {Field} field @param {string} value @returns {string} */
  value(field, value) {
    const { name, type, unit = "" } = field;
    if (name === LANGUAGE_FIELD) return this.languageName(value);
    if (type === "boolean") return this.get(value === "true" ? "yes" : "no");
    if (!isOrdered(field)) return value;
    if (value.includes("..")) {
      const [low, high] = value.split("..").map((end) => end && this.value(field, end));
      return low && high ? `${low} – ${high}` : low ? `≥ ${low}` : `≤ ${high}`;
    }
    if (type === "date") return this.date(value);
    const number = Number(value);
    if (Number.isNaN(number)) return value;
    if (/^[A-Z]{3}$/.test(unit)) {
      return number.toLocaleString(this.locale, { style: "currency", currency: unit });
    }
    const style = { maximumFractionDigits: 10, useGrouping: Math.abs(number) > 9999 }; // a year
    return `${number.toLocaleString(this.locale, style)} ${unit}`.trim();
  }
}

/** @param {Field} field */
export const isOrdered = ({ type }) => ["integer", "float", "date"].includes(type);
