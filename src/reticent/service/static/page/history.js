// All that is kept of the person, with a way back to each answer.

import { button, element, title } from "./elements.js";

/** @import { View } from "./elements.js" */
/** @import { Trail } from "./trail.js" */

/**
 * @param {View} view
 * @param {Trail} trail
 * @param {(change: (trail: Trail) => void) => void} step
 */
export function historyRows({ words, model }, trail, step) {
  const { opening, screens, marks, phase, result } = trail;
  const line = (text, badge) => element("p", title(words, text), element("span.badge", badge));
  const row = (lines, label, spoken, change) => {
    const back = change && phase !== "shared" && button("plain", () => step(change), words.say(label));
    if (back) back.setAttribute("aria-label", words.say(spoken, { title: lines[0].firstChild.textContent }));
    return element("li", element("div", ...lines), back);
  };

  const reopen = phase !== "opening" && (() => Object.assign(trail, { phase: "opening" }));
  const chosen = (text, kind) => row([line(text, words.say(kind))], "change", "change_opening", reopen);
  const answered = (screen, position) => {
    const shown = screen.filter(([item]) => !opening.favourites.includes(item));
    // A wall's untapped items share one line.
    const isUntapped = ([, reply]) => screen.length > 1 && ["unknown", "skip"].includes(reply);
    const lines = shown
      .filter((it) => !isUntapped(it))
      .map(([item, reply]) => line(model.title(item), words.reply(reply)));
    for (const reply of new Set(shown.filter(isUntapped).map(([, given]) => given))) {
      const rest = shown.filter(([, given]) => given === reply);
      const names = rest.map(([item]) => words.titleParts(model.title(item))[0]).join(", ");
      lines.push(element("p.quiet", element("bdi", names), element("span.badge", words.reply(reply))));
    }
    return lines.length ? [row(lines, "go_back", "go_back_to", () => trail.goBack(position))] : [];
  };
  return [
    ...opening.categories.map((name) => chosen(words.category(name), "category")),
    ...opening.favourites.map((item) => chosen(model.title(item), "favourite")),
    ...[...screens, [...marks]].flatMap(answered),
    ...result.avoid.map((name) => row([line(words.category(name), words.say("avoided"))])),
    ...Object.entries(result.known).map(([item, event]) => row([line(model.title(item), words.reply(event))])),
  ];
}
