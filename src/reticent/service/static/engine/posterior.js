// The twin of interview/mixture/posterior.py, for one user.

import { LIKE, UNKNOWN } from "./answers.js";
import { addScaled, dot, normalised, softmax, solver, weightedSum } from "./linear.js";

/** Add the measurement row · state = error, of this precision, to a Gaussian's sums. */
function measure({ precision, pull }, row, weight, error) {
  for (let i = 0; i < row.length; i++) addScaled(precision[i], weight * row[i], row);
  addScaled(pull, weight * error, row);
}

export class Likelihood {
  #knownLogs = new WeakMap();

  constructor(parameters, config) {
    const p = parameters;
    this.parameters = parameters;
    this.config = config;
    this.candidateOf = new Map(Array.from(p.candidates, (item, candidate) => [item, candidate]));
    const column = (table, candidate) => Float64Array.from(table, (row) => row[candidate]);
    /** Candidates × (dislike, like) × prototypes. */
    this.thumbShares = Array.from(p.candidates, (_, c) => p.chances.map((table) => column(table, c)));
    /** Candidates × kinds × prototypes. */
    this.chances = this.thumbShares.map((shares) => this.#answerChances(...shares));
  }

  /** Observations are a list of {item, kind, rating}, with items as positions among the profiled. */
  update(observations, prior) {
    const {
      parameters: p,
      config: { thumb_information, rating_noise },
    } = this;
    const chances = observations.map(({ item }) => this.chancesOf(item));
    const logWeights = prior.logWeights.slice();
    observations.forEach(({ kind }, i) => addScaled(logWeights, 1, this.#logs(chances[i][kind])));
    const weights = softmax(logWeights);
    const centre = weightedSum(weights, p.centres);

    // Within a prototype each answer is up to two linear measurements of the state.
    const sums = { precision: p.precision.map((row) => row.slice()), pull: centre.map(() => 0) };
    for (const measurement of prior.measurements) measure(sums, ...measurement);
    observations.forEach(({ item, kind, rating }, i) => {
      const innovation = (kind === UNKNOWN ? -1 : 0) + dot(chances[i][UNKNOWN], weights);
      measure(sums, this.seenRow(item), 1 / p.seen_noise[item], innovation);
      if (kind !== UNKNOWN) {
        const share = rating === undefined ? thumb_information : 1;
        const [row, thumbs] = [p.rating_loadings[item], p.thumbs[item]];
        const personal = thumbs[2] + p.spread * dot(row, centre);
        const expected = share * personal + (1 - share) * p.means[item];
        const given = rating ?? thumbs[kind === LIKE ? 1 : 0];
        measure(sums, row, share / rating_noise, (given - expected) / (share * p.spread));
      }
    });
    const { precision, pull } = sums;
    const solve = solver(precision);
    return { weights, solve, state: addScaled(centre, 1, solve(pull)) };
  }

  seenRow(item) {
    const scale = this.config.recall * this.parameters.seen_rates[item];
    return this.parameters.seen_loadings[item].map((loading) => scale * loading);
  }

  /** Kinds × prototypes. Only candidates have their own, the rest use loadings. */
  chancesOf(item) {
    if (this.candidateOf.has(item)) return this.chances[this.candidateOf.get(item)];
    const p = this.parameters;
    const floor = this.config.min_rate_share;
    const [seenRate, likeRate] = [p.seen_rates[item], p.like_rates[item]];
    const shares = (rate, row) => Float64Array.from(p.centres, (at) => rate * (1 + dot(row, at)));
    const seen = shares(seenRate, p.seen_loadings[item]);
    const liked = shares(likeRate, p.like_loadings[item]);
    return this.#answerChances(
      seen.map((share, k) => Math.max(share - liked[k], floor * Math.abs(seenRate - likeRate))),
      liked.map((share) => Math.max(share, floor * likeRate)),
    );
  }

  #logs(chances) {
    if (!this.#knownLogs.has(chances)) this.#knownLogs.set(chances, chances.map(Math.log));
    return this.#knownLogs.get(chances);
  }

  #answerChances(disliked, liked) {
    const { recall, min_chance, min_unknown, seen_exponent, like_odds } = this.config;
    const recalled = (share) => recall * Math.min(share, 1) + min_chance;
    const byPrototype = Array.from(liked, (_, k) => {
      const [dislike, like] = [recalled(disliked[k]), recalled(liked[k])];
      const unknown = normalised([Math.max(1 - dislike - like, min_unknown), dislike, like])[0] ** seen_exponent;
      const scale = (1 - unknown) / (dislike + like_odds * like);
      return [unknown, scale * dislike, scale * like_odds * like];
    });
    return [0, 1, 2].map((kind) => Float64Array.from(byPrototype, (chances) => chances[kind]));
  }
}
