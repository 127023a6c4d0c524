// The only way in which answers leave the page.

import { element } from "./elements.js";

// The message is addressed to the site that the button names, and no other can receive it.
const embedder = [location.ancestorOrigins?.[0], document.referrer, location.href]
  .filter((address) => /^https?:/.test(address))
  .map((address) => new URL(address))[0];

/** The host of the site that embeds the page, or null if the page stands alone. */
export const site = window.parent === window ? null : embedder.host;

export function share(session) {
  window.parent.postMessage({ type: "reticent:outcome", ...outcome(session) }, embedder.origin);
}

export function save(session) {
  const file = new Blob([JSON.stringify(outcome(session), null, 2)], { type: "application/json" });
  Object.assign(element("a"), { href: URL.createObjectURL(file), download: "answers.json" }).click();
}

function outcome({ outline, answers, vector }) {
  return { model: outline.id, answers: Object.fromEntries(answers), vector };
}
