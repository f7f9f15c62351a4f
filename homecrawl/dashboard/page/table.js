// A sortable table that is updated in place, so that polling never takes the focus or moves a
// button from under the pointer.

import { button, make, setText } from "./dom.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {"name" | "number" | "note" | "actions"} kind
 * @property {(row: any) => string | number} value to sort by, and to tell that a cell has changed
 * @property {(row: any) => Node | string} [show] by default, the value
 */

/**
 * @typedef {object} Options
 * @property {string} label for screen readers
 * @property {string} empty shown in place of no rows
 * @property {number} [shown] the number of rows until "Show more" is pressed
 * @property {string} [sortBy] a column's title; by default, the rows' own order
 * @property {(row: any) => boolean} [isMarked]
 */

const MORE_ROWS = 100;

export class Table {
  /** The first column's value identifies a row. @param {Column[]} columns @param {Options} options */
  constructor(columns, options) {
    this.columns = columns;
    this.options = options;
    this.limit = options.shown ?? 8;
    this.sorted = columns.find((column) => column.title === options.sortBy);
    this.isDescending = true;
    /** @type {any[]} */
    this.rows = [];
    /** Each row has a <tbody>, which can also hold the row that it opens into.
     * @type {Map<string | number, HTMLTableSectionElement>} */
    this.bodies = new Map();
    this.headings = columns.map((column) => this.heading(column));
    this.table = make("table", make("thead", make("tr", ...this.headings)));
    this.table.setAttribute("aria-label", options.label);
    this.empty = make("p.muted", "Loading…");
    this.more = button("", () => {
      this.limit += MORE_ROWS;
      this.draw();
    });
    this.table.hidden = this.more.hidden = true;
    this.element = make("div", this.empty, make("div.table", this.table), this.more);
  }

  /** @param {Column} column */
  heading(column) {
    const sort = () => {
      this.isDescending = this.sorted === column ? !this.isDescending : column.kind !== "name";
      this.sorted = column;
      this.draw();
    };
    const title =
      column.kind === "actions" ? column.title : button(column.title, sort, "button.plain");
    return make(`th.${column.kind}`, title);
  }

  /** New figures. The order is kept while the user is at a row. @param {any[]} rows */
  update(rows) {
    this.rows = rows;
    const isInUse = this.table.querySelector("tbody:hover, tbody :focus-visible");
    if (!isInUse && !document.querySelector("dialog[open]")) {
      this.draw();
      return;
    }
    for (const row of rows) {
      const body = this.bodies.get(this.columns[0].value(row));
      if (body) this.fill(body, row);
    }
    if (!this.bodies.size) this.draw();
  }

  draw() {
    const rows = this.inOrder().slice(0, this.limit);
    const before = this.bodies;
    this.bodies = new Map();
    let previous = this.table.children[0];
    for (const row of rows) {
      const key = this.columns[0].value(row);
      if (this.bodies.has(key)) continue;
      const body = before.get(key) ?? this.newBody();
      this.fill(body, row);
      this.bodies.set(key, body);
      if (previous.nextElementSibling !== body) previous.after(body);
      previous = body;
    }
    for (const [key, body] of before) if (!this.bodies.has(key)) body.remove();
    this.headings.forEach((heading, n) => {
      const order = this.isDescending ? "descending" : "ascending";
      if (this.columns[n] === this.sorted) heading.setAttribute("aria-sort", order);
      else heading.removeAttribute("aria-sort");
    });
    this.table.hidden = !rows.length;
    this.empty.hidden = rows.length > 0;
    setText(this.empty, this.options.empty);
    this.more.hidden = rows.length === this.rows.length;
    setText(this.more, `Show more (${this.rows.length - rows.length} left)`);
  }

  inOrder() {
    const value = this.sorted?.value;
    if (!value) return this.rows;
    const direction = this.isDescending ? -1 : 1;
    return [...this.rows].sort(
      (a, b) => direction * (Number(value(a) > value(b)) - Number(value(a) < value(b))),
    );
  }

  newBody() {
    const body = document.createElement("tbody");
    body.append(make("tr", ...this.columns.map((column) => make(`td.${column.kind}`))));
    return body;
  }

  /** @param {HTMLTableSectionElement} body @param {any} row */
  fill(body, row) {
    body.rows[0].classList.toggle("marked", Boolean(this.options.isMarked?.(row)));
    this.columns.forEach((column, n) => {
      const [cell, value] = [body.rows[0].cells[n], `${column.value(row)}`];
      if (cell.dataset.value === value) return;
      cell.dataset.value = value;
      cell.replaceChildren(column.show ? column.show(row) : value);
    });
  }
}
