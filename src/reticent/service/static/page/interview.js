// The state of the page, and what each button does to it.

import { Effects } from "./effects.js";
import { byId, element } from "./elements.js";
import { save, share, site } from "./handover.js";
import { answerRows } from "./lists.js";
import { severalQuestions, singleQuestion } from "./questions.js";
import { exactly, say } from "./words.js";

export class Interview {
  /** A session per screen so far. Going back cuts it short. */
  #trail;
  /** "asking", "reviewing" or "shared". */
  #phase;
  /** The marks on a screen of several items. An item with none is not seen. */
  #marks;
  #effects;

  constructor(first) {
    this.#effects = new Effects(first);
    const actions = {
      next: () => this.#answer(this.#markedScreen()),
      undo: () => this.#goBack(this.#trail.length - 2),
      stop: () => this.#stop(),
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

  #follow(trail) {
    this.#trail = trail;
    this.#marks = new Map();
    this.#phase = this.#session.questions.length ? "asking" : "reviewing";
  }

  #mark(item, reply) {
    if (reply === "unknown") this.#marks.delete(item);
    else this.#marks.set(item, reply);
  }

  #markedScreen() {
    return this.#session.questions.map(({ item }) => [item, this.#marks.get(item) ?? "unknown"]);
  }

  #answer(answers) {
    this.#follow([...this.#trail, this.#session.answer(answers)]);
    this.#enter(this.#phase);
  }

  #goBack(position) {
    const { answers } = this.#session;
    this.#follow(this.#trail.slice(0, position + 1));
    const { questions } = this.#session;
    if (questions.length > 1) for (const { item } of questions) this.#mark(item, answers.get(item));
    this.#enter("asking");
  }

  #stop() {
    if (this.#marks.size) this.#answer(this.#markedScreen());
    this.#enter("reviewing");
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
    const news = [byId("progress").textContent, ...titles, ...this.#effects.spoken];
    byId("announcer").textContent = news.filter(Boolean).join(". ");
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
    this.#showEffects();
    const goBack = phase !== "shared" && ((position) => this.#goBack(position));
    byId("answers").replaceChildren(...answerRows(this.#trail, goBack));
  }

  #showEffects() {
    if (this.#marks.size) this.#effects.show(this.#session.answer(this.#marks), this.#session);
    else this.#effects.show(this.#session, this.#trail.at(-2));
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
    const mark = (item, reply) => {
      this.#mark(item, reply);
      this.#showEffects();
    };
    const cards = several
      ? severalQuestions(this.#session, this.#marks, mark)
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
