// The twin of interview/preview.py: what a question or a choice would bring, and give away.

import { ascending, KINDS } from "./answers.js";
import { sum, top } from "./linear.js";
import { eligibleItems, promoted } from "./rerank.js";

/** @import { Parts } from "./parts.js" */

/** @param {Parts} parts */
export function ofQuestion(parts, evidence, row, available) {
  const outcomes = parts.answerChances(evidence, row).map(([answer, chance]) => {
    const answers = new Map(evidence.answers).set(row, { strength: 1, ...answer });
    return { name: KINDS[answer.kind], chance, after: { ...evidence, answers } };
  });
  return effects(parts, evidence, outcomes, available, row);
}

export function ofFavourite(parts, evidence, row, available) {
  const after = { ...evidence, favourites: ascending([...evidence.favourites, row]) };
  return effects(parts, evidence, [{ name: "favourite", chance: 1, after }], available, row);
}

export function ofCategory(parts, evidence, category, available) {
  const after = { ...evidence, categories: ascending([...evidence.categories, category]) };
  return effects(parts, evidence, [{ name: "category", chance: 1, after }], available);
}

/** Whether the operator would rather end the interview than show this screen. */
export function stopsEarly(parts, evidence, screen, available) {
  const { stop_early, min_answers, per_screen } = parts.outline;
  const { size } = evidence.answers;
  if (stop_early === null || size < min_answers || size % per_screen) return false;
  return sum(screen.map((row) => ofQuestion(parts, evidence, row, available).gain)) < stop_early;
}

function effects(parts, evidence, outcomes, available, row) {
  const { attributes, list_length } = parts.outline;
  const others = eligibleItems(evidence, available);
  if (row !== undefined) others[row] = 0; // or learning that it is liked would count as a gain
  const chances = (given) =>
    promoted(parts.rank(given).odds, given, others, parts.outline).odds.map((odds) => odds / (1 + odds));
  const oldList = top(chances(evidence), others, list_length);
  const guesses = parts.exposure(evidence);
  const leak = Object.fromEntries(attributes.map(({ name }) => [name, 0]));
  /** @type {Record<string, Record<string, number>>} */
  const byAnswer = {};
  let withOldList = 0;
  let withNewList = 0;
  for (const { name, chance, after } of outcomes) {
    const scores = chances(after);
    const hits = (list) => sum(list.map((each) => scores[each]));
    withOldList += chance * hits(oldList);
    withNewList += chance * hits(top(scores, others, list_length));
    const moves = parts
      .exposure(after)
      .map((guess, i) => [attributes[i].name, shift(attributes[i], guesses[i], guess)]);
    byAnswer[name] = Object.fromEntries(moves);
    for (const [attribute, move] of moves) leak[attribute] += chance * move;
  }
  return { gain: withOldList ? Math.max(withNewList / withOldList - 1, 0) : 0, leak, leak_by_answer: byAnswer };
}

function shift({ classes }, before, after) {
  if (classes.length) return sum(after.map((chance, i) => Math.abs(chance - before[i]))) / 2;
  return before[1] ? Math.abs(after[0] - before[0]) / before[1] : 0;
}
