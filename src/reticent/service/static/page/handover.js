// The only ways in which answers leave the page.

/** @typedef {{ site: string, share: (outcome: object) => void }} Receiver */

const parentAddress = [
  window.frameElement?.ownerDocument.location.origin,
  location.ancestorOrigins?.[0] ?? document.referrer,
]
  .filter((address) => window.parent !== window && /^https?:/.test(address))
  .map((address) => new URL(address))[0];

/**
 * The site that has the page in a frame, unless there is none or it hides its origin. The message
 * is addressed to the site that the button names, and no other can receive it.
 *
 * @type {Receiver | undefined}
 */
export const embedder = parentAddress && {
  site: parentAddress.host,
  share: (outcome) => window.parent.postMessage({ type: "reticent:outcome", ...outcome }, parentAddress.origin),
};

/** @param {object} outcome */
export function save(outcome) {
  const file = new Blob([JSON.stringify(outcome), "\n"], { type: "application/json" });
  const link = { href: URL.createObjectURL(file), download: "answers.json" };
  Object.assign(document.createElement("a"), link).click();
}
