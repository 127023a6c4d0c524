// The recommendations, as a shop shows its goods.

import { cover, element } from "./elements.js";

/** @import { Recommendation, Session } from "../reticent.d.ts" */
/** @import { View } from "./elements.js" */

const LEDES = { personal: "picks_after", popular: "picks_before", empty: "picks_none" };

export class Picks {
  #view;
  #everyones;
  #shown;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#everyones = view.model.start().recommend();
  }

  /** "personal" only if the answers have changed the list that everyone gets. */
  kindOfList(session) {
    const picks = session.recommend();
    if (!picks.length) return "empty";
    return picks.some(({ item }, place) => item !== this.#everyones[place].item) ? "personal" : "popular";
  }

  /** @param {Session} session */
  show(session) {
    if (session === this.#shown) return;
    this.#shown = session;
    const { byId, words } = this.#view;
    byId("picks-lede").textContent = words.say(LEDES[this.kindOfList(session)]);
    byId("picks").replaceChildren(...session.recommend().map((pick) => this.#card(pick, session)));
  }

  /** @param {Recommendation} pick */
  #card(pick, session) {
    const { words } = this.#view;
    const price = pick.price && element("span.price", words.price(pick.price));
    const card = element(pick.link ? "a.pick" : "div.pick", cover(words, pick), price);
    // A link leaves the frame, where there is one, since a shop's own pages don't belong in it.
    if (pick.link) Object.assign(card, { href: pick.link, target: "_top", rel: "noreferrer" });
    return element("li", card, element("span.reason", this.#reason(pick, session)));
  }

  /**
   * @param {Recommendation} pick
   * @param {Session} session
   */
  #reason({ because: [strongest] }, { known }) {
    const { words } = this.#view;
    if (!strongest) return words.say("because_nothing");
    const { kind, item, title } = strongest;
    const name = kind === "category" ? words.category(title) : words.titleParts(title)[0];
    const isEvent = kind === "like" && typeof known[item] === "string" && known[item] !== "like";
    // The isolates keep a title's own direction from reordering the sentence.
    return words.say(isEvent ? "because_event" : `because_${kind}`, { title: `\u2068${name}\u2069` });
  }
}
