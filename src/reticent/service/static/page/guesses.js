// How far a guess has moved. It is measured on the rounded numbers that are shown, so that the
// badge, the previews and the numbers can't disagree.

import { classLabel, exactly, percent, say, withUnit } from "./words.js";

// A shift of one standard deviation moves about 40% of a normal distribution's mass.
const POINTS_PER_DEVIATION = 40;
// A number's track spans this many of its first standard deviations.
const TRACK_WIDTH = 6;

/**
 * `points` is the move on one scale for all attributes, and `amount` the same in words. `before`
 * and `now` each have a `text` and a bar's `from` and `width`. `prior` is the guess with no answers.
 */
export function compare(attribute, before, now, prior) {
  return (attribute.classes.length ? compareChances : compareNumbers)(attribute, before, now, prior);
}

/** On the class that moved most. Of equals the one that rose, and then the likeliest. */
function compareChances({ name, classes }, before, now) {
  const [{ value, from, to }] = classes
    .map((value, i) => ({ value, from: Math.round(100 * before[i]), to: Math.round(100 * now[i]) }))
    .map((move) => ({ ...move, rise: move.to - move.from }))
    .sort((a, b) => Math.abs(b.rise) - Math.abs(a.rise) || b.rise - a.rise || b.to - a.to);
  const reading = (chance) => {
    const text = say("meter_class", { guess: classLabel(name, value), percent: percent(chance) });
    return { text, from: 0, width: chance };
  };
  const points = Math.abs(to - from);
  return { points, amount: percent(points / 100), before: reading(from / 100), now: reading(to / 100) };
}

function compareNumbers({ name }, before, now, [firstMean, firstDeviation]) {
  const deviation = firstDeviation || 1;
  const step = 10 ** Math.floor(Math.log10(deviation / 5));
  const rounded = (value) => Math.round(value / step) * step + 0;
  const place = (value) => 0.5 + (value - firstMean) / (TRACK_WIDTH * deviation);
  const reading = ([mean, spread]) => {
    const [low, high] = [mean - spread, mean + spread];
    return {
      text: say("meter_mean", { value: withUnit(name, rounded(mean)) }),
      range: say("meter_number", { low: exactly(rounded(low)), high: exactly(rounded(high)) }),
      from: place(low),
      width: place(high) - place(low),
    };
  };
  const moved = Math.abs(rounded(now[0]) - rounded(before[0]));
  const points = (POINTS_PER_DEVIATION * moved) / deviation;
  return { points, amount: withUnit(name, moved), before: reading(before), now: reading(now) };
}
