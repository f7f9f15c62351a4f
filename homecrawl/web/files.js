// Reads the files of an index. The twin of site_format.py and search/files.py.
// Most methods are synchronous and throw Missing for a file that has not arrived: see `settle`.

const VERSION = 1;
const SLOT_BITS = 4;

/** @typedef {{first: number, file: string, size: number}} Chunk */
/** @typedef {{firsts: string, common: number[]}} Directory */
/** @typedef {{url: string, name: string, pieces: number, title?: string, description?: string,
 *   unfetched?: boolean, fields?: Record<string, string[]>}} About */
/** @typedef {{about: About, text: string}} Piece */
/** @typedef {{homecrawl: number, folder: string, offline: boolean, pages: number, head: number,
 *   sequenceShards: number, spellingFiles: number, endings: string, synonyms: string[],
 *   fields: {name: string, type: string, facet: boolean}[], ranking: Record<string, number>,
 *   groups: {firsts: string, size: number}, directory: Directory | null}} Manifest */

class Missing extends Error {}

/** The first place whose item is not before the sought one.
 * @template T @param {ArrayLike<T>} sorted @param {(item: T) => boolean} isBefore */
function bisect(sorted, isBefore) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(sorted[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @template T @param {ArrayLike<T>} sorted @param {T} sought */
const placeOf = (sorted, sought) => bisect(sorted, (item) => item < sought);

/** @param {Iterable<number>} numbers */
const sum = (numbers) => [...numbers].reduce((total, number) => total + number, 0);

/** @param {Iterable<number>} gaps */
const accumulate = (gaps, total = 0) => Array.from(gaps, (gap) => (total += gap));

/** @param {Uint8Array} bytes */
const decode = (bytes) => new TextDecoder().decode(bytes);

/** @param {Uint8Array<ArrayBuffer>} bytes */
async function inflate(bytes) {
  const stream = new DecompressionStream("deflate");
  const writer = stream.writable.getWriter();
  Promise.all([writer.write(bytes), writer.close()]).catch(() => {}); // the reader reports it
  const reader = stream.readable.getReader();
  const parts = [];
  for (let part; (part = (await reader.read()).value); ) parts.push(part);
  const data = new Uint8Array(sum(parts.map((part) => part.length)));
  parts.reduce((offset, part) => (data.set(part, offset), offset + part.length), 0);
  return data;
}

/** A page that was opened from disk cannot fetch, but it can load a script that calls back.
 * @param {URL} url @returns {Promise<string>} */
function loadScript(url) {
  Object.assign(window, {
    homecrawlFile: (/** @type {string} */ text) =>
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

/** @param {URL} url @param {RequestCache} cache */
async function download(url, cache) {
  const response = await fetch(url, { cache });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

class Table {
  /** @param {Uint8Array} data */
  constructor(data) {
    let offset = data.indexOf(10) + 1;
    /** @type {{columns: [string, number, number][], tails: Record<string, number[][]>}} */
    this.header = JSON.parse(decode(data.subarray(0, offset)));
    /** @type {Record<string, Uint32Array>} */
    this.columns = {};
    for (const [name, length, width] of this.header.columns) {
      const column = (this.columns[name] = new Uint32Array(length));
      for (let plane = 0; plane < width; plane++) {
        for (let n = 0; n < length; n++) column[n] |= data[offset++] << (8 * plane);
      }
    }
    const { count = [], hash = [], base = [] } = this.columns;
    this.starts = [0, ...accumulate(count)];
    this.hashes = accumulate(hash, base[0]);
    this.keys = offset < data.length ? decode(data.subarray(offset)).split("\n") : [];
  }
}

class Postings {
  /** @param {string} key @param {Table} table @param {number} place @param {string} file
   * @param {number} step */
  constructor(key, table, place, file, step) {
    const { weight, rest, count, first } = table.columns;
    this.key = key;
    this.step = step;
    this.weight = weight[place];
    this.total = count[place] + rest[place];
    /** @type {Chunk[]} */
    this.chunks = (table.header.tails[place] ?? []).map(([first, n, size]) => ({
      first,
      file: `${file}-${n}`,
      size,
    }));
    /** @type {Set<Chunk | undefined>} */
    this.unread = new Set(this.chunks);
    /** @type {Map<number, number>} */
    this.impacts = new Map();
    /** Only those that are not 0. @type {Map<number, number>} */
    this.blocks = new Map();
    this.add(table, first[place], table.starts[place], table.starts[place + 1]);
  }

  /** @param {Table} table @param {number} page */
  add(table, page, start = 0, end = table.columns.gap.length) {
    const { gap, impact, block } = table.columns;
    for (let n = start; n < end; n++) {
      this.impacts.set((page += gap[n]), impact[n]);
      if (block[n]) this.blocks.set(page, block[n]);
    }
  }

  /** @param {number} page @returns {Chunk | undefined} */
  chunkFor(page) {
    return this.chunks[bisect(this.chunks, (chunk) => chunk.first <= page) - 1];
  }
}

class Index {
  /** @param {URL} base @param {RequestCache} cache */
  static async open(base, cache) {
    const text =
      base.protocol === "file:"
        ? await loadScript(new URL("homecrawl-manifest.js", base)).catch(() => {
            throw new Error("to open this page from disk, build it with `index --offline`");
          })
        : decode(await download(new URL("homecrawl.json", base), cache));
    const manifest = JSON.parse(text);
    if (manifest.homecrawl !== VERSION) {
      throw new Error(
        `the index is in format ${manifest.homecrawl}, and this page reads format ${VERSION}`,
      );
    }
    return new Index(base, manifest);
  }

  /** @param {URL} base @param {Manifest} manifest */
  constructor(base, manifest) {
    this.base = base;
    this.manifest = manifest;
    this.groupFirsts = manifest.groups.firsts.split(" ");
    /** @type {Map<string, any>} */
    this.files = new Map();
    /** @type {Map<string, Promise<void>>} */
    this.requests = new Map();
    if (manifest.directory) this.files.set("d0", readDirectory(manifest.directory));
  }

  /** @param {string[]} names */
  load(names) {
    return Promise.all(
      names.map((name) => {
        if (!this.files.has(name) && !this.requests.has(name)) {
          this.requests.set(
            name,
            this.fetchFile(name).finally(() => this.requests.delete(name)),
          );
        }
        return this.requests.get(name);
      }),
    );
  }

  /** @param {string} name */
  async fetchFile(name) {
    const { folder, offline } = this.manifest;
    const url = new URL(`${folder}/${name}.${offline ? "js" : "bin"}`, this.base);
    const bytes = offline
      ? Uint8Array.from(atob(await loadScript(url)), (character) => character.charCodeAt(0))
      : await download(url, "default");
    this.files.set(name, name[0] === "t" ? readBlock(bytes) : readFile(name, await inflate(bytes)));
  }

  /** Runs synchronous work again and again, until every file that it asks for is here.
   * @template T @param {() => T} work @returns {Promise<T>} */
  async settle(work) {
    for (;;) {
      try {
        return work();
      } catch (error) {
        if (!(error instanceof Missing)) throw error;
        await this.load([error.message]);
      }
    }
  }

  /** @param {string} name */
  file(name) {
    if (!this.files.has(name)) throw new Missing(name);
    return this.files.get(name);
  }

  /** @param {string} word */
  shardOf(word) {
    const group = bisect(this.groupFirsts, (first) => first <= word) - 1;
    const place = bisect(this.file(`d${group}`).firsts, (first) => first <= word) - 1;
    return group * this.manifest.groups.size + place;
  }

  /** @param {number} shard @returns {number} */
  commonness(shard) {
    const { size } = this.manifest.groups;
    return this.file(`d${Math.floor(shard / size)}`).common[shard % size];
  }

  /** @param {number} number @returns {Table} */
  shard(number) {
    return this.file(`w${number}`);
  }

  /** @param {string} stem */
  word(stem) {
    const number = this.shardOf(stem);
    const table = this.shard(number);
    const place = placeOf(table.keys, stem);
    return table.keys[place] === stem ? new Postings(stem, table, place, `w${number}`, 1) : null;
  }

  /** @param {number} hash */
  sequenceFile(hash) {
    return `p${Math.floor((hash * this.manifest.sequenceShards) / 2 ** 32)}`;
  }

  /** @param {string} label @param {number} hash */
  sequence(label, hash) {
    const file = this.sequenceFile(hash);
    const table = this.file(file);
    const place = placeOf(table.hashes, hash);
    const step = this.manifest.ranking.sequenceStep;
    return table.hashes[place] === hash ? new Postings(label, table, place, file, step) : null;
  }

  /** @param {[Postings, Chunk][]} chunks */
  async readChunks(chunks) {
    await this.load(chunks.map(([, chunk]) => chunk.file));
    for (const [postings, chunk] of chunks) {
      if (postings.unread.delete(chunk)) postings.add(this.file(chunk.file), chunk.first);
    }
  }

  /** @param {string} word @returns {string[]} */
  spellings(word) {
    const letters = [...word];
    const ends = [`^${letters.slice(0, 2).join("")}`, `${letters.slice(-2).join("")}$`];
    const names = [...new Set(ends.map((end) => `s${crc32(end) % this.manifest.spellingFiles}`))];
    this.load(names).catch(() => {}); // both at once; `settle` meets any failure
    return names.flatMap((name) => this.file(name));
  }

  /** @param {string} name */
  fieldFile(name) {
    return `f${this.manifest.fields.findIndex((field) => field.name === name)}`;
  }

  /** @param {string} name @returns {[string, number[]][]} */
  field(name) {
    return this.file(this.fieldFile(name));
  }

  /** @param {number[]} runs */
  pagesIn(runs) {
    const slots = this.file("n0");
    const pages = [];
    for (let n = 0; n < runs.length; n += 2) {
      for (let page = runs[n]; page <= runs[n + 1]; page++) {
        if (page % 2 ** SLOT_BITS < slots[page >> SLOT_BITS]) pages.push(page);
      }
    }
    return pages;
  }

  /** @param {number} page @param {number} block @returns {Promise<Piece[]>} */
  async pieces(page, block) {
    const name = `t${(page >> SLOT_BITS) + block}`;
    await this.load([name]);
    return this.file(name)(page);
  }
}

/** @param {Directory} group */
const readDirectory = (group) => ({ firsts: group.firsts.split(" "), common: group.common });

/** @param {string} name @param {Uint8Array} data */
function readFile(name, data) {
  switch (name[0]) {
    case "d":
      return readDirectory(JSON.parse(decode(data)));
    case "s":
      return decode(data).split("\n");
    case "f":
      return JSON.parse(decode(data)).map(
        (/** @type {[string, ...number[]]} */ [value, ...gaps]) => [value, accumulate(gaps)],
      );
    case "n":
      return data;
    default:
      return new Table(data);
  }
}

/** Returns a function that unpacks one page's pieces, once. @param {Uint8Array<ArrayBuffer>} data */
function readBlock(data) {
  const start = data.indexOf(10) + 1;
  /** @type {number[][]} */
  const rows = JSON.parse(decode(data.subarray(0, start)));
  const ends = accumulate(
    rows.map((row) => row[1]),
    start,
  );
  /** @type {Promise<Piece>[]} */
  const pieces = [];
  const unpack = async (/** @type {number} */ n) => {
    const text = decode(await inflate(data.subarray(ends[n] - rows[n][1], ends[n])));
    const cut = text.indexOf("\n");
    return { about: JSON.parse(text.slice(0, cut)), text: text.slice(cut + 1) };
  };
  return (/** @type {number} */ page) =>
    Promise.all(rows.flatMap((row, n) => (row[0] === page ? (pieces[n] ??= unpack(n)) : [])));
}
