// The twin of interview/session.py.

import { KINDS, byItem, isSeen, parseReply, replaces } from "./answers.js";
import { readBundle } from "./bundle.js";
import { sum, top } from "./linear.js";
import { Parts } from "./parts.js";
import { demoted, eligibleItems, members, promoted } from "./rerank.js";
import { TitleIndex } from "./search.js";

const MOST_SUCCESSORS = 16;

/** A session with no opening and no answers, on the model at this address. */
export async function start(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} came back with status ${response.status}.`);
  const { outline, arrays } = readBundle(await response.arrayBuffer());
  const model = {
    outline,
    arrays,
    parts: new Parts(arrays, outline),
    rows: new Map(outline.items.map((item, row) => [item, row])),
    available: Uint8Array.from(arrays.available),
  };
  return (model.first = new Session(model, { categories: [], favourites: [] }, new Map(), new Map()));
}

/** Never changes: `answer` returns a new one. Each result is worked out when it is first needed. */
class Session {
  #model;
  #opening;
  #evidence;
  #known;
  #open;
  #cache = {};
  #successors = new Map();

  /** `answers` and `known` are Maps from item id to "like", "dislike", "unknown", "skip", a rating or an event. */
  constructor(model, opening, answers, known) {
    const { outline, rows, available } = (this.#model = model);
    this.outline = outline;
    this.answers = answers;
    this.#opening = opening;
    this.#known = known;
    const parsed = (replies, events) => new Map([...replies].map(([id, reply]) => [rows.get(id), parseReply(reply, outline.scale, events)]));
    const ascending = (numbers) => numbers.sort((a, b) => a - b);
    const positions = (names) => ascending(names.map((name) => outline.category_positions[outline.categories.indexOf(name)]));
    this.#evidence = {
      answers: parsed(answers),
      known: parsed(known, outline.events),
      favourites: ascending(opening.favourites.map((item) => rows.get(item))),
      categories: positions(opening.categories),
    };
    const avoided = opening.avoid?.length && members(outline, positions(opening.avoid));
    this.#open = avoided ? available.map((is, row) => is && !avoided[row]) : available;
  }

  /** The session that everyone starts from. */
  get first() {
    return this.#model.first;
  }

  /** `opening` has the names of `categories` and the ids of `favourites`, and may name categories to `avoid`. */
  opened(opening) {
    return new Session(this.#model, opening, this.answers, this.#known);
  }

  /** The same answers give the same session, so the page can work it out before they are given. */
  answer(answers) {
    const key = JSON.stringify([...answers]);
    if (!this.#successors.has(key)) {
      if (this.#successors.size >= MOST_SUCCESSORS) this.#successors.clear();
      this.#successors.set(key, new Session(this.#model, this.#opening, new Map([...this.answers, ...answers]), this.#known));
    }
    return this.#successors.get(key);
  }

  /** Later ratings and events, as pairs of an item id and a reply. Unknown ids are ignored. */
  observe(events) {
    const { rows, outline } = this.#model;
    const before = byItem(this.#evidence);
    const answers = new Map(this.answers);
    const known = new Map(this.#known);
    for (const [item, reply] of events) {
      const observed = parseReply(reply, outline.scale, outline.events);
      if (!rows.has(item) || !replaces(observed, before.get(rows.get(item)))) continue;
      known.set(item, reply);
      const answered = this.#evidence.answers.get(rows.get(item));
      if (answered && isSeen(answered) && isSeen(observed)) answers.set(item, observed.rating ?? KINDS[observed.kind]);
    }
    return new Session(this.#model, this.#opening, answers, known);
  }

  /** Whether this model has the item, and offers the reply. */
  accepts(item, reply) {
    return this.#model.rows.has(item) && (typeof reply === "string" || this.outline.ratings.includes(reply));
  }

  get questions() {
    return (this.#cache.questions ??= this.#screen().map(this.#entryAt));
  }

  /** The recommendations, best first. */
  get picks() {
    return (this.#cache.picks ??= this.recommend(this.outline.list_length));
  }

  recommend(count) {
    const { keys, eligible } = this.#reranked;
    return top(keys, eligible, count).map((row) => ({ ...this.#entryAt(row), score: keys[row] / (1 + keys[row]) }));
  }

  /** For each of `picks`, its reasons. */
  get reasons() {
    return this.picks.map(({ item }) => this.reasonsFor(item));
  }

  /** The favourites, likes and categories that a pick owes most to, strongest first. */
  reasonsFor(item) {
    const { parts, rows, outline: { categories, category_positions } } = this.#model;
    const causes = parts.ranker.causes(parts.rank(this.#evidence), rows.get(item), this.#reranked.factor);
    return causes.map(({ row, category, effect }) => {
      if (row === undefined) return { kind: "category", title: categories[category_positions.indexOf(category)], effect };
      const { item, title } = this.#entryAt(row);
      return { kind: this.#evidence.favourites.includes(row) ? "favourite" : "like", item, title, effect };
    });
  }

  /** In the order of `outline.attributes`: each class's chance, or a mean and a deviation. */
  exposure() {
    return this.outline.attributes.map((attribute) => Array.from(this.#belief.exposure(attribute)));
  }

  /** How many more of the picks the person should like after answering an open question, as a share. */
  gain(item) {
    return this.#model.parts.gain(this.#evidence, this.#model.rows.get(item), this.#open);
  }

  get vector() {
    const vector = this.#belief.vector();
    return vector.length ? Array.from(vector) : null;
  }

  get canSearch() {
    return this.#model.arrays.searchable.length > 0;
  }

  search(text, count) {
    this.#model.index ??= new TitleIndex(this.outline.titles, this.#model.arrays.searchable, this.outline.texts);
    return this.#model.index.find(text, count).map(this.#entryAt);
  }

  entry(item) {
    return this.#entryAt(this.#model.rows.get(item));
  }

  /** The item's own, among those that the opening offers. */
  categoriesOf(item) {
    const { categories, category_positions, item_categories } = this.outline;
    const own = item_categories[this.#model.rows.get(item)];
    return categories.filter((_, at) => own.includes(category_positions[at]));
  }

  #screen() {
    const { parts, outline: { stop_early, min_answers, per_screen, items } } = this.#model;
    const { answers } = this;
    const screen = parts.screen(this.#evidence, this.#open);
    const mayStop = stop_early !== null && answers.size >= min_answers && answers.size % per_screen === 0;
    return mayStop && sum(screen.map((row) => this.gain(items[row]))) < stop_early ? [] : screen;
  }

  #entryAt = (row) => {
    const { items, titles, pictures } = this.outline;
    return { item: items[row], title: titles[row], picture: pictures[row] };
  };

  get #belief() {
    return this.#model.parts.believe(this.#evidence);
  }

  get #reranked() {
    if (this.#cache.reranked) return this.#cache.reranked;
    const eligible = eligibleItems(this.#evidence, this.#open);
    const { odds, factor } = promoted(this.#model.parts.rank(this.#evidence).odds, this.#evidence, eligible, this.outline);
    const keys = odds.slice();
    for (const row of demoted(keys, this.#evidence, eligible, this.outline)) keys[row] = 0;
    return (this.#cache.reranked = { keys, eligible, factor });
  }
}
