// What the answers have bought and given away: in full, and at a glance for small screens.

import { byId, title } from "./elements.js";
import { pickRows } from "./lists.js";
import { buildMeter } from "./meter.js";
import { say } from "./words.js";

const LEDES = { personal: "picks_after", popular: "picks_before", empty: "picks_none" };

export class Effects {
  #showMeter;

  constructor(first) {
    this.#showMeter = byId("meter") && buildMeter(byId("meter"), first);
  }

  /** `earlier` is the session before the latest answers. */
  show(session, earlier) {
    byId("picks-lede").textContent = say(LEDES[this.kindOfList(session)]);
    byId("picks").replaceChildren(...pickRows(session, earlier));
    byId("glance-pick").replaceChildren(session.picks.length ? title(session.picks[0]) : say("picks_none"));
    if (this.#showMeter) byId("glance-guess").textContent = this.#showMeter(session);
  }

  /** "personal" only if the answers have changed the list that everyone gets. */
  kindOfList({ picks, first }) {
    if (!picks.length) return "empty";
    return picks.some(({ item }, place) => item !== first.picks[place].item) ? "personal" : "popular";
  }

  /** The glance, as sentences for a screen reader. */
  get spoken() {
    const sentence = ({ children: [name, value] }) => `${name.textContent}: ${value.textContent}`;
    return Array.from(byId("glance").children, sentence);
  }
}
