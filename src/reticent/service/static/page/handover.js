// The only way in which answers leave the page.

import { element } from "./elements.js";

// The message is addressed to the site that the button names, and no other can receive it.
const embedder = [
  window.frameElement?.ownerDocument.location.origin,
  location.ancestorOrigins?.[0] ?? document.referrer,
]
  .filter((address) => window.parent !== window && /^https?:/.test(address))
  .map((address) => new URL(address))[0];

/** The host of the site that embeds the page, unless there is none or it hides its origin. */
export const site = embedder?.host;

export function share(outcome) {
  window.parent.postMessage({ type: "reticent:outcome", ...outcome }, embedder.origin);
}

export function save(outcome) {
  const file = new Blob([JSON.stringify(outcome), "\n"], { type: "application/json" });
  const link = { href: URL.createObjectURL(file), download: "answers.json" };
  Object.assign(element("a"), link).click();
}
