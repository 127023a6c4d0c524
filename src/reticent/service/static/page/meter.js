// What a service could guess now, beside what it could guess with no answers.

import { shift } from "../engine/session.js";
import { element } from "./elements.js";
import { attributeLabel, classLabel, exactly, percent, say } from "./words.js";

// A number's track spans this many of its first standard deviations.
const TRACK_WIDTH = 6;

/** A shift on one scale for all attributes: one deviation moves about 0.4 of a normal's mass. */
export const inProbability = ({ classes }, size) => (classes.length ? size : 0.4 * size);

/** Fills the container. The result shows a session there, and names the guess that moved most. */
export function buildMeter(container, first) {
  const priors = first.exposure();
  const updates = first.outline.attributes.map((attribute, i) => {
    const badge = element("span");
    const [now, before] = ["now", "before"].map((when) => reading(when, attribute, priors[i]));
    const head = element("div.ends", element("h3", attributeLabel(attribute.name)), badge);
    container.append(element("div.attribute", head, now.node, before.node));
    before.show(priors[i]);
    return (guess) => {
      const moved = inProbability(attribute, shift(attribute, priors[i], guess));
      const level = moved < 0.05 ? "same" : moved < 0.2 ? "some" : "much";
      badge.className = `badge ${level}`;
      badge.textContent = say(`meter_${level}`);
      const news = { attribute: attributeLabel(attribute.name), guess: now.show(guess) };
      return { moved, text: level === "same" ? say("leak_none") : say("glance_some", news) };
    };
  });
  return (session) => {
    const readings = session.exposure().map((guess, i) => updates[i](guess));
    return readings.sort((a, b) => b.moved - a.moved)[0].text;
  };
}

function reading(when, attribute, prior) {
  const [value, bar] = [element("span"), element("div.bar")];
  const caption = element("p.ends", element("span", say(`meter_${when}`)), value);
  const show = (guess) => {
    const describe = attribute.classes.length ? likeliestClass : likelyRange;
    const { text, from, width } = describe(guess, attribute, prior);
    value.textContent = text;
    bar.style.marginInlineStart = `${100 * from}%`;
    bar.style.width = `${100 * width}%`;
    return text;
  };
  return { node: element(`div.reading.${when}`, caption, element("div.track", bar)), show };
}

function likeliestClass(chances, { name, classes }) {
  const most = Math.max(...chances);
  const guess = classLabel(name, classes[chances.indexOf(most)]);
  return { text: say("meter_class", { guess, percent: percent(most) }), from: 0, width: most };
}

function likelyRange([mean, deviation], _, [firstMean, firstDeviation]) {
  const unit = firstDeviation >= 3 ? 1 : 0.01;
  const [low, high] = [mean - deviation, mean + deviation];
  const rounded = (value) => exactly(Math.round(value / unit) * unit);
  const place = (value) => 0.5 + (value - firstMean) / (TRACK_WIDTH * firstDeviation || 1);
  const text = say("meter_number", { low: rounded(low), high: rounded(high) });
  return { text, from: place(low), width: place(high) - place(low) };
}
