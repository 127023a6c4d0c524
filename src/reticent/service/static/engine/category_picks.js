// The twin of ranking/category_picks.py. Odds are kept by item row, and -Infinity if unscored.

import { DISLIKE, LIKE } from "./answers.js";
import { top } from "./linear.js";

export function insiders(odds, { item_categories }, { categories }) {
  return item_categories.map(
    (own, row) => odds[row] > -Infinity && own.some((each) => categories.includes(each)),
  );
}

export function categoryFactor(odds, inside, answers, opening, config) {
  const answered = (kind) => [...answers.keys()].filter((row) => answers.get(row).kind === kind);
  const liked = [...answered(LIKE), ...opening.favourites];
  const picked = opening.categories.length;
  const elsewhere = config.outside_like_weight * liked.filter((row) => !inside[row]).length;
  const wanted = Math.floor((config.category_picks * picked) / (picked + elsewhere));

  const open = inside.slice();
  const rivals = inside.map((is, row) => !is && odds[row] > -Infinity);
  for (const row of [...answers.keys(), ...liked]) open[row] = false;
  for (const row of [...answered(DISLIKE), ...liked]) rivals[row] = false;
  const nthBest = (among, n) => odds[top(odds, among, n).at(-1)] ?? 0;
  const last = wanted && nthBest(open, wanted);
  if (!(last > 0)) return config.category_bonus;
  const rival = nthBest(rivals, config.top_picks - wanted + 1);
  return Math.max(config.category_bonus, (config.category_margin * rival) / last);
}
