// The twin of ranking/rerank.py, without novelty and variety.

import { LIKE, UNKNOWN, byItem, isSeen, withFavourites } from "./answers.js";
import { top } from "./linear.js";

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
  const rivals = top(odds, inside.map((is, row) => !is && eligible[row]), outline.list_length - wanted + 1);
  if (!ours.length || !rivals.length) return { odds, factor: 1 };
  const factor = Math.max((category_margin * odds[rivals.at(-1)]) / odds[ours.at(-1)], 1);
  return { odds: odds.map((each, row) => (inside[row] ? each : each / factor)), factor };
}

/** The "not seen" items past the limit. */
export function demoted(keys, evidence, eligible, { ranking: { caps_unseen, max_unseen } }) {
  const unseen = [...byItem(evidence)].filter(([row, { kind }]) => caps_unseen && kind === UNKNOWN && eligible[row]);
  return unseen.map(([row]) => row).sort((a, b) => keys[b] - keys[a]).slice(max_unseen);
}
