// All that the person has done, and the sessions that follow from it. Nothing here touches the page.

export class Trail {
  /** "opening", "asking", "reviewing" or "shared". */
  phase;
  opening;
  /** Per finished screen, its pairs of item and reply. */
  screens;
  /** Marks on grids, by item. They outlast Undo, and count only while their item is on screen. */
  marks;
  #first;
  #sessions;

  /** `saved` is an earlier trail's JSON. What a newer model no longer has is left out. */
  constructor(first, saved = {}) {
    const { opening: { categories = [], favourites = [] } = {}, screens = [], marks = [] } = saved;
    const fitting = (answers) => answers.filter(([item, reply]) => first.accepts(item, reply));
    this.#first = first;
    this.screens = screens.map(fitting).filter((screen) => screen.length);
    this.marks = new Map(fitting(marks));
    this.choose({
      categories: categories.filter((name) => first.outline.categories.includes(name)),
      favourites: favourites.filter((item) => first.canSearch && first.accepts(item, "like")),
    });
    this.phase = saved.phase ?? "opening";
    if (this.phase === "asking" || (this.phase === "opening" && !this.hasOpening)) this.ask();
  }

  get hasOpening() {
    return this.#first.outline.categories.length > 0 || this.#first.canSearch;
  }

  /** The session that the open screen comes from. */
  get session() {
    return this.#sessions.at(-1);
  }

  /** With the marks on the open screen too. Its unmarked items are left unanswered. */
  get result() {
    const marked = this.session.questions.filter(({ item }) => this.marks.has(item));
    const answers = marked.map(({ item }) => [item, this.marks.get(item)]);
    return answers.length ? this.session.answer(answers) : this.session;
  }

  /** The session before the latest change to `result`. */
  get earlier() {
    if (this.session.questions.some(({ item }) => this.marks.has(item))) return this.session;
    return this.#sessions.at(-2) ?? this.#first;
  }

  get isEmpty() {
    const { categories, favourites } = this.opening;
    return !categories.length && !favourites.length && !this.result.answers.size;
  }

  get canUndo() {
    const stopped = this.phase === "reviewing" && this.session.questions.length > 0;
    return stopped || this.screens.length > 0 || this.hasOpening;
  }

  /** Change the opening. The answers stay. */
  choose(changes) {
    this.opening = { ...this.opening, ...changes };
    this.#sessions = [this.#first.opened(this.opening)];
    for (const screen of this.screens) this.#sessions.push(this.session.answer(screen));
  }

  ask() {
    this.phase = this.session.questions.length ? "asking" : "reviewing";
  }

  answer(screen) {
    for (const [item] of screen) if (screen.length === 1) this.marks.delete(item);
    this.screens.push(screen);
    this.#sessions.push(this.session.answer(screen));
    this.ask();
  }

  finishGrid() {
    this.answer(this.session.questions.map(({ item }) => [item, this.marks.get(item) ?? "unknown"]));
  }

  goBack(position) {
    this.screens.length = position;
    this.#sessions.length = position + 1;
    this.ask();
  }

  undo() {
    if (this.phase === "reviewing" && this.session.questions.length) this.ask();
    else if (this.screens.length) this.goBack(this.screens.length - 1);
    else this.phase = "opening";
  }

  /** What is handed over. If the person stopped early, the last screen is the one they left. */
  outcome() {
    const { outline, answers, vector } = this.result;
    const open = this.session.questions.map(({ item }) => item);
    const screens = this.screens.map((screen) => screen.map(([item]) => item));
    return {
      model: outline.id,
      ...this.opening,
      answers: Object.fromEntries(answers),
      screens: open.length ? [...screens, open] : screens,
      vector,
    };
  }

  toJSON() {
    return { ...this, marks: [...this.marks] };
  }
}
