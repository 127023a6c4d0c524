// The twin of ranker.py and reasons.py in ranking/, and of the grid in weights.py.

import { DISLIKE, LIKE, withFavourites } from "./answers.js";
import { sum, weightedSum } from "./linear.js";
import { CATEGORIES, DISLIKES, LEVEL, Signals } from "./signals.js";

const rectified = (total) => ((total + Math.sqrt(total * total + 1)) / 2) ** 2;

export class Ranker {
  constructor(tables, outline) {
    this.tables = tables;
    this.outline = outline;
    this.signals = new Signals(tables, outline);
  }

  /** `interview` is {progress, changes, counted}. A dislike can only lower the odds. */
  rank(evidence, { progress, changes, counted }) {
    const given = [...withFavourites(evidence)].sort(([a], [b]) => a - b);
    const likes = given.filter(([, { kind }]) => kind === LIKE).map(([row, { strength }]) => [row, strength]);
    const dislikes = given
      .filter(([, { kind }]) => kind === DISLIKE)
      .map(([row, answer]) => [row, this.#severity(answer)]);
    const total = sum(likes.map(([, strength]) => strength));
    const weights = this.#weights(total, progress * Math.min((1 + counted) / (1 + total), 1));
    const sums = this.signals.sums(likes, evidence.categories, changes, weights);
    const odds = sums.map((each) => weights[LEVEL] * rectified(each));
    if (dislikes.length) {
      const { like_support } = this.outline.ranking;
      const [support, against] = [likes, dislikes].map((each) => this.signals.closeness(each));
      for (let row = 0; row < odds.length; row++) {
        odds[row] /= 1 + weights[DISLIKES] * (against[row] / (like_support + support[row])) ** 3;
      }
    }
    return { odds, sums, weights, likes, categories: evidence.categories };
  }

  /** What a pick's odds owe most to, strongest first: {effect, row} or {effect, category}. */
  causes({ sums, weights, likes, categories }, pick, promotion) {
    const { max_reasons, min_effect } = this.outline.ranking;
    const kept = (part) => rectified(sums[pick] - part) / rectified(sums[pick]);
    const least = min_effect * Math.min(max_reasons / Math.max(likes.length, 1), 1);
    const parts = this.signals.byLike(likes, pick, weights);
    const liked = likes.map(([row, strength], at) => ({ row, effect: strength < 1 ? 0 : 1 - kept(parts[at]) }));
    const effect = 1 - kept((weights[CATEGORIES] * this.tables.like_rates[pick]) / categories.length) / promotion;
    const picked = categories.filter((category) => effect > 0 && this.outline.item_categories[pick].includes(category));
    return [...liked.filter((cause) => cause.effect >= least), ...picked.map((category) => ({ category, effect }))]
      .sort((a, b) => b.effect - a.effect)
      .slice(0, max_reasons);
  }

  #weights(likes, progress) {
    const knots = this.outline.ranking.like_counts.map(Math.log1p);
    const size = Math.min(Math.log1p(likes), knots.at(-1));
    const upper = Math.min(knots.filter((knot) => knot <= size).length, knots.length - 1);
    const rise = (size - knots[upper - 1]) / (knots[upper] - knots[upper - 1]);
    const along = knots.map((_, at) => (at === upper ? rise : at === upper - 1 ? 1 - rise : 0));
    return weightedSum(
      [1 - progress, progress].flatMap((share) => along.map((each) => share * each)),
      this.tables.weights,
    );
  }

  #severity({ rating, strength }) {
    const {
      scale: { low, like_above },
      ranking: { mildest_dislike },
    } = this.outline;
    if (rating === undefined) return strength;
    return rating > low ? Math.max((like_above - rating) / Math.max(like_above - low, 1e-9), mildest_dislike) : 1;
  }
}
