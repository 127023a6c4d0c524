// How far a guess has moved. It is measured on the rounded numbers that are shown, so that the
// badge, the previews and the numbers can't disagree.

/** @import { Exposure } from "../reticent.d.ts" */
/** @import { Words } from "./words.js" */
/** @typedef {{ text: string, range?: string, from: number, width: number }} Reading A text and a bar. */

// A shift of one standard deviation moves about 40% of a normal distribution's mass.
const POINTS_PER_DEVIATION = 40;
const SOME_POINTS = 5;
const MANY_POINTS = 20;
// A number's track spans this many of its first standard deviations.
const TRACK_WIDTH = 6;

export const levelOf = (points) => (points < SOME_POINTS ? "same" : points < MANY_POINTS ? "some" : "much");

/**
 * `points` is the move on one scale for all attributes. A class that is a bare code has no readings.
 *
 * @param {Words} words
 * @param {string} name
 * @param {Exposure} before
 * @param {Exposure} now
 * @param {Exposure} prior The guess with no answers.
 * @returns {{ points: number, before?: Reading, now?: Reading }}
 */
export function compare(words, name, before, now, prior) {
  return now.mean === null ? compareChances(words, name, before, now) : compareNumbers(words, name, before, now, prior);
}

/** On the class that moved most. Of equals the one that rose, and then the likeliest. */
function compareChances(words, name, before, now) {
  const rounded = (guess, value) => Math.round(100 * guess.probabilities[value]);
  const [{ value, from, to }] = Object.keys(now.probabilities)
    .map((value) => ({ value, from: rounded(before, value), to: rounded(now, value) }))
    .map((move) => ({ ...move, rise: move.to - move.from }))
    .sort((a, b) => Math.abs(b.rise) - Math.abs(a.rise) || b.rise - a.rise || b.to - a.to);
  const guess = words.classOf(name, value);
  const reading = (chance) =>
    guess && { text: words.say("meter_class", { guess, percent: words.percent(chance) }), from: 0, width: chance };
  return { points: Math.abs(to - from), before: reading(from / 100), now: reading(to / 100) };
}

function compareNumbers(words, name, before, now, prior) {
  const deviation = prior.std || 1;
  const step = 10 ** Math.floor(Math.log10(deviation / 5));
  const rounded = (value) => Math.round(value / step) * step + 0;
  const place = (value) => 0.5 + (value - prior.mean) / (TRACK_WIDTH * deviation);
  const reading = ({ mean, std }) => ({
    text: words.say("meter_mean", { value: words.withUnit(name, rounded(mean)) }),
    range: words.say("meter_number", {
      low: words.exactly(rounded(mean - std)),
      high: words.exactly(rounded(mean + std)),
    }),
    from: place(mean - std),
    width: place(mean + std) - place(mean - std),
  });
  const points = (POINTS_PER_DEVIATION * Math.abs(rounded(now.mean) - rounded(before.mean))) / deviation;
  return { points, before: reading(before), now: reading(now) };
}
