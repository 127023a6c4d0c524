// The twin of ClusterFinder in interview/taste_clusters.py.

import { wordsOf } from "./search.js";

const SEPARATOR = " · ";
const N_PHRASES = 3;

/** Finds today's cluster for the name that any other model gave to one. */
export class ClusterFinder {
  #count;
  /** @type {{ cluster: number, words: Set<string> }[]} */
  #members;

  constructor({ categories, item_categories, titles, texts }) {
    this.#count = categories.length;
    this.#members = item_categories.flatMap((clusters, row) =>
      clusters.map((cluster) => ({ cluster, words: new Set(wordsOf(`${titles[row]} ${texts[row] ?? ""}`)) })),
    );
  }

  /** Its position, if any. Each phrase has one vote, which it shares among the items that have all of its words. */
  successor(name) {
    const phrases = name.includes(SEPARATOR) ? name.split(SEPARATOR, N_PHRASES) : [];
    const votes = new Array(this.#count).fill(0);
    for (const wanted of phrases.map(wordsOf).filter((words) => words.length)) {
      const found = this.#members.filter(({ words }) => wanted.every((word) => words.has(word)));
      const counts = new Array(this.#count).fill(0);
      for (const { cluster } of found) counts[cluster] += 1;
      for (const [cluster, count] of counts.entries()) votes[cluster] += count / Math.max(found.length, 1);
    }
    const most = Math.max(0, ...votes);
    return most ? votes.indexOf(most) : undefined;
  }
}
