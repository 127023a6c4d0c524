// Categories to choose from, and a search for favourites.

import { button, element, icon, title } from "./elements.js";
import { isCluster } from "./words.js";

/** @import { View } from "./elements.js" */

const FIRST_CATEGORIES = 12;
const FIRST_CLUSTERS = 6;
const MOST_FOUND = 6;

const toggled = (list, entry) => (list.includes(entry) ? list.filter((it) => it !== entry) : [...list, entry]);

export class Opening {
  #view;
  #choose;
  #warning;
  #chips;
  #chosen;
  /** The text that the person has been told is no favourite yet. */
  #pointedOut = "";

  /**
   * @param {View} view
   * @param {(changes: object) => void} choose Takes the new `categories` or `favourites`.
   * @param {(item: string) => string | undefined} warning What naming an item would reveal, if much.
   */
  constructor(view, choose, warning) {
    const { byId, model } = view;
    this.#view = view;
    this.#choose = choose;
    this.#warning = warning;
    this.#chips = new Map(model.categories.map((name) => [name, this.#chip(name)]));
    byId("categories").append(...this.#chips.values());
    const rest = [...this.#chips.values()].slice(model.categories.some(isCluster) ? FIRST_CLUSTERS : FIRST_CATEGORIES);
    if (rest.length > 2) this.#foldAway(rest);
    byId("categories").hidden = !this.#chips.size;
    byId("favourite-part").hidden = !model.settings.search;
    byId("search").addEventListener("input", () => {
      this.#showFound();
      // A phone's keyboard covers the lower half of the screen, and the browser doesn't count that.
      const block = matchMedia("(pointer: coarse)").matches ? "start" : "nearest";
      byId("favourite-part").scrollIntoView({ block });
    });
    byId("favourite-part").addEventListener("keydown", (event) => this.#moveThroughFound(event));
  }

  show(chosen) {
    this.#chosen = chosen;
    for (const [name, chip] of this.#chips) {
      const pressed = chosen.categories.includes(name);
      chip.setAttribute("aria-pressed", String(pressed));
      chip.hidden &&= !pressed;
    }
    this.#view.byId("favourites").replaceChildren(...chosen.favourites.map((item) => this.#favourite(item)));
    this.#showFound();
  }

  clear() {
    this.#view.byId("search").value = "";
  }

  /** Whether the person may go on. Text that is still in the search box is pointed out, once. */
  mayLeave() {
    const { byId, words, settle } = this.#view;
    const text = byId("search").value.trim();
    if (!text || text === this.#pointedOut) return true;
    this.#pointedOut = text;
    byId("found-note").textContent = words.say(byId("found").children.length ? "found_pending" : "found_none_pending");
    byId("found-note").className = "notice";
    byId("favourite-part").scrollIntoView({ block: "nearest" });
    settle();
    return false;
  }

  #chip(name) {
    const toggle = () => this.#choose({ categories: toggled(this.#chosen.categories, name) });
    const label = this.#view.words.category(name);
    const [first, ...rest] = label.split(" · ");
    const lines = [first, rest.join(", ")].filter(Boolean).map((line) => element("bdi", line));
    return button(isCluster(label) ? "chip.cluster" : "chip", toggle, ...lines);
  }

  #foldAway(chips) {
    const { byId, words, settle } = this.#view;
    const unfold = () => {
      for (const chip of chips) chip.hidden = false;
      chips[0].focus();
      more.remove();
      settle();
    };
    const more = button("plain", unfold, words.say("more_categories", { count: words.exactly(chips.length) }));
    for (const chip of chips) chip.hidden = true;
    byId("categories").append(more);
  }

  #favourite(item) {
    const { words, model } = this.#view;
    const chip = button("chip.chosen", () => this.#toggle(item), title(words, model.title(item)), icon("remove"));
    chip.setAttribute("aria-label", words.say("remove", { title: words.title(model.title(item)) }));
    return chip;
  }

  #toggle(item) {
    if (!this.#chosen.favourites.includes(item)) this.clear();
    this.#choose({ favourites: toggled(this.#chosen.favourites, item) });
    this.#view.byId("search").focus();
    // The list closes, so a double tap's second would land on whatever lay under it.
    this.#view.settle();
  }

  #showFound() {
    const { byId, words, model } = this.#view;
    const text = byId("search").value.trim();
    const { favourites } = this.#chosen;
    const found = (text ? model.search(text, MOST_FOUND + favourites.length) : [])
      .filter(({ item }) => !favourites.includes(item))
      .slice(0, MOST_FOUND);
    // No pictures here, since their hosts would learn what is being typed.
    const row = (entry) => {
      const warning = this.#warning(entry.item);
      const label = element("span", title(words, entry.title), warning && element("span.warning", warning));
      return element(
        "li",
        button("found", () => this.#toggle(entry.item), label, icon("add")),
      );
    };
    byId("found").replaceChildren(...found.map(row));
    byId("found-note").textContent = text && words.say(found.length ? "found" : "found_none", { count: found.length });
    byId("found-note").className = text && !found.length ? "quiet small" : "unseen";
  }

  /** The arrows go from the search box through its results. Enter in the box takes the first. */
  #moveThroughFound(event) {
    const { byId } = this.#view;
    const stops = [byId("search"), ...byId("found").querySelectorAll("button")];
    const at = stops.indexOf(event.target);
    const next = stops[at + { ArrowDown: 1, ArrowUp: -1, Enter: at ? NaN : 1 }[event.key]];
    if (at < 0 || !next || event.isComposing) return;
    event.preventDefault();
    if (event.key === "Enter") next.click();
    else next.focus();
  }
}
