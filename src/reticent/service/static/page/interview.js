// Shows the trail, and says what each button does to it.

import { choices, naming, nextScreens } from "./choices.js";
import { afterDrawing, element } from "./elements.js";
import { save } from "./handover.js";
import { historyRows } from "./history.js";
import { Meter } from "./meter.js";
import { Opening } from "./opening.js";
import { Picks } from "./picks.js";
import { loneQuestion, Wall } from "./questions.js";
import { settler } from "./settling.js";
import { Trail } from "./trail.js";

/** @import { Profile } from "../reticent.d.ts" */
/** @import { View } from "./elements.js" */
/** @import { Receiver } from "./handover.js" */
/** @import { Words } from "./words.js" */

const warn = (event) => event.preventDefault();

export class Interview {
  #root;
  /** @type {View} */
  #view;
  #profile;
  #receiver;
  /** @type {Trail} */
  #trail;
  #opening;
  #picks;
  #meter;
  #later = afterDrawing();
  #stopWatching;
  #isSaving = false;
  /** The trail as it was before the latest step, if that dropped answers. */
  #beforeDropping;
  /** How many screens there are, counted once the opening is known. */
  #total;
  /** How many items there are to ask about, if that could cut the interview short. */
  #stock;

  /**
   * @param {Document | ShadowRoot} root
   * @param {Words} words
   * @param {Profile} profile
   * @param {Receiver} [receiver] The site that the person may share with.
   */
  constructor(root, words, profile, receiver) {
    const byId = (id) => root.getElementById(id);
    this.#root = root;
    this.#view = { byId, words, model: profile.model, settle: settler(byId("reticent")) };
    this.#profile = profile;
    this.#receiver = receiver;
    this.#picks = new Picks(this.#view);
    this.#meter = new Meter(this.#view);
    const choose = (changes) => this.#edit(() => this.#trail.choose(changes));
    this.#opening = new Opening(this.#view, choose, (item) =>
      this.#meter.warning(this.#trail.result, naming(this.#trail, item)),
    );
    const { questions, per_screen } = profile.model.settings;
    this.#stock = profile.model.start().recommend(questions * per_screen).length;
    this.#listen();
    this.#recall();
    byId("interview").hidden = false;
  }

  /** Follow what others do to the profile: the app around it, another tab, or its expiry. */
  watch(isOnPage) {
    this.#stopWatching?.();
    if (isOnPage && this.#stopWatching) this.#recall();
    this.#stopWatching = isOnPage ? this.#profile.subscribe(() => this.#isSaving || this.#recall()) : () => {};
    if (!isOnPage) removeEventListener("beforeunload", warn);
  }

  #listen() {
    const { byId } = this.#view;
    const clicks = {
      next: () => this.#goOn(),
      "skip-rest": () => this.#step((trail) => trail.answer(trail.completed("skip"))),
      undo: () => this.#step((trail) => trail.undo()),
      stop: () => this.#step((trail) => Object.assign(trail, { phase: "reviewing" })),
      resume: () => this.#step((trail) => trail.ask()),
      restore: () => this.#step(() => this.#open(...this.#beforeDropping)),
      erase: () => this.#erase(),
      share: () => this.#share(),
      save: () => save(this.#trail.outcome()),
    };
    for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
    // Sharing takes presses in two places, so no run of presses in one can do it.
    byId("agree").addEventListener("change", () => byId("share").toggleAttribute("disabled", !byId("agree").checked));
    byId("remember").addEventListener("change", () => {
      this.#save(() => this.#profile.keep(byId("remember").checked));
      this.#showKeeping();
    });
  }

  #open(session, progress) {
    this.#trail = new Trail(this.#view.model, session, progress);
    if (this.#trail.phase === "shared" && !this.#receiver) this.#trail.phase = "reviewing";
  }

  #recall() {
    this.#open(this.#profile.session, this.#profile.progress);
    this.#beforeDropping = undefined;
    this.#showScreen();
  }

  #save(change = () => this.#profile.update(this.#trail.result, this.#trail.toJSON())) {
    this.#isSaving = true;
    change();
    this.#isSaving = false;
  }

  #goOn() {
    if (this.#trail.phase !== "opening") this.#step((trail) => trail.answer(trail.completed("unknown")));
    else if (this.#opening.mayLeave()) this.#step((trail) => trail.ask());
  }

  #share() {
    this.#receiver.share(this.#trail.outcome());
    this.#step((trail) => Object.assign(trail, { phase: "shared" }));
  }

  #erase() {
    this.#save(() => this.#profile.erase());
    this.#opening.clear();
    this.#open(this.#profile.session);
    this.#step(() => {});
  }

  /** A change within a screen. */
  #edit(change) {
    change();
    this.#save();
    this.#beforeDropping = undefined;
    this.#showResults();
  }

  /** A change of screen. */
  #step(change) {
    const { byId, settle } = this.#view;
    const pressed = this.#root.activeElement;
    const before = { count: this.#trail.opinionCount, state: [this.#trail.result, this.#trail.toJSON()] };
    change(this.#trail);
    // Taking back one answer is what the person asked for. Losing more is said, and can be undone.
    const takenBack = this.#view.model.settings.per_screen > 1 ? 0 : 1;
    this.#beforeDropping = before.count - this.#trail.opinionCount > takenBack ? before.state : undefined;
    this.#save();
    this.#showScreen();
    settle();

    // From one lone question to the next the focus stays put, so one key answers again.
    const same =
      pressed?.matches(".choice") && byId("questions").querySelector(`[value="${pressed.getAttribute("value")}"]`);
    const isUndoing = pressed === byId("undo") && !byId("undo").disabled && !byId("controls").hidden;
    const focused = same || (isUndoing ? pressed : byId("heading"));
    focused.focus({ preventScroll: true });
    for (const shown of [byId("heading"), byId("controls"), focused]) shown.scrollIntoView({ block: "nearest" });
    const lone = byId("questions").querySelector(".question .title")?.textContent;
    byId("announcer").textContent = [byId("progress").textContent, lone].filter(Boolean).join(". ");
  }

  #showScreen() {
    const { byId, words, model } = this.#view;
    const { phase, canUndo, isEmpty } = this.#trail;
    const isAsking = phase === "asking";
    const isReviewing = phase === "reviewing";
    const isWall = isAsking && model.settings.per_screen > 1;
    const visible = {
      controls: isAsking || isReviewing,
      stop: isAsking,
      resume: isReviewing && this.#trail.questions.length > 0,
      way: isAsking,
      summary: !isAsking,
      opening: phase === "opening",
      questions: isAsking,
      dock: phase === "opening" || isAsking,
      tray: false,
      preview: this.#meter.exists && (phase === "opening" || isAsking),
      reveals: this.#meter.exists,
      "skip-rest": isWall,
      next: phase === "opening" || isWall,
      "wall-note": isWall,
      "skip-note": isAsking && Boolean(this.#receiver),
      sharing: isReviewing && !isEmpty && Boolean(this.#receiver),
      "answers-note": phase !== "shared",
      "erase-note": phase === "shared",
    };
    for (const [id, shown] of Object.entries(visible)) byId(id).hidden = !shown;
    byId("reticent").dataset.phase = phase;
    byId("undo").disabled = !canUndo;
    byId("erasing").open = false;
    byId("agree").checked = false;
    byId("share").disabled = true;
    byId("progress").textContent = "";
    byId("questions").replaceChildren();

    if (phase === "opening") this.#showHeading(words.say("opening"), words.say("opening_note"));
    else if (isAsking) this.#showQuestions(isWall);
    else this.#showEnding();
    this.#showResults();
  }

  #showResults() {
    const { byId, words } = this.#view;
    const trail = this.#trail;
    const isOpening = trail.phase === "opening";
    if (isOpening) {
      this.#total = undefined;
      this.#opening.show(trail.opening);
    }
    byId("next").textContent = words.say(isOpening ? (trail.isEmpty ? "begin_empty" : "begin") : "next");
    byId("skip-rest").textContent = words.say(trail.marks.size ? "skip_rest" : "skip");
    byId("dropped").hidden = !this.#beforeDropping;
    this.#showKeeping();
    this.#later(
      () => {
        this.#meter.show(trail.result);
        byId("answers").replaceChildren(...historyRows(this.#view, trail, (change) => this.#step(change)));
      },
      () => this.#meter.exists && this.#meter.preview(trail.result, choices(this.#view, trail)),
      () => this.#picks.show(trail.result),
      // A session keeps what it has worked out, so the press that leads to it only has to draw.
      ...nextScreens(this.#view, trail).map((screen) => () => trail.with(screen).questions),
    );
  }

  #showKeeping() {
    const { byId, words } = this.#view;
    const { place, isEmpty } = this.#profile;
    const isOver = ["reviewing", "shared"].includes(this.#trail.phase);
    byId("history").hidden = isEmpty && place !== "device";
    byId("keeping").hidden = place !== "device" && (isEmpty || !isOver || place === "memory");
    byId("remember").checked = place === "device";
    byId("kept").textContent = words.say({ memory: "not_kept", tab: "kept", device: "kept_on_device" }[place]);
    const wouldBeLost = place === "memory" && !isEmpty && this.#trail.phase !== "shared";
    (wouldBeLost ? addEventListener : removeEventListener)("beforeunload", warn);
  }

  #showHeading(heading, summary = "") {
    this.#view.byId("heading").textContent = heading;
    this.#view.byId("summary").textContent = summary;
  }

  #showQuestions(isWall) {
    const { byId, words, model } = this.#view;
    const trail = this.#trail;
    const done = trail.screens.length;
    this.#total = Math.max(this.#total ?? this.#screenCount(), done + 1);
    const place = { number: words.exactly(done + 1), total: words.exactly(this.#total) };
    byId("progress").textContent = words.say(model.settings.length_varies ? "progress_about" : "progress", place);
    const tick = (_, index) => element(index <= done ? "span.done" : "span");
    byId("ticks").replaceChildren(...Array.from({ length: this.#total }, tick));
    this.#showHeading(words.say(isWall ? "ask_many" : "ask_one"));
    const mark = (item, reply) => this.#edit(() => trail.mark(item, reply));
    const answer = (reply) => this.#step(() => trail.answer(trail.completed(reply)));
    byId("questions").append(isWall ? new Wall(this.#view, trail, mark).node : loneQuestion(this.#view, trail, answer));
  }

  /** Where the length varies, it is that for someone who skips all that is left. */
  #screenCount() {
    const { questions, per_screen, length_varies } = this.#view.model.settings;
    if (!length_varies) return Math.min(questions, Math.ceil(this.#stock / per_screen));
    let session = this.#trail.with(this.#trail.completed("skip"));
    let count = this.#trail.screens.length + 1;
    for (; session.questions.length; count++) {
      session = session.answer(Object.fromEntries(session.questions.map((item) => [item, "skip"])));
    }
    return count;
  }

  #showEnding() {
    const { byId, words } = this.#view;
    const { phase, result, isEmpty } = this.#trail;
    const site = this.#receiver?.site;
    const [heading, summary] = {
      shared: ["shared", "shared_note"],
      personal: ["review", "review_note"],
      popular: [isEmpty ? "review_empty" : "review_popular", "review_popular_note"],
      empty: ["review_no_picks"],
    }[phase === "shared" ? phase : this.#picks.kindOfList(result)];
    this.#showHeading(words.say(heading, { site }), summary && words.say(summary, { site }));
    this.#picks.show(result);
    const phrases = {
      "share-note": "review_share",
      "consent-text": "consent",
      share: "share",
      "erase-note": "erase_shared",
    };
    for (const [id, key] of Object.entries(phrases)) byId(id).textContent = words.say(key, { site });
  }
}
