// The twin of data/catalogue.py: ids and names become rows and positions here, and nowhere else.

import { ascending } from "./answers.js";
import { ClusterFinder } from "./cluster_names.js";
import { ReticentError } from "./errors.js";

/** @import { Item } from "../reticent.d.ts" */
/** @typedef {{ items: Uint8Array, works: Uint8Array, substitutes: Map<number, number> }} Stock */

const categoryKey = (name) => String(name).trim().toLowerCase();

function aList(given, what) {
  if (typeof given === "string" || !given?.[Symbol.iterator]) {
    throw new ReticentError(`Give a list of ${what}, such as [${JSON.stringify(given)}].`);
  }
  return [...given];
}

export class Catalogue {
  #outline;
  #rows;
  #positions;
  #clusters;

  constructor(outline, { works, available }) {
    this.#outline = outline;
    this.#rows = new Map(outline.items.map((item, row) => [item, row]));
    this.#rows.delete(""); // the rows that the export leaves unnamed
    this.#positions = new Map(outline.categories.map((name, position) => [categoryKey(name), position]));
    /** @type {string[]} */
    this.ids = [...this.#rows.keys()];
    /** Per item, the row that stands for all variants of its work. */
    this.works = works;
    this.stock = this.#stockOf(Uint8Array.from(available));
  }

  has(item) {
    return this.#rows.has(String(item));
  }

  /** @returns {number} */
  row(item) {
    if (!this.has(item)) throw new ReticentError(`There is no item ${JSON.stringify(item)} in this model.`);
    return this.#rows.get(String(item));
  }

  rows(items) {
    return aList(items, "item ids").map((item) => this.row(item));
  }

  /** Those of the items that it has. */
  findRows(items) {
    return this.rows(aList(items, "item ids").filter((item) => this.has(item)));
  }

  /** A category's position, by its name in any case, or by another model's name for a taste cluster. */
  findCategory(name) {
    const position = this.#positions.get(categoryKey(name));
    if (position !== undefined || !this.#outline.clustered) return position;
    this.#clusters ??= new ClusterFinder(this.#outline);
    return this.#clusters.successor(String(name));
  }

  positions(names) {
    const position = (name) => {
      const found = this.findCategory(name);
      if (found === undefined) throw new ReticentError(`There is no category ${JSON.stringify(name)} in this model.`);
      return found;
    };
    return aList(names, "categories").map(position);
  }

  /** @returns {Item} */
  item(row) {
    const { items, titles, links, prices, pictures, categories, item_categories } = this.#outline;
    return {
      item: items[row],
      title: titles[row],
      link: links[row] || null,
      price: prices[row] || null,
      picture: pictures[row] || null,
      categories: item_categories[row].map((position) => categories[position]),
    };
  }

  /** The stock, limited to these ids. They may also name newer items. */
  limitedTo(items) {
    const rows = ascending(this.findRows(items));
    if (!rows.length) throw new ReticentError("None of the available items is in this model.");
    const available = new Uint8Array(this.works.length);
    for (const row of rows) available[row] = this.stock.items[row];
    return this.#stockOf(available);
  }

  /** @returns {Stock} Where the row that stands for a work is not available, a variant is shown. */
  #stockOf(items) {
    const works = new Uint8Array(items.length);
    const substitutes = new Map();
    items.forEach((isAvailable, row) => {
      const work = this.works[row];
      if (!isAvailable || works[work]) return;
      works[work] = 1;
      if (!items[work]) substitutes.set(work, row);
    });
    return { items, works, substitutes };
  }
}
