// The events that an owner can hand to their analytics. Nothing is sent anywhere from here.

const SETTLED_MS = 1000;

export class Events {
  /** @param {HTMLElement} target */
  constructor(target) {
    this.target = target;
    /** @type {{query: string, filters: string[], total: number} | undefined} */
    this.waiting = undefined;
    this.last = "";
    this.timer = 0;
  }

  /** A search counts once the visitor pauses or acts, and not at each letter.
   * @param {string} query @param {string[]} filters @param {number} total */
  searched(query, filters, total) {
    this.cancel();
    this.waiting = { query: query.trim(), filters: [...filters], total };
    this.timer = setTimeout(() => this.flush(), SETTLED_MS);
  }

  cancel() {
    clearTimeout(this.timer);
    this.waiting = undefined;
  }

  flush() {
    const search = this.waiting;
    this.cancel();
    if (!search || this.last === (this.last = JSON.stringify(search))) return;
    this.send("search", search);
    if (!search.total) this.send("no-results", search);
  }

  /** @param {string} query @param {string} url @param {number} rank */
  opened(query, url, rank) {
    this.flush();
    this.send("open", { query: query.trim(), url, rank });
  }

  /** @param {string} name @param {object} detail */
  send(name, detail) {
    const event = new CustomEvent(`homecrawl:${name}`, { detail, bubbles: true, composed: true });
    (this.target.isConnected ? this.target : document).dispatchEvent(event);
  }
}
