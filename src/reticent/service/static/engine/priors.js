// The twin of interview/mixture/priors.py and content.py, for one user.

import { addScaled, dot, softmax, sum, times, top } from "./linear.js";

export class ContentModel {
  constructor(parameters, { config, item_categories }, positions) {
    const p = (this.parameters = parameters);
    this.config = config;
    const first = 1 + p.category_lifts.length;
    /** By row, for the items that are not profiled and have any: pairs of a feature and its value. */
    this.features = new Map();
    item_categories.forEach((categories, row) => {
      const vector = Array.from(p.content_vectors[row], (value, i) => [first + i, value]);
      const own = [...categories.map((c) => [1 + c, 1]), ...vector.filter(([, value]) => value)];
      if (own.length && !positions.has(row)) this.features.set(row, [[0, 1], ...own]);
    });
    this.rates = this.#combined(p.content_log_rates).map(Math.exp);
  }

  /** Of a like, in the order of `features`. */
  odds(state) {
    const lifts = this.#combined(times(this.parameters.content_loadings[0], state));
    return lifts.map((lift, i) => this.rates[i] * Math.max(1 + lift, this.config.min_lift));
  }

  favouriteLoadings(row) {
    const table = this.parameters.content_loadings[1];
    const loadings = new Float64Array(table[0].length);
    for (const [at, value] of this.features.get(row) ?? []) addScaled(loadings, value, table[at]);
    return loadings;
  }

  #combined(weights) {
    return Float64Array.from(this.features.values(), (pairs) =>
      pairs.reduce((total, [at, value]) => total + value * weights[at], 0),
    );
  }
}

/** What each of `count` choices counts for. */
export function choiceShare(count, { opening_size }) {
  return Math.sqrt(opening_size / Math.max(count, opening_size));
}

/** Each category's share of all likes. */
export function usualShares({ profiled, like_rates, category_lifts }, { item_categories }) {
  const [shares, total] = [new Float64Array(category_lifts.length), sum(like_rates) || 1];
  profiled.forEach((row, item) => {
    for (const category of item_categories[row]) shares[category] += like_rates[item] / total;
  });
  return shares.map((share) => Math.min(Math.max(share, 1e-9), 1 - 1e-9));
}

/** The categories that more of the favourites are in than chance would allow. */
export function impliedCategories({ outline: { config, item_categories }, usual }, favourites) {
  const term = (share, expected) => share && share * Math.log(share / expected);
  return [...usual.keys()].filter((category) => {
    const count = favourites.filter((row) => item_categories[row].includes(category)).length;
    const [share, expected] = [count / favourites.length, usual[category]];
    const divergence = term(share, expected) + term(1 - share, 1 - expected);
    const surprise = Math.min(favourites.length, config.opening_size) * divergence;
    return count > 1 && share > expected && surprise > config.implied_surprise;
  });
}

/** The rows to ask first: those closely linked to the favourites. */
export function followUps({ parameters: p, outline: { config }, positions, sourceOf }, favourites) {
  const [links, named] = [new Float64Array(p.profiled.length), favourites.map((row) => positions.get(row))];
  for (const source of named.map((item) => sourceOf.get(item))) {
    p.link_items[source]?.forEach((to, i) => (links[to] += p.link_strengths[source][i]));
  }
  const isClose = (link, item) =>
    p.askable[item] && !named.includes(item) && link > config.follow_up_lift * p.like_rates[item];
  return top(links, Array.from(links, isClose), config.n_follow_ups).map((item) => p.profiled[item]);
}

/** The prototypes' log weights, and measurements of the state as [row, precision, error]. */
export function openingPrior({ parameters: p, outline: { config }, content, positions }, opening) {
  const named = opening.favourites.map((row) => {
    const loadings = p.favourite_loadings[positions.get(row)] ?? content.favouriteLoadings(row);
    const lifts = times(p.centres, loadings).map((lift) => Math.max(1 + lift, 0));
    return { loadings, lifts: lifts.map((lift) => lift + config.favourite_floor) };
  });
  const picked = opening.categories.map((category) => ({
    loadings: p.category_loadings[category],
    lifts: p.category_lifts[category],
  }));
  const choices = [named, picked]
    .map((each) => each.filter(({ loadings }) => loadings.some((loading) => loading)))
    .flatMap((each) => each.map((one) => ({ ...one, share: choiceShare(each.length, config) })));

  const logWeights = p.shares.map(Math.log);
  for (const { lifts, share } of choices) {
    addScaled(logWeights, config.opening_weight * share, lifts.map(Math.log));
  }
  const weights = softmax(logWeights);
  const measurements = choices.map(({ loadings, lifts, share }) => {
    const inverseLift = dot(weights, lifts.map((lift) => 1 / lift));
    const gradient = loadings.map((loading) => loading * inverseLift);
    return [gradient, config.opening_precision * share, config.opening_step];
  });
  return { logWeights, measurements };
}
