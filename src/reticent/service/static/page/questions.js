// The items on a screen: one with its buttons, or a wall of covers to tap.

import { button, cover, element, icon, replyKind } from "./elements.js";
import { isCluster } from "./words.js";

/** @import { Reply } from "../reticent.d.ts" */
/** @import { View } from "./elements.js" */
/** @import { Trail } from "./trail.js" */

const MOST_CATEGORIES = 3;

/**
 * Implicit data holds no dislikes, so that answer would do nothing.
 *
 * @param {View} view
 * @returns {readonly Reply[]}
 */
export function opinions({ model: { settings } }) {
  if (settings.implicit) return ["like"];
  return settings.ratings.length ? settings.ratings : ["dislike", "like"];
}

function choice({ words }, reply, action) {
  const face = typeof reply === "string" ? words.say(reply) : words.briefly(reply);
  const made = button(`choice.${replyKind(reply)}`, action, icon(replyKind(reply)), element("span", face));
  made.setAttribute("value", reply);
  made.setAttribute("aria-label", words.reply(reply));
  return made;
}

function group(label, ...children) {
  const made = element("div.choices", ...children);
  made.setAttribute("role", "group");
  made.setAttribute("aria-label", label);
  return made;
}

/**
 * @param {View} view
 * @param {Trail} trail
 * @param {(reply: Reply) => void} answer
 */
export function loneQuestion(view, trail, answer) {
  const { words, model } = view;
  const item = model.item(trail.questions[0]);
  const isChosen = (name) => Number(trail.opening.categories.includes(name));
  const names = item.categories.filter((name) => model.categories.includes(name) && !isCluster(name));
  const shown = names.sort((a, b) => isChosen(b) - isChosen(a)).slice(0, MOST_CATEGORIES);
  const facts = [...shown.map((name) => words.category(name)), item.price && words.price(item.price)];
  const row = (replies) => element("div", ...replies.map((reply) => choice(view, reply, () => answer(reply))));
  const choices = group(words.title(item.title), row(opinions(view)), row(["unknown", "skip"]));
  return element("div.question", cover(words, item), element("p.facts", facts.filter(Boolean).join(" · ")), choices);
}

/** A tap is a like. The tray under the wall then offers a dislike or stars for that item. */
export class Wall {
  #view;
  #trail;
  #mark;
  #tiles;

  /**
   * @param {View} view
   * @param {Trail} trail
   * @param {(item: string, reply?: Reply) => void} mark
   */
  constructor(view, trail, mark) {
    this.#view = view;
    this.#trail = trail;
    this.#mark = mark;
    this.#tiles = new Map(trail.questions.map((item) => [item, this.#tile(item)]));
    this.node = group(view.words.say("ask_many"), ...this.#tiles.values());
    this.node.className = trail.questions.some((item) => view.model.item(item).picture) ? "wall pictures" : "wall";
    for (const item of trail.marks.keys()) this.#showMark(item);
    this.#showTray();
  }

  #tile(item) {
    const { words, model } = this.#view;
    const toggle = () => this.#set(item, this.#trail.marks.has(item) ? undefined : "like");
    const tile = button("tile", toggle, cover(words, model.item(item)), element("span.mark"));
    tile.setAttribute("aria-pressed", "false");
    // A favourite is liked already. It is on a wall only if it was named after the wall was marked.
    tile.hidden = this.#trail.opening.favourites.includes(item);
    return tile;
  }

  #set(item, reply) {
    this.#mark(item, reply);
    this.#showMark(item);
    this.#showTray(reply === undefined ? undefined : item);
  }

  #showMark(item) {
    const { words } = this.#view;
    const reply = this.#trail.marks.get(item);
    const tile = this.#tiles.get(item);
    const stars = typeof reply === "number" ? words.briefly(reply) : "";
    tile.setAttribute("aria-pressed", String(reply !== undefined));
    tile.setAttribute("aria-description", reply === undefined ? "" : words.reply(reply));
    tile.lastElementChild.replaceChildren(...(reply === undefined ? [] : [icon(replyKind(reply)), stars]));
    tile.dataset.reply = reply ?? "";
  }

  #showTray(item) {
    const { byId, words, model } = this.#view;
    const replies = opinions(this.#view);
    byId("tray").hidden = replies.length < 2;
    if (item === undefined) {
      byId("tray").replaceChildren(
        element("p.quiet", words.say(model.settings.ratings.length ? "tray_stars" : "tray")),
      );
      return;
    }
    const showChosen = () => {
      for (const [i, made] of buttons.entries()) {
        made.setAttribute("aria-pressed", String(this.#trail.marks.get(item) === replies[i]));
      }
    };
    const refine = (reply) => () => {
      this.#mark(item, reply);
      this.#showMark(item);
      showChosen();
    };
    const buttons = replies.map((reply) => choice(this.#view, reply, refine(reply)));
    const [name] = words.titleParts(model.title(item));
    byId("tray").replaceChildren(element("p", element("bdi", name)), group(name, ...buttons));
    showChosen();
  }
}
