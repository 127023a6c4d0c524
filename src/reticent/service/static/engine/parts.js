// The twin of interview/parts.py: an interviewer and the ranker, working on item rows.

import { byItem, DISLIKE, LIKE, SKIP, UNKNOWN, withFavourites } from "./answers.js";
import { Catalogue } from "./catalogue.js";
import { addScaled, sum, top } from "./linear.js";
import { Mixture } from "./mixture.js";
import { Ranker } from "./ranker.js";
import { fame, promoted } from "./rerank.js";
import { Tree } from "./tree.js";

const ENGINES = { mixture: Mixture, tree: Tree };
const RANKER = "ranker.";

export class Parts {
  #beliefs = new WeakMap();
  #rankings = new WeakMap();
  #ownPrior;

  constructor(arrays, outline) {
    const tables = Object.entries(arrays).filter(([name]) => name.startsWith(RANKER));
    this.arrays = arrays;
    this.outline = outline;
    this.catalogue = new Catalogue(outline, arrays);
    this.fame = fame(arrays["ranker.like_rates"], outline);
    this.interviewer = new ENGINES[outline.engine](arrays, outline);
    this.ranker = new Ranker(
      Object.fromEntries(tables.map(([name, table]) => [name.slice(RANKER.length), table])),
      outline,
    );
  }

  believe(evidence) {
    if (!this.#beliefs.has(evidence)) this.#beliefs.set(evidence, this.interviewer.believe(byItem(evidence), evidence));
    return this.#beliefs.get(evidence);
  }

  rank(evidence) {
    if (!this.#rankings.has(evidence))
      this.#rankings.set(evidence, this.ranker.rank(evidence, this.#interview(evidence)));
    return this.#rankings.get(evidence);
  }

  /** The rows of the open questions. */
  screen(evidence, available) {
    const { questions, per_screen } = this.outline;
    const given = withFavourites(evidence);
    const asked = evidence.answers.size;
    if (!this.#onWall(evidence)) {
      return this.interviewer.screen(this.believe(evidence), (row) => available[row] && !given.has(row), asked);
    }
    if (asked >= questions * per_screen) return [];
    const isOpen = new Uint8Array(available.length);
    for (const row of this.arrays.searchable) isOpen[row] = given.has(row) ? 0 : available[row];
    const { odds } = promoted(this.rank(evidence).odds, evidence, isOpen, this.outline);
    return top(odds, isOpen, per_screen - (asked % per_screen));
  }

  /** Per attribute: each class's chance, or a mean and a deviation. */
  exposure(evidence) {
    return this.outline.attributes.map((attribute) => Array.from(this.believe(evidence).exposure(attribute)));
  }

  /** In the team's own recommender, or null. The twin of interview/hand_off.py. */
  vector(evidence) {
    const {
      "hand_off.items": items,
      "hand_off.loadings": loadings,
      "hand_off.intercept": intercept,
      "hand_off.mean": mean,
    } = this.arrays;
    if (!mean) return null;
    const given = withFavourites(evidence);
    if (!evidence.categories.length && [...given.values()].every(({ kind }) => kind === SKIP)) return Array.from(mean);
    const { odds } = this.rank(evidence);
    const vector = intercept.slice();
    items.forEach((row, at) => {
      const { kind, strength } = given.get(row) ?? {};
      const chance = (odds[row] / (1 + odds[row])) ** this.outline.ranking.sharpness;
      addScaled(vector, kind === LIKE ? strength : kind === DISLIKE ? 0 : chance, loadings[at]);
    });
    return Array.from(vector);
  }

  /** Pairs of an answer to an open question and its chance. */
  answerChances(evidence, row) {
    if (!this.#onWall(evidence)) return this.believe(evidence).chances(row);
    const odds = this.rank(evidence).odds[row];
    return [
      [{ kind: UNKNOWN }, 1 / (1 + odds)],
      [{ kind: LIKE }, odds / (1 + odds)],
    ];
  }

  #onWall(evidence) {
    if (!this.outline.has_wall) return false;
    return evidence.categories.length > 0 || [...withFavourites(evidence).values()].some(({ kind }) => kind === LIKE);
  }

  /** The method is shown neither a history nor a dislike. */
  #interview(evidence) {
    const { questions, per_screen } = this.outline;
    const answers = new Map([...evidence.answers].filter(([, { kind }]) => kind === LIKE || kind === UNKNOWN));
    if (!(answers.size || evidence.favourites.length || evidence.categories.length))
      return { progress: 0, changes: null, counted: 0 };
    const whole = !evidence.known.size && answers.size === evidence.answers.size;
    const shown = whole ? evidence : { ...evidence, answers, known: new Map() };
    const scores = this.believe(shown).scores();
    this.#ownPrior ??= this.interviewer.believe(new Map()).scores();
    const changes = scores.map((score, row) => score - this.#ownPrior[row]);
    const likes = [...withFavourites(shown).values()].filter(({ kind }) => kind === LIKE);
    const counted = sum(likes.map(({ strength }) => strength));
    return { progress: Math.min(answers.size / (questions * per_screen), 1), changes, counted };
  }
}
