// The twin of interview/session.py and interview/preview.py.

import { DISLIKE, LIKE, parseReply } from "./answers.js";
import { readBundle } from "./bundle.js";
import { sum, top } from "./linear.js";
import { Mixture } from "./mixture.js";
import { Tree } from "./tree.js";

const ENGINES = { mixture: Mixture, tree: Tree };

/** A session with no answers, on the model at this address. */
export async function start(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} came back with status ${response.status}.`);
  const { outline, arrays } = readBundle(await response.arrayBuffer());
  const model = {
    outline,
    interviewer: new ENGINES[outline.engine](arrays, outline),
    rows: new Map(outline.items.map((item, row) => [item, row])),
    available: Uint8Array.from(arrays.available),
  };
  return new Session(model, new Map());
}

/** How far a guess has moved: in probability for a class, in standard deviations for a number. */
export function shift({ classes }, before, after) {
  if (classes.length) return sum(before.map((chance, i) => Math.abs(after[i] - chance))) / 2;
  return before[1] ? Math.abs(after[0] - before[0]) / before[1] : 0;
}

/** Never changes: `answer` returns a new one. */
class Session {
  #model;
  #evidence;
  #belief;
  #appeal;

  /** `answers` is a Map from item id to "like", "dislike", "unknown", "skip" or a rating. */
  constructor(model, answers) {
    const { outline, interviewer, rows, available } = (this.#model = model);
    this.outline = outline;
    this.answers = answers;
    const parsed = [...answers].map(([id, reply]) => [rows.get(id), parseReply(reply, outline.scale)]);
    this.#evidence = new Map(parsed.sort(([a], [b]) => a - b));
    this.#belief = interviewer.believe(this.#evidence);
    this.#appeal = this.#belief.appeal();
    const isOpen = (row) => available[row] && !this.#evidence.has(row);
    const screen = interviewer.screen(this.#belief, isOpen, answers.size);
    this.questions = screen.map((row) => this.#entry(row));
  }

  answer(answers) {
    return new Session(this.#model, new Map([...this.answers, ...answers]));
  }

  recommend(count) {
    const best = top(this.#appeal, this.#eligible(), count);
    return best.map((row) => ({ ...this.#entry(row), score: Math.max(this.#appeal[row], 0) }));
  }

  /** In the order of `outline.attributes`: each class's chance, or a mean and a deviation. */
  exposure() {
    return this.outline.attributes.map((attribute) => Array.from(this.#belief.exposure(attribute)));
  }

  /** The expected gain of answering an open question, and its leak per attribute. */
  preview(item) {
    const { attributes, constants: { LIST_LENGTH } } = this.outline;
    const row = this.#model.rows.get(item);
    const others = this.#eligible();
    others[row] = 0;
    const oldList = top(this.#appeal.map((score) => Math.max(score, 0)), others, LIST_LENGTH);
    const guesses = this.exposure();
    const leak = attributes.map(() => 0);
    let [withOldList, withNewList] = [0, 0];
    for (const [answer, chance] of this.#belief.chances(row)) {
      const then = this.#model.interviewer.believe(new Map(this.#evidence).set(row, answer));
      const appeal = then.appeal();
      const hits = (list) => sum(list.map((row) => Math.max(appeal[row], 0)));
      withOldList += chance * hits(oldList);
      withNewList += chance * hits(top(appeal, others, LIST_LENGTH));
      attributes.forEach((attribute, i) => {
        leak[i] += chance * shift(attribute, guesses[i], then.exposure(attribute));
      });
    }
    return { gain: withOldList ? Math.max(withNewList / withOldList - 1, 0) : 0, leak };
  }

  get vector() {
    const vector = this.#belief.vector();
    return vector.length ? Array.from(vector) : null;
  }

  #entry(row) {
    const { items, titles, pictures } = this.outline;
    return { item: items[row], title: titles[row], picture: pictures[row] };
  }

  #eligible() {
    const eligible = this.#model.available.slice();
    for (const [row, { kind }] of this.#evidence) {
      if (kind === LIKE || kind === DISLIKE) eligible[row] = 0;
    }
    return eligible;
  }
}
