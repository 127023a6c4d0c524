// Shows the trail, and says what each button does to it.

import { start } from "../engine/session.js";
import { Effects } from "./effects.js";
import { byId, element } from "./elements.js";
import { save, share, site } from "./handover.js";
import { keep, recall } from "./keeping.js";
import { answerRows } from "./lists.js";
import { Opening } from "./opening.js";
import { severalQuestions, singleQuestion } from "./questions.js";
import { settle } from "./settling.js";
import { Trail } from "./trail.js";
import { exactly, say } from "./words.js";

export async function openPage() {
  const first = await start("model.bin");
  warmUp(first);
  new Interview(first);
  byId("interview").hidden = false;
}

/** Run the model's loops until the browser has compiled them, so that no real step is slow. */
function warmUp(first) {
  let session = first;
  for (let step = 0; step < 12 && session.questions.length; step++) {
    const [{ item }] = session.questions;
    session.gain(item);
    session = session.answer([[item, ["like", "unknown", "dislike"][step % 3]]]);
  }
}

/** How many screens are left for someone who skips them all. */
function screensLeft(session) {
  let count = 0;
  for (; session.questions.length; count++) {
    session = session.answer(session.questions.map(({ item }) => [item, "skip"]));
  }
  return count;
}

class Interview {
  #first;
  #trail;
  #effects;
  #opening;
  /** How many screens there are, counted once the opening is known. */
  #total;

  constructor(first) {
    this.#first = first;
    this.#trail = new Trail(first, recall());
    this.#effects = new Effects(first);
    this.#opening = new Opening(first, (changes) => this.#edit(() => this.#trail.choose(changes)));
    const steps = {
      next: (trail) => (trail.phase === "opening" ? trail.ask() : trail.finishGrid()),
      undo: (trail) => trail.undo(),
      stop: (trail) => (trail.phase = "reviewing"),
      resume: (trail) => trail.ask(),
      erase: () => (this.#trail = new Trail(first)),
    };
    for (const [id, step] of Object.entries(steps)) {
      byId(id).addEventListener("click", () => this.#step(step));
    }
    byId("agree").addEventListener("change", () => this.#showConsent());
    byId("hand-over").addEventListener("click", () => this.#handOver());
    this.#showScreen();
  }

  #handOver() {
    if (!site) return save(this.#trail.outcome());
    share(this.#trail.outcome());
    this.#step((trail) => (trail.phase = "shared"));
  }

  /** A change within a screen. */
  #edit(change) {
    change();
    this.#showResults();
  }

  /** A change of screen. */
  #step(change) {
    const pressed = document.activeElement;
    change(this.#trail);
    this.#showScreen();
    settle();
    // From one lone question to the next the focus stays put, so one key answers again.
    const buttons = [...byId("questions").querySelectorAll("button")];
    const same = pressed.matches(".choice") && buttons.find(({ value }) => value === pressed.value);
    const undoing = pressed === byId("undo") && !pressed.disabled && !byId("controls").hidden;
    const focused = same || (undoing ? pressed : byId("heading"));
    focused.focus({ preventScroll: true });
    for (const shown of [byId("heading"), byId("controls"), focused]) shown.scrollIntoView({ block: "nearest" });

    const titles = [...byId("questions").querySelectorAll("h3")].map((title) => title.textContent);
    const news = [byId("progress").textContent, ...titles, ...this.#effects.spoken];
    byId("announcer").textContent = news.filter(Boolean).join(". ");
  }

  #showScreen() {
    const { phase, session, canUndo, isEmpty } = this.#trail;
    const [opening, asking, reviewing] = ["opening", "asking", "reviewing"].map((it) => it === phase);
    const several = asking && session.questions.length > 1;
    const visible = {
      controls: asking || reviewing,
      stop: asking,
      resume: reviewing && session.questions.length > 0,
      way: asking,
      seal: false,
      summary: !asking || several,
      opening,
      questions: asking,
      glance: opening || asking,
      "skip-note": asking,
      next: opening || several,
      consent: reviewing && !isEmpty && Boolean(site),
      "hand-over": reviewing && !isEmpty,
      "answers-note": phase !== "shared",
    };
    for (const [id, shown] of Object.entries(visible)) byId(id).hidden = !shown;
    document.body.dataset.phase = phase;
    byId("undo").disabled = !canUndo;
    byId("erasing").open = byId("agree").checked = false;
    byId("progress").textContent = "";
    byId("questions").replaceChildren();

    if (opening) this.#showHeading(say("opening"), say("opening_note"));
    else if (asking) this.#showQuestions(several);
    else this.#showEnding();
    this.#showResults();
  }

  #showResults() {
    const trail = this.#trail;
    const opening = trail.phase === "opening";
    if (opening) {
      this.#total = undefined;
      this.#opening.show(trail.opening);
    }
    byId("next").textContent = say(opening ? (trail.isEmpty ? "begin_empty" : "begin") : "next");
    byId("next").classList.toggle("modest", opening && trail.isEmpty);
    this.#effects.show(trail.result, trail.earlier);
    byId("history").hidden = trail.isEmpty;
    byId("answers").replaceChildren(...answerRows(trail, (change) => this.#step(change)));
    byId("kept").textContent = say(keep(trail) ? "kept" : "not_kept");
  }

  #showHeading(heading, summary) {
    byId("heading").textContent = heading;
    byId("summary").textContent = summary;
  }

  #showQuestions(several) {
    const { session, marks, screens: { length: done } } = this.#trail;
    this.#total = Math.max(this.#total ?? done + screensLeft(session), done + 1);
    const place = { number: exactly(done + 1), total: exactly(this.#total) };
    byId("progress").textContent = say(session.outline.length_varies ? "progress_about" : "progress", place);
    const tick = (_, index) => element(index <= done ? "span.done" : "span");
    byId("ticks").replaceChildren(...Array.from({ length: this.#total }, tick));

    const cards = several
      ? severalQuestions(session, marks, (item, reply) => this.#edit(() => marks.set(item, reply)))
      : [singleQuestion(session, (answer) => this.#step((trail) => trail.answer([answer])))];
    this.#showHeading(say(several ? "ask_many" : "ask_one"), say("ask_many_note"));
    byId("questions").className = several ? "several" : "single";
    byId("questions").replaceChildren(...cards);
  }

  #showEnding() {
    const { phase, result, isEmpty } = this.#trail;
    const kind = this.#effects.kindOfList(result);
    const handOver = isEmpty ? [] : [site ? "review_share" : "review_save"];
    const [heading, ...summary] = {
      shared: ["shared", "shared_note"],
      personal: ["review", ...handOver],
      popular: [isEmpty ? "review_empty" : "review_popular", "review_popular_note", ...handOver],
      empty: ["review_no_picks", ...handOver],
    }[phase === "shared" ? phase : kind];
    this.#showHeading(say(heading, { site }), summary.map((key) => say(key, { site })).join(" "));
    byId("seal").hidden = !["shared", "review"].includes(heading);
    byId("consent-text").textContent = say("consent", { site });
    byId("hand-over").textContent = say(site ? "share" : "save", { site });
    this.#showConsent();
  }

  /** Sharing takes presses in two places, so no run of presses in one can do it. */
  #showConsent() {
    byId("hand-over").disabled = Boolean(site) && !byId("agree").checked;
  }
}
