// The twin of interview/mixture/interviewer.py. Answers are a Map from item row to answer,
// and an opening is {favourites, categories}, as item rows and category positions.

import { DISLIKE, isSeen, LIKE, SKIP, UNKNOWN } from "./answers.js";
import { normalised, sum, times } from "./linear.js";
import { Likelihood } from "./posterior.js";
import { openingPrior } from "./priors.js";
import { itemScores } from "./scoring.js";
import { QuestionSelector } from "./selection.js";

const positionsOf = (values) => new Map(Array.from(values, (value, position) => [value, position]));

export class Mixture {
  constructor(parameters, outline) {
    this.parameters = parameters;
    this.outline = outline;
    this.likelihood = new Likelihood(parameters, outline.config);
    this.selector = new QuestionSelector(this.likelihood, outline.stars);
    this.positions = positionsOf(parameters.profiled);
  }

  believe(answers, { favourites = [], categories = [], known = new Map(), answers: asked = answers } = {}) {
    const history = { length: [...known.values()].filter(isSeen).length, asked: asked.size };
    return new MixtureBelief(this, answers, { favourites, categories }, history);
  }

  screen(belief, isOpen, asked) {
    const {
      parameters: p,
      outline: { questions, per_screen, item_categories },
    } = this;
    if (asked >= questions * per_screen) return [];
    const count = per_screen - (asked % per_screen);
    const rowOf = (candidate) => p.profiled[p.candidates[candidate]];
    const multiplier = belief.opened ? () => 1 : this.#exploration(belief.observations);
    const open = [...p.candidates.keys()]
      .filter((candidate) => belief.opened || candidate < p.n_general)
      .filter((candidate) => isOpen(rowOf(candidate)))
      .map((candidate) => ({ candidate, multiplier: multiplier(item_categories[rowOf(candidate)]) }));
    const rows = this.selector.choose(belief.posterior, open, count).map(rowOf);
    for (let position = 0; position < p.profiled.length && rows.length < count; position++) {
      const row = p.profiled[position];
      if (p.askable[position] && isOpen(row) && !rows.includes(row)) rows.push(row);
    }
    return rows.slice(0, count);
  }

  /** The twin of `Exploration`: from a candidate's categories to the multiplier of its gain. */
  #exploration(observations) {
    const {
      parameters: p,
      outline: { config, item_categories },
    } = this;
    if (observations.length < config.explore_after || observations.some(({ kind }) => kind !== UNKNOWN)) return () => 1;
    const missed = observations.flatMap(({ item }) => item_categories[p.profiled[item]]);
    const misses = (category) => missed.filter((each) => each === category).length;
    return (own) => config.explore_discount ** (sum(own.map(misses)) / Math.max(own.length, 1));
  }
}

class MixtureBelief {
  constructor(mixture, answers, opening, history) {
    const {
      outline: { scale },
      positions,
      likelihood,
    } = mixture;
    this.mixture = mixture;
    this.history = history;
    this.opened = opening.favourites.length + opening.categories.length;
    const profiled = [...answers]
      .filter(([row, { kind }]) => positions.has(row) && kind !== SKIP)
      .map(([row, answer]) => ({ item: positions.get(row), ...answer }));
    this.observations = profiled.filter(({ kind }) => !scale.implicit || kind !== DISLIKE);
    this.posterior = likelihood.update(this.observations, openingPrior(mixture, opening));
  }

  /** A table of the model, or its namesake for those who gave an opening. */
  table(name) {
    return this.mixture.parameters[this.opened ? `opened_${name}` : name];
  }

  scores() {
    return itemScores(this);
  }

  exposure({ classes, start, stop }) {
    const shares = this.#lengthShares();
    const [slopes, offsets, ownSpreads] = this.mixture.parameters.history_calibration.map(
      (table) => (target) => sum(shares.map((share, at) => share * table.flat()[at][start + target])),
    );
    const uncalibrated = times(this.table("target_loadings").slice(start, stop), this.posterior.state);
    const shifts = uncalibrated.map((shift, i) => (1 + slopes(i)) * shift + offsets(i));
    const means = this.mixture.parameters.target_means.slice(start, stop);
    if (classes.length) {
      const most = Math.max(...shifts);
      return normalised(means.map((mean, i) => Math.max(mean, 1e-9) * Math.exp(shifts[i] - most)));
    }
    const [before, after] = this.table("target_spreads").map((spreads) => spreads[start]);
    return [means[0] + shifts[0], (1 - sum(shares)) * (before + this.#progress() * (after - before)) + ownSpreads(0)];
  }

  /** Pairs of an answer to an open question and its chance. */
  chances(row) {
    const { parameters, outline, likelihood, positions } = this.mixture;
    const chances = times(likelihood.chancesOf(positions.get(row)), this.posterior.weights);
    const [low, high] = outline.stars ? parameters.thumbs[positions.get(row)] : [];
    const answers = [{ kind: UNKNOWN }, { kind: DISLIKE, rating: low }, { kind: LIKE, rating: high }];
    return answers.map((answer) => [answer, chances[answer.kind]]);
  }

  /** The twin of `length_shares` in histories.py. */
  #lengthShares() {
    const knots = [0, ...this.mixture.parameters.history_lengths].map(Math.log1p);
    const size = Math.log1p(this.history.length);
    const rises = knots.slice(1).map((knot, at) => Math.min(Math.max((size - knots[at]) / (knot - knots[at]), 0), 1));
    const shares = rises.map((_, at) => Math.max(1 - Math.abs(sum(rises) - at - 1), 0));
    const answered = Math.min(
      this.history.asked / (this.mixture.outline.questions * this.mixture.outline.per_screen),
      1,
    );
    return [1 - answered, answered].flatMap((part) => shares.map((share) => part * share));
  }

  #progress() {
    const { questions, per_screen, config } = this.mixture.outline;
    const share = (this.observations.length + this.opened) / (questions * per_screen);
    return Math.min(share, 1) ** config.progress_exponent;
  }
}
