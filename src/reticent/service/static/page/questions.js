// The items on a screen, each with what answering it would bring and give away.

import { cover, element, icon, replyKind } from "./elements.js";
import { inProbability } from "./meter.js";
import { attributeLabel, exactly, percent, replyLabel, roughly, say } from "./words.js";

const LEAST_SHOWN = 0.005;

/** A lone item, answered by pressing a button. */
export function singleQuestion(session, answer) {
  return card(session, 0, (reply, face) => {
    const button = element(`button.choice.${replyKind(reply)}`, ...face);
    button.value = reply;
    button.setAttribute("aria-label", replyLabel(reply, session.outline));
    button.addEventListener("click", () => answer(new Map([[session.questions[0].item, reply]])));
    return button;
  });
}

/** Several items, whose radio buttons start as in the Map `marks`, and call `mark`. */
export function severalQuestions(session, marks, mark) {
  return session.questions.map(({ item }, place) =>
    card(session, place, (reply, face) => {
      const checked = (marks.get(item) ?? "unknown") === reply;
      const radio = Object.assign(element("input"), { type: "radio", name: `q${place}`, checked });
      radio.setAttribute("aria-label", replyLabel(reply, session.outline));
      radio.addEventListener("change", () => mark(item, reply));
      return element(`label.choice.${replyKind(reply)}`, radio, ...face);
    }),
  );
}

function card(session, place, control) {
  const entry = session.questions[place];
  const { ratings, stars } = session.outline;
  const rows = stars ? [ratings, ["unknown", "skip"]] : [["like", "dislike", "unknown", "skip"]];
  const choice = (reply) =>
    control(reply, [icon(replyKind(reply)), typeof reply === "string" ? say(reply) : exactly(reply)]);
  const choices = element("div.choices", ...rows.map((row) => element("div", ...row.map(choice))));
  choices.setAttribute("role", "group");
  choices.setAttribute("aria-label", entry.title);
  const title = element("h3", element("bdi", entry.title));
  return element("div.question", cover(entry), title, preview(session, entry), choices);
}

function preview(session, { item }) {
  const kinds = session.outline.attributes.length ? ["gain", "leak"] : ["gain"];
  const rows = kinds.map((kind) => element(`div.${kind}`, element("dt", say(kind))));
  const fill = () => {
    const { gain, leak } = session.preview(item);
    const gained = say(gain < LEAST_SHOWN ? "gain_none" : "gain_some", { percent: percent(gain) });
    const leaked = leakPhrases(session, leak).slice(0, session.questions.length > 1 ? 1 : 2);
    const phrases = [[gained], leaked.length ? leaked : [say("leak_none")]];
    rows.forEach((row, i) => row.append(...phrases[i].map((text) => element("dd", text))));
  };
  // A preview tries every answer, so it waits until the question has been drawn.
  requestAnimationFrame(() => setTimeout(fill));
  return element("dl.preview", ...rows);
}

/** The largest first. */
function leakPhrases(session, leak) {
  const guesses = session.exposure();
  return session.outline.attributes
    .map((attribute, i) => ({ ...attribute, i, size: inProbability(attribute, leak[i]) }))
    .filter(({ size }) => size >= LEAST_SHOWN)
    .sort((a, b) => b.size - a.size)
    .map(({ name, classes, i }) => {
      const attribute = attributeLabel(name);
      return classes.length
        ? say("leak_class", { attribute, percent: percent(leak[i]) })
        : say("leak_number", { attribute, amount: roughly(leak[i] * guesses[i][1]) });
    });
}
