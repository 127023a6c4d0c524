// The twin of interview/model.py.

import { ascending, parseReply } from "./answers.js";
import { readBundle } from "./bundle.js";
import { checkCount, ReticentError, refuseOthers } from "./errors.js";
import { Parts } from "./parts.js";
import { TitleIndex } from "./search.js";
import { parseKnown, parseSaved, Session } from "./session.js";

/** @import * as Declared from "../reticent.d.ts" */

/** @type {typeof Declared.load} */
export async function load(source) {
  // The copy has a buffer of its own. A view, such as Node's Buffer, may be a part of a larger one.
  if (ArrayBuffer.isView(source))
    return new Model(new Uint8Array(source.buffer, source.byteOffset, source.byteLength).slice().buffer);
  if (typeof source !== "string" && !(source instanceof URL)) return new Model(source);
  const response = await fetch(source).catch((cause) => {
    throw new ReticentError(`Can't fetch ${source}. For a file on disk, give its bytes.`, { cause });
  });
  if (!response.ok) throw new ReticentError(`${source} came back with status ${response.status}.`);
  const folder = new URL(source, globalThis.document?.baseURI ?? globalThis.location?.href).pathname.replace(
    /[^/]*$/,
    "",
  );
  return new Model(await response.arrayBuffer(), folder);
}

/** @implements {Declared.Model} */
class Model {
  #parts;
  #index;

  constructor(buffer, folder = "") {
    const { outline, arrays } = readBundle(buffer);
    const { questions, per_screen, length_varies, ratings, scale } = outline;
    this.#parts = new Parts(arrays, outline);
    this.id = outline.id;
    this.items = this.#parts.catalogue.ids;
    this.categories = outline.offered.map((position) => outline.categories[position]);
    this.attributes = Object.fromEntries(outline.attributes.map(({ name, classes }) => [name, classes]));
    const search = arrays.searchable.length > 0;
    this.settings = { questions, per_screen, length_varies, ratings, implicit: scale.implicit, search };
    this.folder = folder;
  }

  has(item) {
    return this.#parts.catalogue.has(item);
  }

  item(item) {
    return this.#parts.catalogue.item(this.#parts.catalogue.row(item));
  }

  title(item) {
    return this.item(item).title;
  }

  search(text, n = 10) {
    if (typeof text !== "string") throw new ReticentError("Give the text to search for.");
    checkCount(n);
    const { catalogue, outline, arrays } = this.#parts;
    this.#index ??= new TitleIndex(outline.titles, arrays.searchable, outline.texts);
    return this.#index.find(text, n).map((row) => catalogue.item(catalogue.stock.substitutes.get(row) ?? row));
  }

  start(options = {}) {
    return this.#start(options, []);
  }

  /**
   * @param {Declared.StartOptions} options
   * @param {string[]} leftOut
   */
  #start({ known = {}, available = null, favourites = [], categories = [], avoid = [], ...others }, leftOut) {
    refuseOthers(others);
    const { catalogue, outline } = this.#parts;
    const { observed, ignored } = parseKnown(this.#parts, known);
    const given = {
      answers: new Map(),
      known: observed,
      favourites: ascending(catalogue.rows(favourites)),
      categories: ascending(catalogue.positions(categories)),
    };
    if (!this.#takesFavourites && given.favourites.length) {
      throw new ReticentError("This model takes no favourites, as they would tell too much.");
    }
    const avoided = ascending(catalogue.positions(avoid));
    for (const position of given.categories) {
      const name = outline.categories[position];
      if (!this.#takesCategory(position)) throw new ReticentError(`The category "${name}" would tell too much.`);
      if (avoided.includes(position))
        throw new ReticentError(`"${name}" is both picked and avoided. Leave it out of one.`);
    }
    const stock = available ? catalogue.limitedTo(available) : catalogue.stock;
    return new Session(this.#parts, { given, stock, ignored: [...new Set([...leftOut, ...ignored])], avoided });
  }

  resume(saved) {
    const { catalogue, outline } = this.#parts;
    const { answers, known, available, favourites, categories, avoid } = parseSaved(saved);
    const fits = (events) => (entry) => {
      try {
        return this.has(entry[0]) && parseReply(entry[1], outline.scale, events);
      } catch {
        return false;
      }
    };
    const fitting = (replies, events) => Object.fromEntries(Object.entries(replies).filter(fits(events)));
    const avoidable = avoid.filter((name) => catalogue.findCategory(name) !== undefined);
    const avoided = catalogue.positions(avoidable);
    const isOpen = (position) => position !== undefined && this.#takesCategory(position) && !avoided.includes(position);
    const kept = {
      known: fitting(known, outline.events),
      available,
      favourites: favourites.filter((item) => this.#takesFavourites && this.has(item)),
      categories: categories.filter((name) => isOpen(catalogue.findCategory(name))),
      avoid: avoidable,
    };
    const answered = fitting(answers);
    const leftOut = [
      ...Object.keys(answers).filter((item) => !Object.hasOwn(answered, item)),
      ...favourites.filter((item) => !kept.favourites.includes(item)),
      ...categories.filter((name) => !kept.categories.includes(name)),
      ...avoid.filter((name) => !kept.avoid.includes(name)),
      ...Object.keys(known).filter((item) => !Object.hasOwn(kept.known, item)),
    ];
    return this.#start(kept, leftOut).answer(answered);
  }

  /** A leak budget covers only the opening that the model offers. */
  get #takesFavourites() {
    return this.settings.search || !this.#parts.outline.protect;
  }

  #takesCategory(position) {
    const { protect, offered } = this.#parts.outline;
    return !protect || offered.includes(position);
  }
}
