// The twin of interview/mixture/interviewer.py. Answers are a Map from item row to answer.

import { DISLIKE, LIKE, SKIP, UNKNOWN } from "./answers.js";
import { QuestionSelector } from "./selection.js";
import { addScaled, dot, normalised, times } from "./linear.js";
import { Likelihood } from "./posterior.js";

export class Mixture {
  constructor(parameters, outline) {
    this.parameters = parameters;
    this.outline = outline;
    this.likelihood = new Likelihood(parameters, outline.config);
    this.selector = new QuestionSelector(this.likelihood, outline.stars);
    this.positions = new Map(Array.from(parameters.profiled, (row, position) => [row, position]));
  }

  believe(answers) {
    const ignored = this.outline.scale.implicit ? [SKIP, DISLIKE] : [SKIP];
    const observations = [...answers]
      .filter(([row, { kind }]) => this.positions.has(row) && !ignored.includes(kind))
      .map(([row, answer]) => ({ item: this.positions.get(row), ...answer }));
    return new MixtureBelief(this, observations);
  }

  screen(belief, isOpen, asked) {
    const { parameters: p, outline: { questions, per_screen } } = this;
    if (asked >= questions * per_screen) return [];
    const count = per_screen - (asked % per_screen);
    const rowOf = (candidate) => p.profiled[p.candidates[candidate]];
    const open = [...p.candidates.keys()].filter((candidate) => isOpen(rowOf(candidate)));
    const rows = this.selector.choose(belief.posterior, open, count).map(rowOf);
    for (let position = 0; position < p.profiled.length && rows.length < count; position++) {
      const row = p.profiled[position];
      if (p.askable[position] && isOpen(row) && !rows.includes(row)) rows.push(row);
    }
    return rows;
  }
}

class MixtureBelief {
  constructor(mixture, observations) {
    this.mixture = mixture;
    this.observations = observations;
    this.posterior = mixture.likelihood.update(observations);
  }

  appeal() {
    const { parameters: p, outline, likelihood } = this.mixture;
    const { state, weights, innovations } = this.posterior;
    const { recall, max_seen, n_widely_seen } = outline.config;
    const ifUnseen = (liked, seen) => liked / (1 - recall * Math.min(Math.max(seen, 0), max_seen));
    const odds = times(p.like_loadings, state);
    for (let item = 0; item < odds.length; item++) odds[item] = (1 + odds[item]) * p.like_rates[item];
    times(p.seen_loadings.slice(0, n_widely_seen), state).forEach((lift, item) => {
      odds[item] = ifUnseen(odds[item], (1 + lift) * p.seen_rates[item]);
    });
    for (const { item, kind } of this.observations) {
      if (kind !== UNKNOWN || !likelihood.candidateOf.has(item)) continue;
      const [disliked, liked] = likelihood.thumbShares[likelihood.candidateOf.get(item)];
      odds[item] = dot(weights, liked.map((share, k) => ifUnseen(share, disliked[k] + share)));
    }
    this.observations.forEach(({ item, kind }, i) => {
      if (kind === UNKNOWN || !likelihood.candidateOf.has(item)) return;
      const candidate = likelihood.candidateOf.get(item);
      p.link_items[candidate].forEach((linked, link) => {
        odds[linked] += p.link_strengths[candidate][link] * innovations[i];
      });
    });

    const appeal = new Float64Array(outline.items.length).fill(-Infinity);
    for (let item = 0; item < odds.length; item++) {
      const positive = Math.max(odds[item], 0);
      appeal[p.profiled[item]] = positive / (1 + positive);
    }
    return appeal;
  }

  exposure({ classes, start, stop }) {
    const p = this.mixture.parameters;
    const shifts = times(p.target_loadings.slice(start, stop), this.posterior.state);
    const means = p.target_means.slice(start, stop);
    if (classes.length) {
      const most = Math.max(...shifts);
      return normalised(means.map((mean, i) => Math.max(mean, 1e-9) * Math.exp(shifts[i] - most)));
    }
    const [before, after] = p.target_spreads.map((spreads) => spreads[start]);
    return [means[0] + shifts[0], before + this.#progress() * (after - before)];
  }

  vector() {
    const p = this.mixture.parameters;
    return addScaled(times(p.vector_loadings, this.posterior.state), 1, p.vector_mean);
  }

  /** Pairs of an answer to an open question and its chance. */
  chances(row) {
    const { parameters, outline, likelihood, positions } = this.mixture;
    const chances = times(likelihood.chancesOf(positions.get(row)), this.posterior.weights);
    const [low, high] = outline.stars ? parameters.thumbs[positions.get(row)] : [];
    const answers = [{ kind: UNKNOWN }, { kind: DISLIKE, rating: low }, { kind: LIKE, rating: high }];
    return answers.map((answer) => [answer, chances[answer.kind]]);
  }

  #progress() {
    const { questions, per_screen, config } = this.mixture.outline;
    return Math.min(this.observations.length / (questions * per_screen), 1) ** config.progress_exponent;
  }
}
