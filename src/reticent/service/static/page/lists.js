// The recommendations, and the answers so far.

import { cover, element, replyKind } from "./elements.js";
import { replyLabel, say } from "./words.js";

/** `earlier` is the session before the last screen, if there was one. */
export function pickRows(session, earlier = session) {
  const count = session.outline.constants.LIST_LENGTH;
  const old = new Set(earlier.recommend(count).map(({ item }) => item));
  return session.recommend(count).map((entry) => {
    const badge = !old.has(entry.item) && element("span.badge", say("picks_new"));
    return element("li", cover(entry), title(entry), badge);
  });
}

/** `trail` is every session so far. `goBack`, if given, takes a position in it. */
export function answerRows(trail, goBack) {
  const { answers, outline } = trail.at(-1);
  return trail.slice(0, -1).flatMap(({ questions }, position) =>
    questions.map((entry) => {
      const reply = answers.get(entry.item);
      const badge = element(`span.badge.${replyKind(reply)}`, replyLabel(reply, outline));
      const back = element("button.plain", say("go_back"));
      back.setAttribute("aria-label", say("go_back_to", entry));
      back.addEventListener("click", () => goBack(position));
      return element("li", title(entry), badge, goBack && back);
    }),
  );
}

const title = (entry) => element("span.title", element("bdi", entry.title));
