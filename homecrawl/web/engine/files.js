// Fetches a site's files. Most of the engine is synchronous, like its twin in Python: it throws
// Missing for files that have not arrived, and `settle` fetches those and runs it again.

import {
  ADDRESSES,
  DIRECTORY,
  FIELD,
  MANIFEST,
  OFFLINE_CALLBACK,
  OFFLINE_MANIFEST,
  SLOTS,
  SPELLING,
  TEXT,
} from "./constants.js";
import { decode, inflate, readAll, readBlock, Table } from "./site_format.js";

const STALL_MS = 8000;

/** A fault of the site, which its owner must mend. The page shows the message. */
export class SiteError extends Error {}

/** The host has sent nothing for too long. */
export class Stalled extends Error {}

class Missing extends Error {
  /** @param {string[]} files */
  constructor(files) {
    super();
    this.files = files;
  }
}

/** `items.map(work)`, but the files that any of them lacks are all asked for in one round trip.
 * @template T, R @param {T[]} items @param {(item: T) => R} work @returns {R[]} */
export function together(items, work) {
  /** @type {string[]} */
  const files = [];
  const results = items.map((item) => {
    try {
      return work(item);
    } catch (error) {
      if (!(error instanceof Missing)) throw error;
      return files.push(...error.files);
    }
  });
  if (files.length) throw new Missing(files);
  return /** @type {R[]} */ (results);
}

/** A site's data files, each decoded once. A file is named `folder/name`, without its ending. */
export class Files {
  /** @param {URL} site @param {boolean} offline */
  constructor(site, offline) {
    this.site = site;
    this.offline = offline;
    /** @type {RequestCache} */
    this.cache = "default";
    /** @type {Map<string, any>} */
    this.loaded = new Map();
    /** @type {Map<string, Promise<void>>} */
    this.requests = new Map();
  }

  /** @param {string} file */
  get(file) {
    if (!this.loaded.has(file)) throw new Missing([file]);
    return this.loaded.get(file);
  }

  /** Runs synchronous work again and again, until every file that it asks for is here.
   * @template T @param {() => T} work @param {AbortSignal} [signal] @returns {Promise<T>} */
  async settle(work, signal) {
    for (;;) {
      signal?.throwIfAborted();
      try {
        return work();
      } catch (error) {
        if (!(error instanceof Missing)) throw error;
        await Promise.all(error.files.map((file) => this.load(file)));
      }
    }
  }

  /** @param {string} file */
  load(file) {
    if (!this.requests.has(file)) {
      this.requests.set(
        file,
        this.fetch(file).finally(() => this.requests.delete(file)),
      );
    }
    return this.requests.get(file);
  }

  /** @param {string} file */
  async fetch(file) {
    const url = new URL(`${file}.${this.offline ? "js" : "bin"}`, this.site);
    const bytes = this.offline
      ? Uint8Array.from(atob(await loadScript(url)), (character) => character.charCodeAt(0))
      : await download(url, this.cache);
    this.loaded.set(file, await decodeFile(file.split("/")[1][0], bytes));
  }
}

/** @param {string} kind the first letter of the file's name @param {Uint8Array<ArrayBuffer>} bytes */
async function decodeFile(kind, bytes) {
  if (kind === TEXT) return readBlock(bytes);
  const data = await inflate(bytes);
  if ([DIRECTORY, FIELD, ADDRESSES].includes(kind)) return JSON.parse(decode(data));
  if (kind === SPELLING) return decode(data).split("\n");
  return kind === SLOTS ? data : new Table(data);
}

/** With "reload" it also gets past a content network's copy.
 * @param {URL} site @param {RequestCache} cache */
export async function fetchManifest(site, cache) {
  if (site.protocol === "file:") {
    return loadScript(new URL(`${OFFLINE_MANIFEST}?${Date.now()}`, site)).catch(() => {
      throw new SiteError("To open this page from disk, build it with `index --offline`.");
    });
  }
  const name = cache === "reload" ? `${MANIFEST}?${Date.now()}` : MANIFEST;
  return decode(await download(new URL(name, site), cache));
}

/** Whether the manifest that was fetched last came from its host, and not from the browser's cache.
 * @param {URL} site */
export function wasManifestSent(site) {
  const timing = performance.getEntriesByName(new URL(MANIFEST, site).href).pop();
  return /** @type {PerformanceResourceTiming | undefined} */ (timing)?.transferSize;
}

/** A slow download may take any time, as long as bytes keep coming.
 * @param {URL} url @param {RequestCache} cache */
async function download(url, cache) {
  const stall = new AbortController();
  const watch = () => setTimeout(() => stall.abort(), STALL_MS);
  let timer = watch();
  try {
    const response = await fetch(url, { cache, signal: stall.signal });
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
    return await readAll(response.body, () => {
      clearTimeout(timer);
      timer = watch();
    });
  } catch (error) {
    throw stall.signal.aborted ? new Stalled(`${url} does not answer`) : error;
  } finally {
    clearTimeout(timer);
  }
}

/** A page that was opened from disk cannot fetch, but it can load a script that calls back.
 * @param {URL} url @returns {Promise<string>} */
function loadScript(url) {
  Object.assign(window, {
    [OFFLINE_CALLBACK]: (/** @type {string} */ text) =>
      document.currentScript?.dispatchEvent(new CustomEvent("data", { detail: text })),
  });
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.addEventListener("data", (event) => resolve(/** @type {CustomEvent} */ (event).detail));
    script.onload = script.onerror = () => {
      script.remove();
      reject(new Error(`${url} could not be loaded`));
    };
    script.src = url.href;
    document.head.append(script);
  });
}
