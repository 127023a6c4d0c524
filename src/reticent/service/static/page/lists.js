// The recommendations, and the answers so far.

import { afterDrawing, button, cover, element, replyKind, title } from "./elements.js";
import { categoryLabel, replyLabel, say, titleLabel, titleParts } from "./words.js";

/** `earlier` is the session before the latest answers. */
export function pickRows(session, earlier) {
  const old = new Set(earlier.picks.map(({ item }) => item));
  const reasons = session.picks.map(() => element("span.reason"));
  afterDrawing(() => {
    if (!reasons[0]?.isConnected) return;
    session.reasons.forEach(([strongest], place) => {
      reasons[place].textContent = strongest ? reasonPhrase(strongest) : say("because_nothing");
    });
  });
  return session.picks.map((entry, place) => {
    const badge = !old.has(entry.item) && element("span.badge", say("picks_new"));
    return element("li", cover(entry), element("div", title(entry), reasons[place]), badge);
  });
}

function reasonPhrase({ kind, title }) {
  // The isolates keep a title's own direction from reordering the sentence.
  return say(`because_${kind}`, { title: `\u2068${kind === "category" ? categoryLabel(title) : titleParts(title)[0]}\u2069` });
}

/** `step` takes a change to the trail. */
export function answerRows(trail, step) {
  const { opening, screens, result, phase } = trail;
  const row = (entry, badge, [label, spoken, change] = []) => {
    const back = change && phase !== "shared" && button("plain", () => step(change), say(label));
    if (back) back.setAttribute("aria-label", say(spoken, { title: titleLabel(entry) }));
    return element("li", title(entry), badge, back);
  };
  const reopen = phase === "opening" ? [] : ["change", "change_opening", () => (trail.phase = "opening")];
  const chosen = (entry, kind) => row(entry, element("span.badge.rating", say(kind)), reopen);
  const answered = ([item, reply]) => {
    const place = screens.findIndex((screen) => screen.some(([other]) => other === item));
    const badge = element(`span.badge.${replyKind(reply)}`, replyLabel(reply, result.outline));
    const goBack = () => trail.goBack(place < 0 ? screens.length : place);
    return row(result.entry(item), badge, ["go_back", "go_back_to", goBack]);
  };
  return [
    ...opening.categories.map((name) => chosen({ title: categoryLabel(name) }, "category")),
    ...opening.favourites.map((item) => chosen(result.entry(item), "favourite")),
    ...[...result.answers].map(answered),
  ];
}
