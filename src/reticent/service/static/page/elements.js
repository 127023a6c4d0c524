// Pieces of the page. Text only ever enters it as text nodes.

import { titleParts } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";

export const byId = (id) => document.getElementById(id);

/** `kind` is a tag and its classes, as in "p.quiet.small". Children that are false are left out. */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(classes, action, ...children) {
  const made = element(`button.${classes}`, ...children);
  made.addEventListener("click", action);
  return made;
}

export function title(entry) {
  const [name, detail] = titleParts(entry.title);
  return element("span.title", element("bdi", name, detail && element("span.detail", detail)));
}

/** For work that takes several runs of the model, and can wait until the screen has been drawn. */
export const afterDrawing = (work) => requestAnimationFrame(() => setTimeout(work));

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS(SVG, tag));
  use.setAttribute("href", `#icon-${name}`);
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/** The item's picture, over an initial on a colour of its own. */
export function cover({ title, picture }) {
  const made = element("span.cover");
  const hue = [...title].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) % 360, 0);
  made.style.setProperty("--hue", hue);
  made.dataset.letter = title.replace(/^(the|an?) /i, "").match(/[\p{L}\p{N}]/u) ?? "";
  made.setAttribute("aria-hidden", "true");
  if (picture) {
    const image = Object.assign(element("img"), { alt: "", src: picture });
    image.addEventListener("error", () => image.remove());
    made.append(image);
  }
  return made;
}

export const replyKind = (reply) => (typeof reply === "string" ? reply : "rating");
