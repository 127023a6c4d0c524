// The twin of ranking/signals.py. Likes and dislikes are lists of [row, strength].

import { addScaled, dot, sum, times } from "./linear.js";

export const [
  POPULARITY,
  INTERVIEW,
  CATEGORIES,
  BROAD_TASTES,
  FINE_TASTES,
  LINKS,
  POPULAR_TEXT,
  RARE_LIKE_TEXT,
  RARE_PICK_TEXT,
  VECTORS,
  LEVEL,
  DISLIKES,
] = Array(12).keys();

export class Signals {
  constructor(tables, { ranking: { filters, correlation_weight, rare_rate, rare_like_power, new_item_popularity }, item_categories }) {
    this.tables = tables;
    this.correlationWeight = correlation_weight;
    this.categoriesOf = item_categories;
    this.positions = new Map(Array.from(tables.items, (row, position) => [row, position]));
    this.filters = filters.map((c) => tables.eigenvalues.map((value) => value / (1 + value / c)));
    const squared = (taste) =>
      dot(
        taste.map((value) => value * value),
        this.filters[0],
      );
    this.inverseLengths = tables.tastes.map((taste) => 1 / Math.max(Math.sqrt(squared(taste)), 1e-6));
    this.topRate = tables.like_rates.reduce((a, b) => Math.max(a, b), 1e-9);
    this.roots = tables.like_rates.map((rate) => Math.sqrt(rate / this.topRate));
    this.rarities = tables.like_rates.map((rate) => 1 / (1 + rate / this.topRate / rare_rate));
    this.newFactors = tables.newness.map((newness) => new_item_popularity * newness);
    this.rareLikeFactors = this.rarities.map((rarity) => (1 - rarity) ** rare_like_power);

    /** Per item its [word, weight] pairs, and per word its [item, weight] pairs. */
    this.wordsOf = [];
    this.itemsWith = [];
    let entry = 0;
    tables.word_counts.forEach((count, row) => {
      this.wordsOf.push([]);
      for (const end = entry + count; entry < end; entry++) {
        this.wordsOf[row].push([tables.words[entry], tables.word_weights[entry]]);
        this.itemsWith[tables.words[entry]] ??= [];
        this.itemsWith[tables.words[entry]].push([row, tables.word_weights[entry]]);
      }
    });
  }

  /** Per item, the weighted sum of the signals. `changes` may be null. */
  sums(likes, categories, changes, weights) {
    const { like_rates, items, tastes, scales } = this.tables;
    const means = shares(likes);
    const ofRare = this.#textCosines(means.map(([row, share]) => [row, share * this.rarities[row]]));
    const ofCommon = this.#textCosines(means.map(([row, share]) => [row, share * (1 - this.rarities[row])]));
    const vectors = this.#vectorCosines(means);
    const sums = new Float64Array(like_rates.length);
    for (let row = 0; row < sums.length; row++) {
      sums[row] = weights[POPULARITY] * like_rates[row];
      sums[row] += this.#content(ofRare[row], ofCommon[row], vectors[row], row, weights);
    }
    if (changes) addScaled(sums, weights[INTERVIEW], changes);
    for (const category of categories) {
      this.categoriesOf.forEach((own, row) => {
        if (own.includes(category)) sums[row] += (weights[CATEGORIES] / categories.length) * like_rates[row];
      });
    }
    const byTaste = times(
      tastes,
      this.#taste(means, (source) => scales[source], this.#blend(weights)),
    );
    items.forEach((row, position) => (sums[row] += byTaste[position] / scales[position]));
    return this.#addLinks(sums, means, () => weights[LINKS]);
  }

  /** What each like adds to one pick's sum. */
  byLike(likes, pick, weights) {
    const { tastes, scales, link_positions, link_strengths, vectors } = this.tables;
    const target = this.positions.get(pick);
    const blend = this.#blend(weights);
    const words = new Map(this.wordsOf[pick]);
    return shares(likes).map(([row, share]) => {
      const text = sum(this.wordsOf[row].map(([word, weight]) => weight * (words.get(word) ?? 0)));
      const ofRare = text * this.rarities[row];
      let part = this.#content(ofRare, text - ofRare, dot(vectors[row], vectors[pick]), pick, weights);
      const source = this.positions.get(row);
      if (source !== undefined && target !== undefined) {
        part +=
          weights[LINKS] * sum(link_strengths[source].filter((_, link) => link_positions[source][link] === target));
        part +=
          (dot(
            blend.map((weight, k) => weight * tastes[source][k]),
            tastes[target],
          ) *
            scales[source]) /
          scales[target];
      }
      return share * part;
    });
  }

  /** Per item, how close it is to these, in taste, links, text and vectors. At least 0. */
  closeness(given) {
    const { items, tastes, scales } = this.tables;
    const sums = addScaled(
      this.#vectorCosines(given).map((cosine) => Math.max(cosine, 0)),
      1,
      this.#textCosines(given),
    );
    const cosines = times(
      tastes,
      this.#taste(given, (source) => this.inverseLengths[source], this.filters[0]),
    );
    const correlations = times(
      tastes,
      this.#taste(given, () => 1, this.filters[0]),
    );
    items.forEach(
      (row, at) =>
        (sums[row] += Math.max(cosines[at] * this.inverseLengths[at] + this.correlationWeight * correlations[at], 0)),
    );
    return this.#addLinks(sums, given, (source, target) => (this.correlationWeight * scales[target]) / scales[source]);
  }

  /** The weighted sum of the signals of text and vectors, from the pick's cosines. */
  #content(ofRare, ofCommon, ofVectors, pick, weights) {
    let total = weights[POPULAR_TEXT] * this.roots[pick] * (ofRare + ofCommon);
    total += weights[RARE_LIKE_TEXT] * this.rareLikeFactors[pick] * ofRare;
    total += weights[RARE_PICK_TEXT] * this.rarities[pick] * ofCommon;
    total += weights[VECTORS] * (this.roots[pick] + this.rarities[pick]) * ofVectors;
    total += weights[POPULARITY] * this.newFactors[pick] * (ofRare + ofCommon);
    return this.topRate * total;
  }

  #blend(weights) {
    const [broad, fine] = this.filters;
    return broad.map((value, k) => weights[BROAD_TASTES] * value + weights[FINE_TASTES] * fine[k]);
  }

  /** Pairs of a position and a weight, for those of the given items that have a position. */
  #placed(given) {
    return given.filter(([row]) => this.positions.has(row)).map(([row, weight]) => [this.positions.get(row), weight]);
  }

  #taste(given, scale, filter) {
    const taste = new Float64Array(filter.length);
    for (const [position, weight] of this.#placed(given))
      addScaled(taste, weight * scale(position), this.tables.tastes[position]);
    return taste.map((value, k) => value * filter[k]);
  }

  #addLinks(sums, given, factor) {
    const { items, link_positions, link_strengths } = this.tables;
    for (const [source, weight] of this.#placed(given)) {
      link_positions[source].forEach(
        (target, link) => (sums[items[target]] += factor(source, target) * weight * link_strengths[source][link]),
      );
    }
    return sums;
  }

  #textCosines(given) {
    const query = new Map();
    for (const [row, share] of given) {
      for (const [word, weight] of this.wordsOf[row]) query.set(word, (query.get(word) ?? 0) + share * weight);
    }
    const cosines = new Float64Array(this.wordsOf.length);
    for (const [word, share] of query) {
      for (const [row, weight] of this.itemsWith[word]) cosines[row] += share * weight;
    }
    return cosines;
  }

  #vectorCosines(given) {
    const { vectors } = this.tables;
    const query = new Float64Array(vectors[0].length);
    for (const [row, share] of given) addScaled(query, share, vectors[row]);
    return query.length ? times(vectors, query) : new Float64Array(vectors.length);
  }
}

/** Weights for a mean. Events that add up to less than one like count for less. */
function shares(likes) {
  const total = Math.max(sum(likes.map(([, strength]) => strength)), 1);
  return likes.map(([row, strength]) => [row, strength / total]);
}
