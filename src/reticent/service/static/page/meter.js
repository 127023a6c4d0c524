// What a service could guess now, and what it could guess after each choice on the screen.

import { element } from "./elements.js";
import { compare, levelOf } from "./guesses.js";

/** @import { Session } from "../reticent.d.ts" */
/** @import { View } from "./elements.js" */
/** @import { Reading } from "./guesses.js" */
/** @typedef {{ label: string, after: Session }} Choice */

const largestFirst = (a, b) => b.points - a.points;

export class Meter {
  #view;
  #priors;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#priors = view.model.start().exposure();
    this.exists = Object.keys(this.#priors).length > 0;
  }

  /** @param {Session} session */
  show(session) {
    if (!this.exists) return;
    const { byId, words } = this.#view;
    const moves = this.#moves(this.#priors, session.exposure());
    const row = ({ name, points, now, before }) => {
      const badge = element(`span.badge.${levelOf(points)}`, words.say(`meter_${levelOf(points)}`));
      const head = element("div.ends", element("h3", words.attribute(name)), badge);
      return element("div.attribute", head, now && this.#bar("now", now), before && this.#bar("before", before));
    };
    byId("meter").replaceChildren(...moves.map(row));
    const level = levelOf(moves.sort(largestFirst)[0].points);
    byId("meter-level").className = `badge ${level}`;
    byId("meter-level").textContent = words.say(`meter_${level}`);
  }

  /**
   * One line for the most telling choice, and on request a line for each.
   *
   * @param {Session} session
   * @param {Choice[]} choices
   */
  preview(session, choices) {
    if (!this.exists) return;
    const { byId, words } = this.#view;
    const effects = choices.map(({ label, after }) => ({ label, ...this.#effect(session, after) })).sort(largestFirst);
    const row = ({ label, detail }) => element("div", element("dt", element("bdi", label)), element("dd", detail));
    byId("preview").className = levelOf(effects[0]?.points ?? 0);
    byId("preview-line").textContent = effects[0]?.line ?? words.say("leak_same");
    byId("preview-detail").replaceChildren(...effects.map(row));
  }

  /** The line for a choice, unless it says little. */
  warning(session, after) {
    const { level, line } = this.exists ? this.#effect(session, after) : { level: "same", line: "" };
    return level === "same" ? undefined : line;
  }

  /** The guess that moves most between two sessions. Its detail is what the meter would then read. */
  #effect(session, after) {
    const { words } = this.#view;
    const guesses = after.exposure();
    const [{ name, points }] = this.#moves(session.exposure(), guesses).sort(largestFirst);
    const { now } = compare(words, name, this.#priors[name], guesses[name], this.#priors[name]);
    const attribute = words.attribute(name);
    const line = words.say(`leak_${levelOf(points)}`, { attribute });
    const detail = now && points ? words.say("leak_reading", { attribute, guess: now.text }) : line;
    return { points, level: levelOf(points), line, detail };
  }

  #moves(before, now) {
    const { words } = this.#view;
    return Object.entries(this.#priors).map(([name, prior]) => ({
      name,
      ...compare(words, name, before[name], now[name], prior),
    }));
  }

  /**
   * @param {"now" | "before"} when
   * @param {Reading} reading
   */
  #bar(when, { text, range, from, width }) {
    const bar = element("div.bar");
    bar.style.marginInlineStart = `${100 * from}%`;
    bar.style.width = `${100 * width}%`;
    const caption = element(
      "p.ends",
      element("span", this.#view.words.say(`meter_${when}`)),
      element("span.value", text),
    );
    return element(`div.reading.${when}`, caption, element("div.track", bar), range && element("p.range", range));
  }
}
