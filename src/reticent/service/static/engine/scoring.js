// The twin of interview/mixture/scoring.py: the mixture's own odds, by item row. They are 0 if unscored.

import { UNKNOWN } from "./answers.js";
import { dot, times } from "./linear.js";

export function itemScores({ mixture: { parameters: p, outline, likelihood }, observations, posterior }) {
  const { recall, max_seen, n_widely_seen } = outline.config;
  const ifUnseen = (liked, seen) => liked / (1 - recall * Math.min(Math.max(seen, 0), max_seen));
  const odds = new Float64Array(outline.items.length);
  times(p.like_loadings, posterior.state).forEach((lift, item) => {
    odds[p.profiled[item]] = Math.max(1 + lift, 0) * p.like_rates[item];
  });
  times(p.seen_loadings.slice(0, n_widely_seen), posterior.state).forEach((lift, item) => {
    odds[p.profiled[item]] = ifUnseen(odds[p.profiled[item]], (1 + lift) * p.seen_rates[item]);
  });
  for (const { item, kind } of observations) {
    if (kind !== UNKNOWN || !likelihood.candidateOf.has(item)) continue;
    const [disliked, liked] = likelihood.thumbShares[likelihood.candidateOf.get(item)];
    odds[p.profiled[item]] = dot(
      posterior.weights,
      liked.map((share, k) => ifUnseen(share, disliked[k] + share)),
    );
  }
  return odds;
}
