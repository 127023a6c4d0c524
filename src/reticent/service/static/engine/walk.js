// The twin of Walk in interview/trees/tree.py: where answers lead in a tree, when some may be missing.

import { DISLIKE, LIKE, UNKNOWN } from "./answers.js";

const NONE = -1;
const VOTES = new Map([
  [DISLIKE, -1],
  [UNKNOWN, 0],
  [LIKE, 1],
]);

export class Walk {
  constructor(arrays, answers) {
    this.arrays = arrays;
    this.answers = answers;
  }

  screen(isOpen) {
    for (const node of this.#path()) {
      const open = this.#items(node).filter(isOpen);
      if (open.length) return open;
    }
    return [];
  }

  /** The chances of a dislike and a like, for a question on the path. */
  sharesOf(item) {
    const node = [...this.#path()].find((node) => this.#items(node).includes(item));
    return this.arrays.shares[node][this.#items(node).indexOf(item)];
  }

  /** Pairs of a node at which the evidence runs out, and its chance. */
  nodes() {
    const { items, children } = this.arrays;
    const voted = (item) => this.#vote(item) !== undefined;
    // Children come after their parents, so one pass upwards finds all that lies above a vote.
    const informed = new Uint8Array(items.length);
    for (let node = items.length - 1; node >= 0; node--) {
      if (children[node][0] === NONE) continue;
      informed[node] = items[node].some(voted) || children[node].some((child) => informed[child]);
    }
    const weights = new Map([[0, 1]]);
    // A Map also visits the entries that are added on the way.
    for (const [node, weight] of weights) {
      if (!informed[node]) continue;
      weights.delete(node);
      for (const [child, chance] of this.#children(node)) {
        if (chance) weights.set(child, weight * chance);
      }
    }
    return [...weights].sort(([a], [b]) => a - b);
  }

  /** The nodes that ask, from the root down. Past a gap, the likeliest child is next. */
  *#path() {
    for (let node = 0; this.#items(node).length; ) {
      yield node;
      [[node]] = [...this.#children(node)].sort(([a, p], [b, q]) => q - p || a - b);
    }
  }

  #items(node) {
    return Array.from(this.arrays.items[node]).filter((item) => item !== NONE);
  }

  #vote(item) {
    return VOTES.get(this.answers.get(item)?.kind);
  }

  /** The chance of each child, if missing answers fall as those of the node's users did. */
  #children(node) {
    const { signs, shares, children } = this.arrays;
    let scores = new Map([[0, 1]]);
    this.#items(node).forEach((item, place) => {
      const [dislike, like] = shares[node][place];
      const usual = [
        [-1, dislike],
        [0, Math.max(1 - dislike - like, 0)],
        [1, like],
      ];
      const votes = this.#vote(item) === undefined ? usual : [[this.#vote(item), 1]];
      const sign = signs[node][place];
      scores = totals(
        [...scores].flatMap(([score, chance]) => votes.map(([vote, share]) => [score + sign * vote, chance * share])),
      );
    });
    return totals([...scores].map(([score, p]) => [children[node][1 + Math.sign(score)], p]));
  }
}

function totals(pairs) {
  const totals = new Map();
  for (const [key, value] of pairs) totals.set(key, (totals.get(key) ?? 0) + value);
  return totals;
}
