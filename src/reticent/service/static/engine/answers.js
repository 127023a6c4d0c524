// The twin of ranking/evidence.py. An answer is {kind, strength, rating, event}. Evidence is
// {answers, known, favourites, categories}: two Maps by item row, item rows, and category positions.

import { ReticentError } from "./errors.js";

export const [UNKNOWN, DISLIKE, LIKE, SKIP] = [0, 1, 2, 3];

export const KINDS = ["unknown", "dislike", "like", "skip"];

export const isSeen = ({ kind }) => kind === LIKE || kind === DISLIKE;

/** With `events`, which has the strength of each kind of event, those count too. */
export function parseReply(reply, scale, events = {}) {
  if (KINDS.includes(reply)) return { kind: KINDS.indexOf(reply), strength: 1 };
  if (typeof reply === "string" && Object.hasOwn(events, eventKey(reply))) {
    const strength = events[eventKey(reply)];
    return { kind: strength > 0 ? LIKE : strength < 0 ? DISLIKE : SKIP, strength: Math.abs(strength), event: reply };
  }
  if (Number.isFinite(reply) && scale.implicit && reply > 0) return { kind: LIKE, strength: 1 };
  // The ends were read as float32, so 0.1 as typed may fall a hair outside.
  const nearest = Math.min(Math.max(reply, scale.low), scale.high);
  if (!Number.isFinite(reply) || Math.abs(reply - nearest) > 1e-6 * Math.abs(nearest)) {
    const ratings = scale.implicit ? "" : `, or a rating from ${scale.low} to ${scale.high}`;
    const kinds = Object.keys(events).length ? ', or a kind of event such as "view"' : "";
    const given = JSON.stringify(reply);
    throw new ReticentError(
      `${given} is not an answer. Give "like", "dislike", "unknown" or "skip"${ratings}${kinds}.`,
    );
  }
  return { kind: reply > scale.like_above ? LIKE : DISLIKE, strength: 1, rating: reply };
}

function eventKey(name) {
  return (
    (name.startsWith("-") ? "-" : "") +
    name
      .toLowerCase()
      .replace(/^wc-/, "")
      .replace(/[^\p{L}\p{N}]/gu, "")
  );
}

/** What is known and the answers as one, in order of row. */
export function byItem({ answers, known }) {
  const kept = [...answers].filter(([row, answer]) => isSeen(answer) || !known.has(row) || !isSeen(known.get(row)));
  return new Map([...new Map([...known, ...kept])].sort(([a], [b]) => a - b));
}

/** `byItem`, and a like for each favourite that it lacks. */
export function withFavourites(evidence) {
  return new Map([...evidence.favourites.map((row) => [row, { kind: LIKE, strength: 1 }]), ...byItem(evidence)]);
}

function replaces(observed, old) {
  if (!observed.event || !old) return true;
  const gap = (isSeen(observed) ? observed.strength : 0) - (isSeen(old) ? old.strength : 0);
  return gap > 0 || (gap === 0 && observed.kind === DISLIKE && old.kind !== DISLIKE);
}

export const asReply = ({ kind, rating, event }) => rating ?? event ?? KINDS[kind];

/** A rating takes the place of what was known. An event does so if it is the stronger. */
export function withObserved(evidence, observed) {
  const before = byItem(evidence);
  const answers = new Map(evidence.answers);
  const known = new Map(evidence.known);
  for (const [row, answer] of observed) {
    if (!replaces(answer, before.get(row))) continue;
    known.set(row, answer);
    const overrules = answers.has(row) && isSeen(answers.get(row)) && isSeen(answer);
    if (overrules) answers.set(row, { kind: answer.kind, strength: 1, rating: answer.rating });
  }
  return { ...evidence, answers, known };
}

/** With each variant replaced by the row of its work. The kindest answer to a work wins. */
export function byWork({ answers, known, favourites, categories }, works) {
  const rank = ({ kind }) => (kind === SKIP ? -1 : kind);
  const stars = ({ rating }) => rating ?? -Number.MAX_VALUE;
  const kindestLast = ([, a], [, b]) => rank(a) - rank(b) || a.strength - b.strength || stars(a) - stars(b);
  const merged = (given) => new Map([...given].sort(kindestLast).map(([row, answer]) => [works[row], answer]));
  const liked = ascending(favourites.map((row) => works[row]));
  return { answers: merged(answers), known: merged(known), favourites: liked, categories };
}

/** Each of these rows or positions once, in the order that evidence has them. */
export const ascending = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);
