// An index as a whole: its segments as one, without the dead pages. The twin of search/index.py.

import { CHANGES, FOLDER_ROOT, SITE_FIELD, SLOT_BITS, VARIANTS, VERSION } from "./constants.js";
import { Files, SiteError, together } from "./files.js";
import { accumulate } from "./helpers.js";
import { Postings } from "./postings.js";
import { Segment } from "./segment.js";
import { textBlockName } from "./site_format.js";
import { Variants } from "./variants.js";
import { fold } from "./words.js";

/** @import {Ranges} from "./id_ranges.js" */
/** @import {Chunk, Entry} from "./postings.js" */
/** @import {Described} from "./segment.js" */
/** @import {Piece} from "./site_format.js" */
/** @typedef {{name: string, type: string, facet: boolean, sortable: boolean,
 *   label?: string, unit?: string, choices?: string[]}} Field */
/** @typedef {{code: string, fillers: string, endings: string, beginnings: string,
 *   compounds: boolean}} Language */
/** @typedef {{homecrawl: number, languages: Language[],
 *   offline: boolean, pages: number, language: string, head: number,
 *   fields: Field[], ranking: Record<string, number>, synonyms: string[], pins: [string, number][],
 *   segments: Described[], variants: string | null, changes: string | null,
 *   root?: string}} Manifest */

/** The state of a site that one manifest describes. */
export class Index {
  /** @param {URL} site @param {string} text of the manifest */
  constructor(site, text) {
    this.text = text;
    /** @type {Manifest} */
    this.manifest = JSON.parse(text);
    const { homecrawl: version, offline, segments, fields } = this.manifest;
    if (version !== VERSION) {
      throw new SiteError(`The index is in format ${version}, and this page reads ${VERSION}.`);
    }
    /** Where the pages of `index FOLDER` are, as this page sees them. */
    this.root = this.manifest.root && new URL(this.manifest.root, site).href;
    this.files = new Files(site, offline);
    this.segments = segments.map((described) => new Segment(this.files, described));
    this.fields = new Map(fields.map((field) => [field.name, field]));
    this.facetNames = fields.filter((field) => field.facet).map((field) => field.name);
    this.hasSeveralHosts = this.facetNames.includes(SITE_FIELD);
    /** @type {{changes?: {dead: Set<number>, rewritten: Map<number, number>}, variants?: Variants,
     *   values: Map<string, [string, Ranges][]>}} */
    this.known = { values: new Map() };
  }

  /** The address at which a visitor can open a page. @param {string} url */
  address(url) {
    if (!this.root) return url;
    const needsFile = this.root.startsWith("file:") && url.endsWith("/");
    return this.root + url.slice(FOLDER_ROOT.length) + (needsFile ? "index.html" : "");
  }

  changes() {
    if (!this.known.changes) {
      const folder = this.manifest.changes;
      const columns = folder ? this.files.get(`${folder}/${CHANGES}0`).columns : {};
      const { dead = [], block = [], checksum = [] } = columns;
      const rewritten = new Map(accumulate(block).map((number, n) => [number, checksum[n]]));
      this.known.changes = { dead: new Set(accumulate(dead)), rewritten };
    }
    return this.known.changes;
  }

  variants() {
    const folder = this.manifest.variants;
    this.known.variants ??= new Variants(folder ? this.files.get(`${folder}/${VARIANTS}0`) : null);
    return this.known.variants;
  }

  /** @template T @param {(segment: Segment) => T} work */
  inEachSegment(work) {
    return together(this.segments, work);
  }

  /** @param {string} stem */
  word(stem) {
    return this.postings(
      stem,
      1,
      this.inEachSegment((segment) => segment.word(stem)),
    );
  }

  /** @param {string} label @param {number} hash */
  sequence(label, hash) {
    const entries = this.inEachSegment((segment) => segment.sequence(hash));
    return this.postings(label, this.manifest.ranking.sequenceStep, entries);
  }

  /** @param {string} key @param {number} step @param {(Entry | null)[]} entries */
  postings(key, step, entries) {
    const found = entries.filter((entry) => entry !== null);
    if (!found.length) return null;
    const postings = new Postings(key, step, found, this.changes().dead);
    if (!postings.impacts.size) this.readWhole([postings]);
    return postings.impacts.size ? postings : null;
  }

  /** All of them or none, so that work which is run again finds the lists as they were.
   * @param {[Postings, Chunk][]} chunks */
  readChunks(chunks) {
    const tables = together(chunks, ([, chunk]) => this.files.get(chunk.file));
    for (const [n, [postings, chunk]] of chunks.entries()) {
      if (postings.unread.delete(chunk)) postings.add(tables[n], chunk.first);
    }
  }

  /** @param {Postings[]} lists */
  readWhole(lists) {
    this.readChunks(lists.flatMap((postings) => postings.unreadChunks()));
  }

  /** @param {string} field @returns {[string, Ranges][]} */
  values(field) {
    let rows = this.known.values.get(field);
    if (rows) return rows;
    const [base, recent = []] = this.inEachSegment((segment) => segment.field(field));
    rows = base;
    if (recent.length) {
      const bySpelling = new Map(base.map((row) => [fold(row[0]), row]));
      for (const [value, ranges] of recent) {
        const [spelling, before] = bySpelling.get(fold(value)) ?? [value, []];
        bySpelling.set(fold(value), [spelling, before.concat(ranges)]);
      }
      rows = [...bySpelling.values()];
    }
    this.known.values.set(field, rows);
    return rows;
  }

  pages() {
    const { dead } = this.changes();
    return this.inEachSegment((segment) => segment.pages())
      .flat()
      .filter((page) => !dead.has(page));
  }

  /** @param {number} page @param {number} block @returns {Promise<Piece[]>} */
  async pieces(page, block) {
    const number = (page >> SLOT_BITS) + block;
    const { segments } = this.manifest;
    const { folder } =
      segments[segments.filter(({ firstBlock }) => firstBlock <= number).length - 1];
    const file = `${folder}/${textBlockName(number, this.changes().rewritten.get(number))}`;
    const found = await (await this.files.settle(() => this.files.get(file)))(page);
    if (!found.length) throw new Error(`${file} lacks a page`);
    return found;
  }
}
