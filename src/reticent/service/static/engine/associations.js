// The twin of interview/associations.py. An opening is {favourites, categories}.

import { normalised, sum } from "./linear.js";

export class Associations {
  constructor(arrays) {
    this.arrays = arrays;
    this.rowOf = new Map(Array.from(arrays.sources, (item, row) => [item, row]));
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
