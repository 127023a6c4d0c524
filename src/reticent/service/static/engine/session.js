// The twin of interview/session.py and reasons.py.

import { asReply, byItem, byWork, LIKE, parseReply, withObserved } from "./answers.js";
import { checkCount, ReticentError, refuseOthers } from "./errors.js";
import { top } from "./linear.js";
import { ofCategory, ofFavourite, ofQuestion, stopsEarly } from "./preview.js";
import { demoted, eligibleItems, members, promoted, varied } from "./rerank.js";

/** @import * as Declared from "../reticent.d.ts" */
/** @import { Stock } from "./catalogue.js" */
/** @import { Parts } from "./parts.js" */
/** @typedef {{ given: any, stock: Stock, ignored: string[], avoided: number[] }} State */

const FORMAT = 3;

function entriesOf(replies) {
  if (replies instanceof Map) return [...replies];
  if (typeof replies === "object" && replies && !Array.isArray(replies)) return Object.entries(replies);
  throw new ReticentError('Give the answers by item id, such as {"260": "like"}.');
}

/** Ratings and events of the model's items, and the ids of the rest. */
export function parseKnown({ catalogue, outline: { scale, events } }, replies) {
  const observed = new Map();
  const ignored = [];
  for (const [item, reply] of entriesOf(replies)) {
    if (catalogue.has(item)) observed.set(catalogue.row(item), parseReply(reply, scale, events));
    else ignored.push(String(item));
  }
  return { observed, ignored };
}

export function parseSaved(text) {
  try {
    const { format = 1, answers, known, available, favourites = [], categories = [], avoid = [] } = JSON.parse(text);
    const isWhole = answers && known && [favourites, categories, avoid].every(Array.isArray);
    if (format <= FORMAT && isWhole) return { answers, known, available, favourites, categories, avoid };
  } catch {
    // The message below fits this too.
  }
  throw new ReticentError("This is not a session that this version can resume. Give the text that to_json() returned.");
}

/**
 * Each result is worked out when it is first needed.
 *
 * @implements {Declared.Session}
 */
export class Session {
  #parts;
  #state;
  #cache = {};

  /**
   * @param {Parts} parts
   * @param {State} state
   */
  constructor(parts, state) {
    this.#parts = parts;
    this.#state = state;
  }

  get questions() {
    return this.#screen.map((row) => this.#shown(row).item);
  }

  get answers() {
    return this.#replies(this.#state.given.answers);
  }

  get known() {
    return this.#replies(this.#state.given.known);
  }

  get favourites() {
    return this.#state.given.favourites.map((row) => this.#parts.outline.items[row]);
  }

  get categories() {
    return this.#state.given.categories.map((position) => this.#parts.outline.categories[position]);
  }

  get avoid() {
    return this.#state.avoided.map((position) => this.#parts.outline.categories[position]);
  }

  get ignored() {
    return [...this.#state.ignored];
  }

  get vector() {
    return this.#parts.vector(this.#evidence);
  }

  answer(replies) {
    const { catalogue, outline } = this.#parts;
    const { given } = this.#state;
    const answers = new Map(given.answers);
    for (const [item, reply] of entriesOf(replies)) answers.set(catalogue.row(item), parseReply(reply, outline.scale));
    return new Session(this.#parts, { ...this.#state, given: { ...given, answers } });
  }

  observe(events) {
    const { observed, ignored } = parseKnown(this.#parts, events);
    return new Session(this.#parts, {
      ...this.#state,
      given: withObserved(this.#state.given, observed),
      ignored: [...new Set([...this.#state.ignored, ...ignored])],
    });
  }

  /**
   * @param {number} n
   * @param {Declared.RecommendOptions} options
   */
  recommend(n = 10, { exclude = [], novelty = 0, variety = 0, categories = [], ...others } = {}) {
    refuseOthers(others);
    checkCount(n);
    for (const [name, value] of Object.entries({ novelty, variety })) {
      if (!(value >= 0 && value <= 1)) throw new ReticentError(`${name} can't be ${value}. Give a number from 0 to 1.`);
    }
    const { catalogue, outline } = this.#parts;
    const evidence = this.#evidence;
    let eligible = eligibleItems(evidence, this.#open);
    for (const row of catalogue.findRows(exclude)) eligible[catalogue.works[row]] = 0;
    const wanted = catalogue.positions(categories);
    if (wanted.length) eligible = members(outline, wanted).map((isMember, row) => isMember && eligible[row]);

    const ranking = this.#parts.rank(evidence);
    const discount = (row) => (novelty ? this.#parts.fame[row] ** (2 * novelty) : 1);
    const novel = ranking.odds.map((odds, row) => odds / discount(row));
    const { odds: keys, factor } = promoted(novel, evidence, eligible, outline);
    for (const row of demoted(keys, evidence, eligible, outline)) keys[row] = 0;
    const rows = variety ? varied(keys, evidence, eligible, n, variety, outline) : top(keys, eligible, n);
    return rows.map((row) => {
      const odds = keys[row] * discount(row);
      const explain = () => this.#parts.ranker.causes(ranking, row, factor).map((cause) => this.#reason(cause));
      return {
        ...this.#shown(row),
        score: odds / (1 + odds),
        get because() {
          return explain();
        },
      };
    });
  }

  exposure() {
    const guesses = this.#parts.exposure(this.#evidence);
    const named = ({ name, classes }, at) => {
      const probabilities = Object.fromEntries(classes.map((value, i) => [value, guesses[at][i]]));
      const [mean, std] = classes.length ? [null, null] : guesses[at];
      return [name, { probabilities, mean, std }];
    };
    return Object.fromEntries(this.#parts.outline.attributes.map(named));
  }

  preview({ categories = [], favourites = [], ...others } = {}) {
    refuseOthers(others);
    const parts = this.#parts;
    const { catalogue, outline } = parts;
    const named = ({ item, title }, effectsOf, subject) => ({
      item,
      title,
      ...effectsOf(parts, this.#evidence, subject, this.#open),
    });
    const asItem = (name) => ({ item: name, title: name });
    const choices = [
      ...catalogue.positions(categories).map((at) => named(asItem(outline.categories[at]), ofCategory, at)),
      ...catalogue.rows(favourites).map((row) => named(catalogue.item(row), ofFavourite, catalogue.works[row])),
    ];
    return choices.length ? choices : this.#screen.map((row) => named(this.#shown(row), ofQuestion, row));
  }

  to_json() {
    const { catalogue, outline } = this.#parts;
    const { stock } = this.#state;
    const { answers, known, favourites, categories, avoid } = this;
    const available = stock === catalogue.stock ? null : outline.items.filter((_, row) => stock.items[row]);
    return JSON.stringify({
      format: FORMAT,
      model: outline.id,
      answers,
      known,
      available,
      favourites,
      categories,
      avoid,
    });
  }

  get #evidence() {
    this.#cache.evidence ??= byWork(this.#state.given, this.#parts.catalogue.works);
    return this.#cache.evidence;
  }

  /** The works that may be asked and recommended. */
  get #open() {
    const { stock, avoided } = this.#state;
    if (!avoided.length) return stock.works;
    const open = stock.works.slice();
    members(this.#parts.outline, avoided).forEach((isAvoided, row) => {
      if (isAvoided) open[this.#parts.catalogue.works[row]] = 0;
    });
    return open;
  }

  /** @returns {number[]} */
  get #screen() {
    if (!this.#cache.screen) {
      const screen = this.#parts.screen(this.#evidence, this.#open);
      this.#cache.screen = stopsEarly(this.#parts, this.#evidence, screen, this.#open) ? [] : screen;
    }
    return this.#cache.screen;
  }

  /** A work's available variant. */
  #shown(row) {
    return this.#parts.catalogue.item(this.#state.stock.substitutes.get(row) ?? row);
  }

  /** @returns {Declared.Reason} It names the variant that the person named. */
  #reason({ row, category, effect }) {
    const { catalogue, outline } = this.#parts;
    if (row === undefined) return { kind: "category", item: null, title: outline.categories[category], effect };
    const { given } = this.#state;
    const isOfWork = (variant) => catalogue.works[variant] === row;
    const favourite = given.favourites.findLast(isOfWork);
    const liked = () => [...byItem(given)].findLast(([variant, { kind }]) => kind === LIKE && isOfWork(variant))[0];
    const { item, title } = catalogue.item(favourite ?? liked());
    return { kind: favourite === undefined ? "like" : "favourite", item, title, effect };
  }

  #replies(answers) {
    return Object.fromEntries([...answers].map(([row, answer]) => [this.#parts.outline.items[row], asReply(answer)]));
  }
}
