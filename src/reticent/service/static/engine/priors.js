// The twin of interview/mixture/priors.py and content.py, for one user.

import { addScaled, dot, softmax, times } from "./linear.js";

/** Of an item that is not profiled, from its categories and vector. Zeros if it has neither. */
function contentLoadings({ content_loadings, content_vectors, category_lifts }, categories, row) {
  const loadings = new Float64Array(content_loadings[0].length);
  if (!categories.length && !content_vectors[row].some((value) => value)) return loadings;
  for (const at of [0, ...categories.map((category) => 1 + category)]) addScaled(loadings, 1, content_loadings[at]);
  content_vectors[row].forEach((value, i) =>
    addScaled(loadings, value, content_loadings[1 + category_lifts.length + i]),
  );
  return loadings;
}

/** What each of `count` choices counts for. */
function choiceShare(count, { opening_size }) {
  return Math.sqrt(opening_size / Math.max(count, opening_size));
}

/** The prototypes' log weights, and measurements of the state as [row, precision, error]. */
export function openingPrior({ parameters: p, outline: { config, item_categories }, positions }, opening) {
  const named = opening.favourites.map((row) => {
    const loadings = p.favourite_loadings[positions.get(row)] ?? contentLoadings(p, item_categories[row], row);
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
    const inverseLift = dot(
      weights,
      lifts.map((lift) => 1 / lift),
    );
    const gradient = loadings.map((loading) => loading * inverseLift);
    return [gradient, config.opening_precision * share, config.opening_step];
  });
  return { logWeights, measurements };
}
