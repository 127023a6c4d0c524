// The twin of interview/mixture/selection.py, for one user.

import { LIKE, UNKNOWN } from "./answers.js";
import { addScaled, dot, normalised, solver, times, weightedSum } from "./linear.js";

export class QuestionSelector {
  constructor(likelihood, stars) {
    const { parameters: p, config } = likelihood;
    this.parameters = p;
    this.config = config;
    const share = stars ? 1 : config.thumb_information;
    const solve = solver(p.precision);
    this.candidates = Array.from(p.candidates, (item, candidate) => {
      const chances = likelihood.chances[candidate];
      const seen = chances[UNKNOWN].map((chance) => 1 - chance);
      const ratingRow = p.rating_loadings[item].map((loading) => share * loading);
      const gap = (p.thumbs[item][1] - p.thumbs[item][0]) / p.spread;
      const seenRatings = seen.map((chance, k) => {
        const rating = dot(ratingRow, p.centres[k]);
        return chance * (stars ? rating : (rating + (gap * chances[LIKE][k]) / chance) / 2);
      });
      return {
        seen,
        seenRatings,
        seenRow: likelihood.seenRow(item),
        ratingRow,
        seenVariance: dot(
          p.shares,
          seen.map((chance) => chance * (1 - chance)),
        ),
        ratingVariance: dot(ratingRow, solve(ratingRow)) + share * config.rating_noise,
      };
    });
  }

  /** Up to `count` of the open candidates, which are {candidate, multiplier} in ascending order. */
  choose(posterior, open, count) {
    const {
      parameters: p,
      config: { tie_resolution },
    } = this;
    const chosen = [];
    let rivals = this.#effects(posterior, open);
    while (rivals.length && chosen.length < count) {
      const gains = rivals.map(
        ({ discount, bySeeing, ratingGain }) => discount * (dot(bySeeing, bySeeing) + ratingGain),
      );
      const bestGain = Math.max(...gains, 1e-300);
      const scores = rivals.map(({ candidate }, i) =>
        Math.floor(tie_resolution * (gains[i] / bestGain - p.penalties[candidate]) + 0.5),
      );
      const best = rivals[scores.indexOf(Math.max(...scores))];
      chosen.push(best.candidate);
      // What the chosen item will tell is not worth asking twice on one screen.
      rivals = rivals.filter((rival) => rival !== best);
      for (const rival of rivals) {
        const pair = [best.candidate, rival.candidate];
        const alike = p.correlations[Math.min(...pair)][Math.max(...pair)];
        addScaled(rival.bySeeing, -alike, best.bySeeing);
        rival.discount *= (1 - Math.max(alike, 0) ** 2) ** 2;
      }
    }
    return chosen;
  }

  /** Per candidate and goal: cov(goal, x) / sd(x), for x = seen and for x = the rating. */
  #effects({ weights: all, solve }, open) {
    const p = this.parameters;
    const { goal_centres: goalCentres, goal_loadings: goalLoadings } = p;
    const { min_weight } = this.config;
    const weights = normalised(all.map((weight) => (weight > min_weight / all.length ? weight : 0)));
    const means = weightedSum(weights, goalCentres);
    // Most of the work is in sums over prototypes, so those with no weight are left out of them.
    const live = Int32Array.from(weights.keys()).filter((k) => weights[k] > 0);
    const liveWeights = Float64Array.from(live, (k) => weights[k]);
    const between = Array.from(means, (mean, goal) =>
      liveWeights.map((weight, i) => weight * (goalCentres[live[i]][goal] - mean)),
    );
    const [seen, seenRatings] = [liveWeights.slice(), liveWeights.slice()];
    const within = goalLoadings.map(solve);
    return open.map(({ candidate, multiplier }) => {
      const c = this.candidates[candidate];
      for (let i = 0; i < live.length; i++) {
        seen[i] = c.seen[live[i]];
        seenRatings[i] = c.seenRatings[live[i]];
      }
      const [chance, rating] = [dot(liveWeights, seen), dot(liveWeights, seenRatings)];
      const variance = chance * (1 - chance);
      const bySeeing = times(between, seen);
      const withRatings = times(between, seenRatings);
      const seenWithin = times(within, c.seenRow);
      let ratingGain = 0;
      for (let goal = 0; goal < bySeeing.length; goal++) {
        const withRating = withRatings[goal] - bySeeing[goal] * (rating / chance);
        const byRating = withRating + dot(c.ratingRow, within[goal]) * chance;
        ratingGain += byRating ** 2 / (chance * c.ratingVariance);
        bySeeing[goal] += seenWithin[goal] * (variance / c.seenVariance);
        bySeeing[goal] /= Math.sqrt(variance);
      }
      return { candidate, bySeeing, ratingGain, discount: multiplier * p.boosts[candidate] };
    });
  }
}
