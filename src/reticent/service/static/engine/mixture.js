// The twin of interview/mixture/interviewer.py. Answers are a Map from item row to answer.

import { DISLIKE, LIKE, SKIP, UNKNOWN } from "./answers.js";
import { Chooser } from "./choice.js";
import { addScaled, dot, normalised, times } from "./linear.js";
import { Observer } from "./posterior.js";

export class Mixture {
  constructor(parameters, outline) {
    this.parameters = parameters;
    this.outline = outline;
    this.observer = new Observer(parameters, outline.constants);
    this.chooser = new Chooser(parameters, outline.constants, this.observer, outline.stars);
    this.places = new Map(Array.from(parameters.profiled, (row, place) => [row, place]));
  }

  believe(answers) {
    const ignored = this.outline.scale.implicit ? [SKIP, DISLIKE] : [SKIP];
    const evidence = [...answers]
      .filter(([row, { kind }]) => this.places.has(row) && !ignored.includes(kind))
      .map(([row, answer]) => ({ item: this.places.get(row), ...answer }));
    return new MixtureBelief(this, evidence);
  }

  screen(belief, isOpen, asked) {
    const { parameters: p, outline: { questions, per_screen } } = this;
    if (asked >= questions * per_screen) return [];
    const count = per_screen - (asked % per_screen);
    const rowOf = (candidate) => p.profiled[p.candidates[candidate]];
    const open = [...p.candidates.keys()].filter((candidate) => isOpen(rowOf(candidate)));
    const rows = this.chooser.choose(belief.posterior, open, count).map(rowOf);
    for (let place = 0; place < p.profiled.length && rows.length < count; place++) {
      const row = p.profiled[place];
      if (p.askable[place] && isOpen(row) && !rows.includes(row)) rows.push(row);
    }
    return rows;
  }
}

class MixtureBelief {
  constructor(mixture, evidence) {
    this.mixture = mixture;
    this.evidence = evidence;
    this.posterior = mixture.observer.observe(evidence);
  }

  appeal() {
    const { parameters: p, outline, observer } = this.mixture;
    const { state, weights, surprises } = this.posterior;
    const { RECALL, MOST_SEEN, WIDELY_SEEN } = outline.constants;
    const ifUnseen = (liked, seen) => liked / (1 - RECALL * Math.min(Math.max(seen, 0), MOST_SEEN));
    const odds = times(p.like_loadings, state);
    for (let item = 0; item < odds.length; item++) odds[item] = (1 + odds[item]) * p.like_rates[item];
    times(p.seen_loadings.slice(0, WIDELY_SEEN), state).forEach((lift, item) => {
      odds[item] = ifUnseen(odds[item], (1 + lift) * p.seen_rates[item]);
    });
    for (const { item, kind } of this.evidence) {
      if (kind !== UNKNOWN || !observer.candidateOf.has(item)) continue;
      const [disliked, liked] = observer.thumbShares[observer.candidateOf.get(item)];
      odds[item] = dot(weights, liked.map((share, k) => ifUnseen(share, disliked[k] + share)));
    }
    this.evidence.forEach(({ item, kind }, i) => {
      if (kind === UNKNOWN || !observer.candidateOf.has(item)) return;
      const candidate = observer.candidateOf.get(item);
      p.link_items[candidate].forEach((linked, link) => {
        odds[linked] += p.link_strengths[candidate][link] * surprises[i];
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
    const { parameters, outline, observer, places } = this.mixture;
    const chances = times(observer.chancesOf(places.get(row)), this.posterior.weights);
    const [low, high] = outline.stars ? parameters.thumbs[places.get(row)] : [];
    const answers = [{ kind: UNKNOWN }, { kind: DISLIKE, rating: low }, { kind: LIKE, rating: high }];
    return answers.map((answer) => [answer, chances[answer.kind]]);
  }

  #progress() {
    const { questions, per_screen } = this.mixture.outline;
    return Math.min(this.evidence.length / (questions * per_screen), 1) ** 0.75;
  }
}
