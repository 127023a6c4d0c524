// What the person could do on the open screen, and the session that each choice would lead to.

import { opinions } from "./questions.js";

/** @import { View } from "./elements.js" */
/** @import { Choice } from "./meter.js" */
/** @import { Screen, Trail } from "./trail.js" */

/**
 * @param {View} view
 * @param {Trail} trail
 * @returns {Choice[]}
 */
export function choices(view, trail) {
  const { words, model } = view;
  if (trail.phase === "opening") {
    const { categories } = trail.opening;
    return model.categories
      .filter((name) => !categories.includes(name))
      .map((name) => ({ label: words.category(name), after: trail.with([], { categories: [...categories, name] }) }));
  }
  if (trail.phase !== "asking") return [];
  const answering = (label, answers) => ({ label, after: trail.with(answers) });
  if (model.settings.per_screen === 1) {
    return [...opinions(view), "unknown"].map((reply) => answering(words.reply(reply), trail.completed(reply)));
  }
  const unmarked = trail.questions.filter((item) => !trail.marks.has(item));
  return [
    ...unmarked.map((item) => answering(words.title(model.title(item)), [[item, "like"]])),
    answering(words.say("leak_next"), trail.completed("unknown")),
  ];
}

/**
 * The session after naming one more favourite.
 *
 * @param {Trail} trail
 * @param {string} item
 */
export const naming = (trail, item) => trail.with([], { favourites: [...trail.opening.favourites, item] });

/**
 * The likely ways to leave this screen.
 *
 * @param {View} view
 * @param {Trail} trail
 * @returns {Screen[]}
 */
export function nextScreens(view, trail) {
  if (trail.phase === "opening") return [[]];
  if (trail.phase !== "asking") return [];
  const replies = view.model.settings.per_screen > 1 ? ["unknown"] : [...opinions(view), "unknown", "skip"];
  return replies.map((reply) => trail.completed(reply));
}
