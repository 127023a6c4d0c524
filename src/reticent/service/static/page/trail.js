// All that the person has done, and the sessions that follow from it. Nothing here touches the page.

/** @import { Model, Reply, Session } from "../reticent.d.ts" */
/** @typedef {[item: string, reply: Reply][]} Screen */

const MOST_REMEMBERED = 64;

const isOpinion = ([, reply]) => reply !== "unknown" && reply !== "skip";

export class Trail {
  /** @type {"opening" | "asking" | "reviewing" | "shared"} */
  phase;
  /** @type {{ categories: string[], favourites: string[] }} */
  opening;
  /** @type {Screen[]} Those that are finished. */
  screens;
  /** @type {Map<string, Reply>} The marks on the open wall. Each counts until it is taken off. */
  marks;
  /** @type {string[]} The open wall's items. While it has marks, they stay whatever the opening becomes. */
  wall;
  #model;
  #history;
  #sessions = new Map();

  /**
   * @param {Model} model
   * @param {Session} session All that is known of the person, on this model.
   * @param {any} saved An earlier trail's JSON. What a newer model no longer has is left out.
   */
  constructor(model, session, saved) {
    const answered = Object.entries(session.answers);
    const { screens = answered.length ? [answered] : [], marks = [], wall = [], phase = "opening" } = saved ?? {};
    const fitting = (screen) => screen.filter(([item]) => Object.hasOwn(session.answers, item));
    this.#model = model;
    this.#history = { known: session.known, avoid: session.avoid, available: JSON.parse(session.to_json()).available };
    this.opening = { categories: session.categories, favourites: session.favourites };
    this.screens = screens.map(fitting).filter((screen) => screen.length);
    this.marks = new Map(fitting(marks));
    this.wall = wall.filter((item) => model.has(item));
    this.phase = phase;
    // The marks may be from a model that had walls.
    if (model.settings.per_screen === 1 && this.marks.size) this.answer([...this.marks]);
    if (phase === "asking" || (phase === "opening" && !this.hasOpening)) this.ask();
  }

  get hasOpening() {
    return this.#model.categories.length > 0 || this.#model.settings.search;
  }

  get questions() {
    return this.marks.size ? this.wall : this.#session([]).questions;
  }

  /** With the marks on the open wall. Its other items are left unanswered. */
  get result() {
    return this.with([]);
  }

  get isEmpty() {
    const { categories, favourites } = this.opening;
    return !categories.length && !favourites.length && !this.screens.length && !this.marks.size;
  }

  get canUndo() {
    return this.screens.length > 0 || this.hasOpening || (this.phase === "reviewing" && this.questions.length > 0);
  }

  /** How many likes, dislikes and ratings there are. */
  get opinionCount() {
    return [...this.screens.flat(), ...this.marks].filter(isOpinion).length;
  }

  /** What `result` would be after these answers, or these changes to the opening. */
  with(answers, changes = {}) {
    return this.#session([...this.marks, ...answers], { ...this.opening, ...changes });
  }

  /** @returns {Screen} The open screen, with this reply to each item that has no mark. */
  completed(reply) {
    return this.questions.map((item) => [item, this.marks.get(item) ?? reply]);
  }

  choose(changes) {
    this.opening = { ...this.opening, ...changes };
  }

  /** With no reply, the mark comes off. */
  mark(item, reply) {
    this.wall = this.questions;
    if (reply === undefined) this.marks.delete(item);
    else this.marks.set(item, reply);
  }

  ask() {
    this.phase = this.questions.length ? "asking" : "reviewing";
  }

  /** @param {Screen} screen */
  answer(screen) {
    this.screens.push(screen);
    this.marks.clear();
    this.ask();
  }

  /** Open an earlier screen again. A wall gets its marks back, and all later answers are dropped. */
  goBack(position) {
    const [screen] = this.screens.splice(position);
    if (screen) {
      this.wall = screen.map(([item]) => item);
      this.marks = new Map(this.#model.settings.per_screen > 1 ? screen.filter(isOpinion) : []);
    }
    this.ask();
  }

  undo() {
    if (this.phase === "reviewing" && this.questions.length) this.ask();
    else if (this.screens.length) this.goBack(this.screens.length - 1);
    else this.phase = "opening";
  }

  /** What is handed over. If the person stopped early, the last screen is the one they left. */
  outcome() {
    const { answers, vector } = this.result;
    const screens = [...this.screens.map((screen) => screen.map(([item]) => item)), this.questions];
    return { model: this.#model.id, ...this.opening, answers, screens: screens.filter((it) => it.length), vector };
  }

  toJSON() {
    return { phase: this.phase, screens: [...this.screens], marks: [...this.marks], wall: this.wall };
  }

  /** @returns {Session} It is remembered, so the page can work out a step before it is taken. */
  #session(more, opening = this.opening) {
    // A favourite is liked, whatever else was said of it.
    const agreed = ([item, reply]) => [item, opening.favourites.includes(item) ? "like" : reply];
    const answers = [...new Map([...this.screens.flat(), ...more].map(/** @type {any} */ (agreed)))].sort();
    const key = JSON.stringify([opening, answers]);
    if (!this.#sessions.has(key)) {
      if (this.#sessions.size >= MOST_REMEMBERED) this.#sessions.delete(this.#sessions.keys().next().value);
      const { known, avoid, available } = this.#history;
      const stillAvoided = avoid.filter((name) => !opening.categories.includes(name));
      const start = this.#model.start({ ...opening, avoid: stillAvoided, available });
      this.#sessions.set(key, start.answer(Object.fromEntries(answers)).observe(known));
    }
    return this.#sessions.get(key);
  }
}
