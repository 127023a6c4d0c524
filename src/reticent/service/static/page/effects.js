// What the answers have bought and given away: in full, and at a glance for small screens.

import { byId } from "./elements.js";
import { pickRows } from "./lists.js";
import { buildMeter } from "./meter.js";
import { say } from "./words.js";

export class Effects {
  #showMeter;

  constructor(first) {
    this.#showMeter = byId("meter") && buildMeter(byId("meter"), first);
  }

  /** `earlier` is the session before the latest answers, if there was one. */
  show(session, earlier) {
    byId("picks-lede").textContent = say(session.answers.size ? "picks_after" : "picks_before");
    byId("picks").replaceChildren(...pickRows(session, earlier));
    byId("glance-pick").textContent = session.recommend(1)[0]?.title;
    if (this.#showMeter) byId("glance-guess").textContent = this.#showMeter(session);
  }

  /** The glance, as sentences for a screen reader. */
  get spoken() {
    const sentence = ({ children: [name, value] }) => `${name.textContent}: ${value.textContent}`;
    return Array.from(byId("glance").children, sentence);
  }
}
