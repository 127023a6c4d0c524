// The twin of session.py, preview.py, ranking.py and reasons.py in interview/.

import { DISLIKE, KINDS, LIKE, SKIP, UNKNOWN, parseReply } from "./answers.js";
import { readBundle } from "./bundle.js";
import { sum, top } from "./linear.js";
import { Mixture } from "./mixture.js";
import { TitleIndex } from "./search.js";
import { Tree } from "./tree.js";

const ENGINES = { mixture: Mixture, tree: Tree };
const MOST_SUCCESSORS = 16;

/** A session with no opening and no answers, on the model at this address. */
export async function start(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} came back with status ${response.status}.`);
  const { outline, arrays } = readBundle(await response.arrayBuffer());
  const model = {
    outline,
    arrays,
    interviewer: new ENGINES[outline.engine](arrays, outline),
    rows: new Map(outline.items.map((item, row) => [item, row])),
    available: Uint8Array.from(arrays.available),
  };
  return (model.first = new Session(model, { categories: [], favourites: [] }, new Map()));
}

/** Never changes: `answer` returns a new one. Each result is worked out when it is first needed. */
class Session {
  #model;
  #opening;
  #evidence;
  #belief;
  #cache = {};
  #successors = new Map();

  /** `answers` is a Map from item id to "like", "dislike", "unknown", "skip" or a rating. */
  constructor(model, opening, answers) {
    const { outline, interviewer, rows } = (this.#model = model);
    this.outline = outline;
    this.answers = answers;
    this.#opening = opening;
    const parsed = [...answers].map(([id, reply]) => [rows.get(id), parseReply(reply, outline.scale)]);
    this.#evidence = {
      answers: new Map(parsed.sort(([a], [b]) => a - b)),
      favourites: opening.favourites.map((item) => rows.get(item)).sort((a, b) => a - b),
      categories: opening.categories.map((name) => outline.category_positions[outline.categories.indexOf(name)]).sort((a, b) => a - b),
    };
    this.#belief = interviewer.believe(this.#evidence.answers, this.#evidence);
  }

  /** The session that everyone starts from. */
  get first() {
    return this.#model.first;
  }

  /** `opening` has the names of `categories` and the ids of `favourites`. */
  opened(opening) {
    return new Session(this.#model, opening, this.answers);
  }

  /** The same answers give the same session, so the page can work it out before they are given. */
  answer(answers) {
    const key = JSON.stringify([...answers]);
    if (!this.#successors.has(key)) {
      if (this.#successors.size >= MOST_SUCCESSORS) this.#successors.clear();
      this.#successors.set(key, new Session(this.#model, this.#opening, new Map([...this.answers, ...answers])));
    }
    return this.#successors.get(key);
  }

  /** Whether this model has the item, and offers the reply. */
  accepts(item, reply) {
    return this.#model.rows.has(item) && (typeof reply === "string" || this.outline.ratings.includes(reply));
  }

  get questions() {
    return (this.#cache.questions ??= this.#screen().map(this.#entryAt));
  }

  /** The recommendations, best first. Only a few of the items just marked "not seen" get in. */
  get picks() {
    if (this.#cache.picks) return this.#cache.picks;
    const { max_unseen, list_length } = this.outline;
    const [keys, eligible] = [this.#scores.slice(), this.#eligible()];
    const unseen = [...this.#evidence.answers].filter(([row, { kind }]) => kind === UNKNOWN && eligible[row]);
    unseen.sort(([a], [b]) => keys[b] - keys[a] || 0);
    for (const [row] of unseen.slice(max_unseen ?? Infinity)) keys[row] = -Infinity;
    const pick = (row) => ({ ...this.#entryAt(row), score: Math.min(Math.max(keys[row], 0), 1) });
    return (this.#cache.picks = top(keys, eligible, list_length).map(pick));
  }

  /** For each pick, the parts of the evidence without which its score falls most. */
  get reasons() {
    const { most, least_effect, max_score } = this.outline.reasons;
    const odds = (score) => 1 / (1 / Math.min(Math.max(score, 0), max_score) - 1);
    const rests = this.#leavingOneOut();
    return this.picks.map(({ item }) => {
      const row = this.#model.rows.get(item);
      const effect = (rest) => 1 - odds(rest.#scores[row]) / odds(this.#scores[row]);
      return rests
        .map(([kind, title, rest]) => ({ kind, title, effect: this.#scores[row] > 0 ? effect(rest) : 0 }))
        .filter(({ effect }) => effect >= least_effect)
        .sort((a, b) => b.effect - a.effect)
        .slice(0, most);
    });
  }

  /** In the order of `outline.attributes`: each class's chance, or a mean and a deviation. */
  exposure() {
    return this.outline.attributes.map((attribute) => Array.from(this.#belief.exposure(attribute)));
  }

  /** How many more of the picks the person should like after answering an open question, as a share. */
  gain(item) {
    const [row, length] = [this.#model.rows.get(item), this.outline.list_length];
    const others = this.#eligible();
    others[row] = 0;
    const oldList = top(this.#scores.map((score) => Math.max(score, 0)), others, length);
    let [withOldList, withNewList] = [0, 0];
    for (const [answer, chance] of this.#belief.chances(row)) {
      const answers = new Map(this.#evidence.answers).set(row, answer);
      const scores = this.#model.interviewer.believe(answers, this.#evidence).appeal();
      const hits = (list) => sum(list.map((row) => Math.max(scores[row], 0)));
      withOldList += chance * hits(oldList);
      withNewList += chance * hits(top(scores, others, length));
    }
    return withOldList ? Math.max(withNewList / withOldList - 1, 0) : 0;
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
    const { interviewer, available, outline: { stop_early, min_answers, per_screen, items } } = this.#model;
    const { answers, favourites } = this.#evidence;
    const isOpen = (row) => available[row] && !answers.has(row) && !favourites.includes(row);
    const screen = interviewer.screen(this.#belief, isOpen, answers.size);
    const mayStop = stop_early !== null && answers.size >= min_answers && answers.size % per_screen === 0;
    return mayStop && sum(screen.map((row) => this.gain(items[row]))) < stop_early ? [] : screen;
  }

  /** Each part of the evidence as its kind, its title and the session without it. */
  #leavingOneOut() {
    const { categories, favourites } = this.#opening;
    const without = (key, gone) => this.opened({ ...this.#opening, [key]: this.#opening[key].filter((it) => it !== gone) });
    const answered = [...this.#evidence.answers].filter(([, { kind }]) => kind !== SKIP);
    return [
      ...categories.map((name) => ["category", name, without("categories", name)]),
      ...favourites.map((item) => ["favourite", this.entry(item).title, without("favourites", item)]),
      ...answered.map(([row, { kind }]) => {
        const { item, title } = this.#entryAt(row);
        const others = new Map([...this.answers].filter(([other]) => other !== item));
        return [KINDS[kind], title, new Session(this.#model, this.#opening, others)];
      }),
    ];
  }

  #entryAt = (row) => {
    const { items, titles, pictures } = this.outline;
    return { item: items[row], title: titles[row], picture: pictures[row] };
  };

  get #scores() {
    return (this.#cache.scores ??= this.#belief.appeal());
  }

  #eligible() {
    const eligible = this.#model.available.slice();
    for (const row of this.#evidence.favourites) eligible[row] = 0;
    for (const [row, { kind }] of this.#evidence.answers) {
      if (kind === LIKE || kind === DISLIKE) eligible[row] = 0;
    }
    return eligible;
  }
}
