// The twin of interview/trees/tree.py, and of the like-rates in interview/profiles.py.

import { DISLIKE, LIKE, UNKNOWN } from "./answers.js";
import { Associations } from "./associations.js";
import { normalised, sum, times, weightedSum } from "./linear.js";
import { Walk } from "./walk.js";

export class Tree {
  constructor(arrays, outline) {
    this.arrays = arrays;
    this.outline = outline;
    this.associations = new Associations(arrays);
    const { like_factors, ranked } = arrays;
    const shared = like_factors.at(-1);
    this.itemFactors = outline.items.map(() => shared);
    ranked.forEach((row, rank) => (this.itemFactors[row] = like_factors[rank] ?? shared));
  }

  believe(answers, { favourites = [], categories = [] } = {}) {
    return new TreeBelief(this, answers, { favourites, categories });
  }

  screen(belief, isOpen, asked) {
    const left = Math.max(this.outline.questions * this.outline.per_screen - asked, 0);
    return belief.walk.screen(isOpen).slice(0, left);
  }
}

class TreeBelief {
  constructor(tree, answers, opening) {
    this.tree = tree;
    this.opening = opening;
    const likes = opening.favourites.map((row) => [row, { kind: LIKE }]);
    this.walk = new Walk(tree.arrays, new Map([...likes, ...answers]));
    this.nodes = this.walk.nodes();
  }

  /** By item row, and 0 if unscored. */
  scores() {
    const {
      arrays: { like_rates, tastes },
      itemFactors,
    } = this.tree;
    const lifts = times(itemFactors, this.#mean(tastes));
    for (const [row, { kind }] of this.walk.answers) if (kind === UNKNOWN) lifts[row] = 0;
    return like_rates.map((rate, row) => (rate < 0 ? 0 : Math.min(Math.max(rate * (1 + lifts[row]), 0), 1)));
  }

  exposure(attribute) {
    return this.tree.associations.exposure(this.#guess(attribute), attribute, this.opening);
  }

  #guess({ classes, start, stop }) {
    const { exposures, deviations } = this.tree.arrays;
    const means = this.#mean(exposures).slice(start, stop);
    if (classes.length) return normalised(means);
    const variances = this.nodes.map(
      ([node, weight]) => weight * (deviations[node][start] ** 2 + (exposures[node][start] - means[0]) ** 2),
    );
    return [means[0], Math.sqrt(sum(variances))];
  }

  /** Pairs of an answer to an open question and its chance. */
  chances(row) {
    const [dislike, like] = this.walk.sharesOf(row);
    return [
      [UNKNOWN, 1 - dislike - like],
      [DISLIKE, dislike],
      [LIKE, like],
    ]
      .filter(([, share]) => share > 0)
      .map(([kind, share]) => [{ kind }, share]);
  }

  #mean(table) {
    const weights = this.nodes.map(([, weight]) => weight);
    return weightedSum(
      weights,
      this.nodes.map(([node]) => table[node]),
    );
  }
}
