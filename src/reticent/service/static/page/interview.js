// The state of the page, and what each button does to it.

import { byId, element } from "./elements.js";
import { save, share, site } from "./handover.js";
import { answerRows, pickRows } from "./lists.js";
import { buildMeter } from "./meter.js";
import { severalQuestions, singleQuestion } from "./questions.js";
import { exactly, say } from "./words.js";

export class Interview {
  /** A session per screen so far. Going back cuts it short. */
  #trail;
  /** "asking", "reviewing" or "shared". */
  #phase;
  /** The marks on a screen of several items. */
  #draft;
  #showMeter;

  constructor(first) {
    this.#showMeter = buildMeter(byId("meter"), first);
    const actions = {
      next: () => this.#answer(this.#draft),
      undo: () => this.#goBack(this.#trail.length - 2),
      stop: () => this.#enter("reviewing"),
      resume: () => this.#enter("asking"),
      "hand-over": () => this.#handOver(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    this.#follow([first]);
    this.#show();
  }

  get #session() {
    return this.#trail.at(-1);
  }

  #follow(trail, marks = new Map()) {
    this.#trail = trail;
    const { questions } = this.#session;
    this.#draft = new Map(questions.map(({ item }) => [item, marks.get(item) ?? "unknown"]));
    this.#phase = questions.length ? "asking" : "reviewing";
  }

  #answer(answers) {
    this.#follow([...this.#trail, this.#session.answer(answers)]);
    this.#enter(this.#phase);
  }

  #goBack(position) {
    this.#follow(this.#trail.slice(0, position + 1), this.#session.answers);
    this.#enter("asking");
  }

  #handOver() {
    if (!site) return save(this.#session);
    share(this.#session);
    this.#enter("shared");
  }

  #enter(phase) {
    const pressed = document.activeElement;
    this.#phase = phase;
    this.#show();
    // From one lone question to the next the focus stays put, so one key answers again.
    const buttons = [...byId("questions").querySelectorAll("button")];
    const same = pressed.matches(".choice") && buttons.find(({ value }) => value === pressed.value);
    const undoing = pressed === byId("undo") && !pressed.disabled;
    (same || (undoing ? pressed : byId("heading"))).focus();
    const titles = phase === "asking" ? this.#session.questions.map(({ title }) => title) : [];
    byId("announcer").textContent = [byId("progress").textContent, ...titles].join(". ");
  }

  #show() {
    const [session, phase, screens] = [this.#session, this.#phase, this.#trail.length - 1];
    const asking = phase === "asking";
    const several = session.questions.length > 1;
    const visible = {
      questions: asking,
      "skip-note": asking,
      stop: asking,
      next: asking && several,
      seal: !asking,
      summary: !asking,
      resume: phase === "reviewing" && session.questions.length > 0,
      "hand-over": phase === "reviewing",
      controls: phase !== "shared",
      "answers-note": phase !== "shared",
      history: screens > 0,
    };
    for (const [id, shown] of Object.entries(visible)) byId(id).hidden = !shown;
    byId("undo").disabled = !screens;

    this.#showProgress(screens);
    if (asking) this.#showQuestions(several);
    else this.#showEnding(screens);
    byId("picks-lede").textContent = say(screens ? "picks_after" : "picks_before");
    byId("picks").replaceChildren(...pickRows(session, this.#trail.at(-2)));
    this.#showMeter(session);
    const goBack = phase !== "shared" && ((position) => this.#goBack(position));
    byId("answers").replaceChildren(...answerRows(this.#trail, goBack));
  }

  #showProgress(screens) {
    const { questions, outline } = this.#session;
    const total = questions.length ? outline.questions : screens;
    const place = { number: exactly(screens + 1), total: exactly(total) };
    byId("progress").textContent = this.#phase === "asking" ? say("progress", place) : "";
    const tick = (_, index) => element(index < screens ? "span.done" : "span");
    byId("ticks").replaceChildren(...Array.from({ length: total }, tick));
  }

  #showQuestions(several) {
    const cards = several
      ? severalQuestions(this.#session, this.#draft)
      : [singleQuestion(this.#session, (answers) => this.#answer(answers))];
    byId("heading").textContent = say(several ? "ask_many" : "ask_one");
    byId("questions").classList.toggle("several", several);
    byId("questions").replaceChildren(...cards);
  }

  #showEnding(screens) {
    const reviewing = [screens ? "review" : "review_empty", site ? "review_share" : "review_save"];
    const [heading, summary] = this.#phase === "shared" ? ["shared", "shared_note"] : reviewing;
    byId("heading").textContent = say(heading, { site });
    byId("summary").textContent = say(summary, { site });
    byId("hand-over").textContent = say(site ? "share" : "save", { site });
    byId("questions").replaceChildren();
  }
}
