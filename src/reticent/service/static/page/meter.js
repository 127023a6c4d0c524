// What a service could guess now, beside what it could guess with no answers.

import { element } from "./elements.js";
import { compare } from "./guesses.js";
import { attributeLabel, say } from "./words.js";

const [SOME_POINTS, MANY_POINTS] = [5, 20];

/** Fills the container. The result shows a session there, and names the guess that moved most. */
export function buildMeter(container, first) {
  const priors = first.exposure();
  const updates = first.outline.attributes.map((attribute, i) => {
    const [badge, label] = [element("span"), attributeLabel(attribute.name)];
    const readings = { now: reading("now"), before: reading("before") };
    const head = element("div.ends", element("h3", label), badge);
    container.append(element("div.attribute", head, readings.now.node, readings.before.node));
    return (guess) => {
      const { points, now, before } = compare(attribute, priors[i], guess, priors[i]);
      const level = points < SOME_POINTS ? "same" : points < MANY_POINTS ? "some" : "much";
      badge.className = `badge ${level}`;
      badge.textContent = say(`meter_${level}`);
      readings.now.show(now);
      readings.before.show(before);
      const news = say("glance_some", { attribute: label, guess: now.text });
      return { points, text: level === "same" ? say("glance_none") : news };
    };
  });
  return (session) => {
    const moves = session.exposure().map((guess, i) => updates[i](guess));
    return moves.sort((a, b) => b.points - a.points)[0].text;
  };
}

function reading(when) {
  const [value, detail, bar] = [element("span.value"), element("p.range"), element("div.bar")];
  const caption = element("p.ends", element("span", say(`meter_${when}`)), value);
  const show = ({ text, range = "", from, width }) => {
    [value.textContent, detail.textContent] = [text, range];
    bar.style.marginInlineStart = `${100 * from}%`;
    bar.style.width = `${100 * width}%`;
  };
  return { node: element(`div.reading.${when}`, caption, element("div.track", bar), detail), show };
}
