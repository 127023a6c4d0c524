// The items on a screen, each with what answering it would bring and give away.

import { afterDrawing, button, cover, element, icon, replyKind, title } from "./elements.js";
import { compare } from "./guesses.js";
import { attributeLabel, briefly, categoryLabel, isCluster, percent, replyLabel, say, titleLabel } from "./words.js";

const LEAST_GAIN = 0.005;
const MOST_CATEGORIES = 3;

/** A lone item. Pressing a button calls `answer` with the pair of item and reply. */
export function singleQuestion(session, answer) {
  const [entry] = session.questions;
  const whileReading = (work) => afterDrawing(() => afterDrawing(work));
  return card(session, entry, (reply, face) => {
    const made = button(`choice.${replyKind(reply)}`, () => answer([entry.item, reply]), ...face);
    whileReading(() => made.isConnected && prepare(session.answer([[entry.item, reply]])));
    made.value = reply;
    made.setAttribute("aria-label", replyLabel(reply, session.outline));
    return made;
  });
}

/** A session keeps what it has worked out, so the press that leads to it only has to draw. */
const prepare = ({ questions, picks }) => [questions, picks];

/** Several items, whose radio buttons start as in the Map `marks`, and call `mark`. */
export function severalQuestions(session, marks, mark) {
  return session.questions.map((entry, place) =>
    card(session, entry, (reply, face) => {
      const checked = marks.get(entry.item) === reply;
      const radio = Object.assign(element("input"), { type: "radio", name: `q${place}`, checked });
      radio.setAttribute("aria-label", replyLabel(reply, session.outline));
      radio.addEventListener("change", () => mark(entry.item, reply));
      return element(`label.choice.${replyKind(reply)}`, radio, ...face);
    }),
  );
}

/** Implicit data holds no dislikes, so that answer would do nothing. */
const opinions = ({ stars, ratings, scale }) => (scale.implicit ? ["like"] : stars ? ratings : ["like", "dislike"]);

function card(session, entry, control) {
  const choice = (reply) =>
    control(reply, [icon(replyKind(reply)), typeof reply === "string" ? say(reply) : briefly(reply)]);
  const rows = [opinions(session.outline), ["unknown", "skip"]];
  const choices = element("div.choices", ...rows.map((row) => element("div", ...row.map(choice))));
  choices.setAttribute("role", "group");
  choices.setAttribute("aria-label", titleLabel(entry));
  const art = cover(entry);
  const kinds = session.categoriesOf(entry.item).map(categoryLabel).filter((label) => !isCluster(label));
  const kindsLine = element("p.quiet.small", kinds.slice(0, MOST_CATEGORIES).join(" · "));
  const caption = element("div", element("h3", title(entry)), kindsLine);
  const item = element("div.item", art, caption);
  item.style.setProperty("--hue", art.style.getPropertyValue("--hue"));
  return element("div.question", item, choices, preview(session, entry));
}

function preview(session, { item }) {
  const kinds = session.outline.attributes.length ? ["gain", "leak"] : ["gain"];
  const rows = kinds.map((kind) => element(`div.${kind}`, element("dt", say(kind))));
  afterDrawing(() => {
    const gain = session.gain(item);
    const gained = say(gain < LEAST_GAIN ? "gain_none" : "gain_some", { percent: percent(gain) });
    const leaked = worstLeaks(session, item).slice(0, session.questions.length > 1 ? 1 : 2);
    const phrases = [[gained], leaked.length ? leaked : [say("leak_none")]];
    rows.forEach((row, i) => row.append(...phrases[i].map((text) => element("dd", text))));
  });
  return element("dl.preview", ...rows);
}

/** For each attribute, the answer that would move its guess most. The largest comes first. */
function worstLeaks(session, item) {
  const { outline } = session;
  const [priors, guesses] = [session.first.exposure(), session.exposure()];
  const outcomes = [...opinions(outline), "unknown"].map((reply) => ({
    answer: replyLabel(reply, outline),
    after: session.answer([[item, reply]]).exposure(),
  }));
  const largestFirst = (a, b) => b.points - a.points;
  const worst = outline.attributes.map((attribute, i) => {
    const moves = outcomes.map(({ answer, after }) => ({ answer, ...compare(attribute, guesses[i], after[i], priors[i]) }));
    const [{ answer, amount, points, now }] = moves.sort(largestFirst);
    const values = { answer, amount, percent: amount, guess: now.text, attribute: attributeLabel(attribute.name) };
    return { points, text: say(attribute.classes.length ? "leak_class" : "leak_number", values) };
  });
  return worst.filter(({ points }) => points > 0).sort(largestFirst).map(({ text }) => text);
}
