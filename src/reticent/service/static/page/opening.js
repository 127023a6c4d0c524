// Categories to choose from, and a search for favourites.

import { button, byId, cover, element, icon, title } from "./elements.js";
import { settle } from "./settling.js";
import { categoryLabel, exactly, isCluster, say, titleLabel } from "./words.js";

const [FIRST_CATEGORIES, FIRST_CLUSTERS] = [12, 4];
const MOST_FOUND = 6;

export class Opening {
  #first;
  #choose;
  #chips;
  #chosen;

  /** `choose` is called with the new `categories` or `favourites`. */
  constructor(first, choose) {
    [this.#first, this.#choose] = [first, choose];
    this.#chips = new Map(first.outline.categories.map((name) => [name, this.#chip(name)]));
    byId("categories").append(...this.#chips.values());
    const shown = byId("categories").querySelector(".cluster") ? FIRST_CLUSTERS : FIRST_CATEGORIES;
    const rest = [...this.#chips.values()].slice(shown);
    if (rest.length > 2) this.#foldAway(rest);
    byId("category-part").hidden = !this.#chips.size;
    byId("favourite-part").hidden = !first.canSearch;
    byId("search").addEventListener("input", () => {
      this.#showFound();
      // A phone's keyboard covers the lower half of the screen, and the browser doesn't count that.
      const block = matchMedia("(pointer: coarse)").matches ? "start" : "nearest";
      byId("favourite-part").scrollIntoView({ block });
    });
    byId("favourite-part").addEventListener("keydown", moveThroughFound);
  }

  show(chosen) {
    this.#chosen = chosen;
    for (const [name, chip] of this.#chips) {
      const pressed = chosen.categories.includes(name);
      chip.setAttribute("aria-pressed", pressed);
      chip.hidden &&= !pressed;
    }
    byId("favourites").replaceChildren(...chosen.favourites.map((item) => this.#favourite(item)));
    byId("search").value = "";
    this.#showFound();
  }

  #chip(name) {
    const toggle = () => this.#choose({ categories: toggled(this.#chosen.categories, name) });
    const label = categoryLabel(name);
    return button(isCluster(label) ? "chip.cluster" : "chip", toggle, element("bdi", label));
  }

  #foldAway(chips) {
    const unfold = () => {
      for (const chip of chips) chip.hidden = false;
      chips[0].focus();
      more.remove();
      settle();
    };
    const more = button("plain", unfold, say("more_categories", { count: exactly(chips.length) }));
    for (const chip of chips) chip.hidden = true;
    byId("categories").append(more);
  }

  #favourite(item) {
    const entry = this.#first.entry(item);
    const chip = button("chip.chosen", () => this.#toggle(item), title(entry), icon("remove"));
    chip.setAttribute("aria-label", say("remove", { title: titleLabel(entry) }));
    return chip;
  }

  #toggle(item) {
    this.#choose({ favourites: toggled(this.#chosen.favourites, item) });
    byId("search").focus();
    // The list closes, so a double tap's second would land on whatever lay under it.
    settle();
  }

  #showFound() {
    const [text, { favourites }] = [byId("search").value.trim(), this.#chosen];
    const found = (text ? this.#first.search(text, MOST_FOUND + favourites.length) : [])
      .filter(({ item }) => !favourites.includes(item))
      .slice(0, MOST_FOUND);
    // No pictures here, since their hosts would learn what is being typed.
    const row = ({ item, ...entry }) =>
      element("li", button("found", () => this.#toggle(item), cover({ title: entry.title }), title(entry), icon("add")));
    byId("found").replaceChildren(...found.map(row));
    byId("found-note").textContent = text && say(found.length ? "found" : "found_none", { count: found.length });
    byId("found-note").classList.toggle("unseen", !text || found.length > 0);
  }
}

/** The arrows go from the search box through its results. Enter in the box takes the first. */
function moveThroughFound(event) {
  const stops = [byId("search"), ...byId("found").querySelectorAll("button")];
  const at = stops.indexOf(event.target);
  const next = stops[at + { ArrowDown: 1, ArrowUp: -1, Enter: at ? NaN : 1 }[event.key]];
  if (at < 0 || !next || event.isComposing) return;
  event.preventDefault();
  if (event.key === "Enter") next.click();
  else next.focus();
}

const toggled = (list, entry) => (list.includes(entry) ? list.filter((it) => it !== entry) : [...list, entry]);
