// The twin of interview/associations.py. An opening is {favourites, categories}.

import { DISLIKE } from "./answers.js";
import { categoryFactor, insiders } from "./category_picks.js";
import { normalised, sum } from "./linear.js";

export class Associations {
  constructor(arrays, outline) {
    this.arrays = arrays;
    this.outline = outline;
    this.rowOf = new Map(Array.from(arrays.sources, (item, row) => [item, row]));
  }

  scores(scores, answers, opening) {
    const { raised, rises, lowered, similarities } = this.arrays;
    const config = this.outline.config.associations;
    const named = this.#rows(opening.favourites);
    const weight = config.favourite_weight / Math.sqrt(named.length);
    for (const row of named) {
      raised[row].forEach((item, i) => (scores[item] -= (1 - Math.max(scores[item], 0)) * Math.expm1(-weight * rises[row][i])));
    }
    for (const row of this.#rows([...answers.keys()].filter((item) => answers.get(item).kind === DISLIKE))) {
      lowered[row].forEach((item, i) => (scores[item] *= Math.exp(-config.dislike_penalty * similarities[row][i])));
    }
    if (!opening.categories.length) return scores;
    const inside = insiders(scores, this.outline, opening);
    const factor = categoryFactor(scores, inside, answers, opening, config);
    return scores.map((score, item) => (inside[item] ? score : score / factor));
  }

  exposure(guess, { classes, start }, { favourites, categories }) {
    const { sources, shifts } = this.arrays;
    const rows = [...this.#rows(favourites), ...categories.map((category) => sources.length + category)];
    if (!rows.length) return guess;
    const shift = (target) => sum(rows.map((row) => shifts[row][start + target])) / Math.sqrt(rows.length);
    if (!classes.length) return [guess[0] + shift(0), guess[1]];
    return normalised(guess.map((chance, target) => chance * Math.exp(shift(target))));
  }

  #rows(items) {
    return items.filter((item) => this.rowOf.has(item)).map((item) => this.rowOf.get(item));
  }
}
