// The twin of ranking/rerank.py.

import { byItem, isSeen, LIKE, UNKNOWN, withFavourites } from "./answers.js";
import { sum, top } from "./linear.js";

/** What may be recommended: available, and not known to be seen. */
export function eligibleItems(evidence, available) {
  const eligible = available.slice();
  for (const [row, answer] of byItem(evidence)) if (isSeen(answer)) eligible[row] = 0;
  for (const row of evidence.favourites) eligible[row] = 0;
  return eligible;
}

/** The items in any of these categories. */
export function members({ item_categories }, categories) {
  return item_categories.map((own) => own.some((each) => categories.includes(each)));
}

/** The odds, with items outside the picked categories lowered by `factor` until those hold their share. */
export function promoted(odds, evidence, eligible, outline) {
  const { has_quota, caps_unseen, category_picks, outside_like_weight, category_margin } = outline.ranking;
  const picked = evidence.categories.length;
  if (!has_quota || !picked) return { odds, factor: 1 };
  const inside = members(outline, evidence.categories);
  const insiders = inside.map((is, row) => is && eligible[row]);
  let outsideLikes = 0;
  for (const [row, { kind, strength }] of withFavourites(evidence)) {
    if (kind === LIKE && !inside[row]) outsideLikes += strength;
    if (kind === UNKNOWN && caps_unseen) insiders[row] = false;
  }
  const wanted = Math.floor((category_picks * picked) / (picked + outside_like_weight * outsideLikes));
  const ours = top(odds, insiders, wanted);
  const rivals = top(
    odds,
    inside.map((is, row) => !is && eligible[row]),
    outline.list_length - wanted + 1,
  );
  if (!ours.length || !rivals.length) return { odds, factor: 1 };
  const factor = Math.max((category_margin * odds[rivals.at(-1)]) / odds[ours.at(-1)], 1);
  return { odds: odds.map((each, row) => (inside[row] ? each : each / factor)), factor };
}

/** The "not seen" items past the limit. */
export function demoted(keys, evidence, eligible, { ranking: { caps_unseen, max_unseen } }) {
  const unseen = [...byItem(evidence)].filter(([row, { kind }]) => caps_unseen && kind === UNKNOWN && eligible[row]);
  return unseen
    .map(([row]) => row)
    .sort((a, b) => keys[b] - keys[a])
    .slice(max_unseen);
}

/** Per item, how many times more popular it is than an obscure one, from 1 up. */
export function fame(likeRates, { ranking: { obscure_rank } }) {
  const ranked = likeRates
    .filter((rate) => rate > 0)
    .sort()
    .reverse();
  const obscure = ranked[Math.min(obscure_rank, ranked.length >> 1)] ?? 1;
  return likeRates.map((rate) => 1 + rate / obscure);
}

/** A list that is calibrated to the person's categories, one greedy pick at a time. */
export function varied(keys, evidence, eligible, count, variety, outline) {
  const { item_categories, ranking } = outline;
  const ranked = eligible.map((is, row) => is && keys[row] > 0);
  const best = top(keys, ranked, ranking.pool);
  const wanted = taste(evidence, best, outline);
  const bestIn = (category) => {
    const inside = ranked.map((is, row) => is && item_categories[row].includes(category));
    return top(keys, inside, ranking.pool_per_category);
  };
  const pooled = top(wanted, wanted, ranking.max_pooled_categories).flatMap(bestIn);
  const pool = [...new Set([...best, ...pooled])].sort((a, b) => a - b);
  const covered = wanted.map(() => 0);
  const worth = (category) => wanted[category] * Math.log1p(1 / (covered[category] + ranking.coverage_smoothing));
  const picks = [];
  while (picks.length < count && pool.length) {
    const quality = relative(pool.map((row) => keys[row]));
    const coverage = relative(pool.map((row) => sum(item_categories[row].map(worth))));
    // The small term keeps the better item among those that cover alike.
    const merits = quality.map((each, at) => (1 - variety) * each + variety * coverage[at] + 1e-6 * each);
    const [pick] = pool.splice(merits.indexOf(Math.max(...merits)), 1);
    picks.push(pick);
    for (const category of item_categories[pick]) covered[category]++;
  }
  const rest = eligible.slice();
  for (const row of picks) rest[row] = 0;
  return [...picks, ...top(keys, rest, count - picks.length)];
}

/** A weight per category: those picked, or else those of the likes, or of the best items. */
function taste(evidence, best, { categories, item_categories }) {
  const likes = [...byItem(evidence)].filter(([, { kind }]) => kind === LIKE).map(([row]) => row);
  const liked = [...new Set([...likes, ...evidence.favourites])];
  const rows = liked.length ? liked : best;
  const counted = evidence.categories.length ? evidence.categories : rows.flatMap((row) => item_categories[row]);
  const weights = categories.map(() => 0);
  for (const category of counted) weights[category]++;
  return weights;
}

function relative(values) {
  const most = Math.max(...values) || 1;
  return values.map((value) => value / most);
}
