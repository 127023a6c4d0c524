// The twin of interview/answers.py. An answer is {kind, rating}, and a thumb has no rating.

export const [UNKNOWN, DISLIKE, LIKE, SKIP] = [0, 1, 2, 3];

export const KINDS = ["unknown", "dislike", "like", "skip"];

export function parseReply(reply, scale) {
  if (typeof reply === "string") return { kind: KINDS.indexOf(reply) };
  return { kind: reply > scale.like_above ? LIKE : DISLIKE, rating: reply };
}
