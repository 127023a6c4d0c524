// The twin of ranking/evidence.py. An answer is {kind, strength, rating, event}. Evidence is
// {answers, known, favourites, categories}: two Maps by item row, item rows, and category positions.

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
  if (!Number.isFinite(reply)) throw new Error(`${JSON.stringify(reply)} is not an answer.`);
  if (scale.implicit && reply > 0) return { kind: LIKE, strength: 1 };
  return { kind: reply > scale.like_above ? LIKE : DISLIKE, strength: 1, rating: reply };
}

function eventKey(name) {
  return (name.startsWith("-") ? "-" : "") + name.toLowerCase().replace(/^wc-/, "").replace(/[^\p{L}\p{N}]/gu, "");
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

/** Whether an observed answer takes the place of an old one. An event must be the stronger. */
export function replaces(observed, old) {
  if (!observed.event || !old) return true;
  const gap = observed.strength * isSeen(observed) - old.strength * isSeen(old);
  return gap > 0 || (gap === 0 && observed.kind === DISLIKE && old.kind !== DISLIKE);
}
