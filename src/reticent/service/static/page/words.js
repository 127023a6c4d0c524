// The page's phrases, and numbers and titles in their language.

/** @import { Model, Reply } from "../reticent.d.ts" */

const TITLES_SAMPLED = 50;

/** Where the items have no categories, taste clusters stand in, each named by a list of phrases. */
export const isCluster = (name) => name.includes(" · ");

export class Words {
  #phrases;
  #tables;
  #isShouted;
  #mostStars;

  /**
   * @param {Document} page
   * @param {Model} model
   */
  static of(page, model) {
    return new Words(JSON.parse(page.getElementById("words").textContent), model);
  }

  constructor(phrases, model) {
    const table = (name) => new Map(Object.entries(phrases[name]));
    const formatter = (options) => new Intl.NumberFormat(phrases.language, options).format;
    const titles = model.items.slice(0, TITLES_SAMPLED).map((item) => model.title(item));
    const shouted = titles.filter((title) => /\p{Lu}{2} +\p{Lu}{2}/u.test(title) && !/\p{Ll}/u.test(title));
    this.#phrases = phrases;
    this.#tables = { labels: table("labels"), units: table("units"), categories: table("categories") };
    this.#isShouted = shouted.length > titles.length / 2;
    this.#mostStars = model.settings.ratings.at(-1);
    this.percent = formatter({ style: "percent" });
    this.briefly = formatter({ maximumFractionDigits: 2 });
    this.exactly = formatter({ maximumSignificantDigits: 7 });
  }

  /** @returns {string} */
  say(key, values = {}) {
    return this.#phrases[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
  }

  attribute(name) {
    return this.#tables.labels.get(name) ?? name.replaceAll("_", " ");
  }

  /** Undefined for a class that is a bare code. */
  classOf(attribute, value) {
    return this.#tables.labels.get(`${attribute}=${value}`);
  }

  category(name) {
    const shorten = (title) => this.titleParts(title)[0];
    return this.#tables.categories.get(name) ?? (isCluster(name) ? name.split(" · ").map(shorten).join(" · ") : name);
  }

  /** "Matrix, The (1999)" is "The Matrix" and the detail " (1999)". A catalogue in capitals is calmed. */
  titleParts(title) {
    const calm = this.#isShouted ? title.replace(/(?<=[\p{L}'])\p{L}/gu, (letter) => letter.toLowerCase()) : title;
    const [, name, article, detail = ""] = calm.match(/^(.*?)(?:, (The|An?))?( \(.*\))?$/s);
    return [article ? `${article} ${name}` : name, detail];
  }

  title(title) {
    return this.titleParts(title).join("");
  }

  price(price) {
    return /^[\d.,]+$/.test(price) ? this.say("price", { price }) : price;
  }

  /** A unit may have a singular form before its plural, as in "{value} year|{value} years". */
  withUnit(attribute, value) {
    const forms = (this.#tables.units.get(attribute) ?? "{value}").split("|");
    return forms.at(value === 1 ? 0 : -1).replace("{value}", this.exactly(value));
  }

  /** @param {Reply | string} reply An answer, or a kind of event. */
  reply(reply) {
    if (typeof reply === "string")
      return ["like", "dislike", "unknown", "skip"].includes(reply) ? this.say(reply) : reply;
    const rating = this.briefly(reply);
    return this.#mostStars ? this.say("rating", { rating, most: this.briefly(this.#mostStars) }) : rating;
  }
}
