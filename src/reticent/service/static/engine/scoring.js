// The twin of interview/mixture/scoring.py. Odds are kept by item row, and -Infinity if unscored.

import { DISLIKE, LIKE, UNKNOWN } from "./answers.js";
import { categoryFactor, insiders } from "./category_picks.js";
import { dot, times } from "./linear.js";
import { choiceShare } from "./priors.js";

export function itemScores(belief) {
  const { parameters: p, outline, content } = belief.mixture;
  const odds = new Float64Array(outline.items.length).fill(-Infinity);
  profiledOdds(belief).forEach((each, item) => (odds[p.profiled[item]] = each));
  const rows = content.features.keys();
  for (const each of content.odds(belief.posterior.state)) odds[rows.next().value] = each;
  if (belief.opening.favourites.length) followFavourites(odds, belief);
  if (belief.dislikes.length >= outline.config.avoid_after) avoidCategories(odds, belief);
  if (belief.opening.categories.length) {
    const inside = insiders(odds, outline, belief.opening);
    const factor = categoryFactor(odds, inside, belief.answers, belief.opening, outline.config);
    inside.forEach((is, row) => (odds[row] *= is ? factor : 1));
  }
  return odds.map((each) => (each > 0 ? each / (1 + each) : each === -Infinity ? each : 0));
}

function profiledOdds({ mixture, observations, opening, posterior, dislikes }) {
  const { parameters: p, outline: { config }, likelihood, positions, sourceOf } = mixture;
  const { recall, max_seen, min_lift } = config;
  const ifUnseen = (liked, seen) => liked / (1 - recall * Math.min(Math.max(seen, 0), max_seen));
  const odds = times(p.like_loadings, posterior.state);
  for (let item = 0; item < odds.length; item++) {
    odds[item] = Math.max(1 + odds[item], min_lift) * p.like_rates[item];
  }
  times(p.seen_loadings.slice(0, config.n_widely_seen), posterior.state).forEach((lift, item) => {
    odds[item] = ifUnseen(odds[item], (1 + lift) * p.seen_rates[item]);
  });
  for (const { item, kind } of observations) {
    if (kind !== UNKNOWN || !likelihood.candidateOf.has(item)) continue;
    const [disliked, liked] = likelihood.thumbShares[likelihood.candidateOf.get(item)];
    const byPrototype = liked.map((share, k) => ifUnseen(share, disliked[k] + share));
    odds[item] = dot(posterior.weights, byPrototype);
  }

  const addLinks = (item, weight) => {
    const source = sourceOf.get(item);
    p.link_items[source]?.forEach((to, i) => (odds[to] += weight * p.link_strengths[source][i]));
  };
  observations.forEach(({ item, kind }, i) => {
    addLinks(item, posterior.innovations[i] * [0, config.dislike_link_weight, 1][kind]);
  });
  const named = opening.favourites.map((row) => positions.get(row)).filter((at) => sourceOf.has(at));
  const share = choiceShare(named.length, config);
  for (const item of named) addLinks(item, config.favourite_link_weight * share);
  for (const { item, strength } of dislikes) {
    const source = sourceOf.get(item);
    p.similar_items[source]?.forEach((similar, i) => {
      odds[similar] *= Math.exp(-strength * p.similar_penalties[source][i]);
    });
  }
  return odds;
}

function followFavourites(odds, { mixture: { parameters: p, outline, positions }, opening }) {
  const { config, item_categories } = outline;
  const least = config.min_favourite_rate * p.like_rates.reduce((a, b) => Math.max(a, b), 1e-9);
  const rates = opening.favourites.map((row) => p.like_rates[positions.get(row)] ?? 0);
  const most = Math.max(least, ...rates);
  p.like_rates.forEach((rate, item) => {
    if (rate > most) odds[p.profiled[item]] *= (most / rate) ** config.popularity_discount;
  });
  item_categories.forEach((own, row) => {
    if (own.some((each) => opening.implied.includes(each))) odds[row] *= config.implied_bonus;
  });
}

function avoidCategories(odds, { mixture: { outline: { config, item_categories } }, answers, opening }) {
  const given = [...new Map([...opening.favourites.map((row) => [row, { kind: LIKE }]), ...answers])];
  const categoriesOf = (wanted) => given.flatMap(([row, { kind }]) => (kind === wanted ? item_categories[row] : []));
  const [liked, disliked] = [[...opening.categories, ...categoriesOf(LIKE)], categoriesOf(DISLIKE)];
  const count = (category) => disliked.filter((each) => each === category).length;
  const avoided = disliked.filter((each) => !liked.includes(each) && count(each) >= config.avoid_after);
  item_categories.forEach((own, row) => {
    if (own.some((each) => avoided.includes(each))) odds[row] *= config.avoided_factor;
  });
}
