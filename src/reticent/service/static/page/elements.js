// Pieces of the page. Text only ever enters it as text nodes.

/** @import { Item, Model, Reply } from "../reticent.d.ts" */
/** @import { Words } from "./words.js" */
/** @typedef {{ byId: (id: string) => any, words: Words, model: Model, settle: () => void }} View */

const SVG = "http://www.w3.org/2000/svg";
const MOTIFS = 4;
// Yellows are left out, as a dark one is muddy.
const HUES = [15, 35, 155, 180, 205, 235, 260, 285, 315, 340, 355];

/**
 * @param {string} kind A tag and its classes, as in "p.quiet.small".
 * @param {...any} children Those that are false are left out.
 */
export function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  made.append(...children.filter(Boolean));
  return made;
}

export function button(classes, action, ...children) {
  const made = element(`button.${classes}`, ...children);
  made.addEventListener("click", action);
  return made;
}

export function icon(name) {
  const use = document.createElementNS(SVG, "use");
  use.setAttribute("href", `#icon-${name}`);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", `icon icon-${name}`);
  svg.setAttribute("aria-hidden", "true");
  svg.append(use);
  return svg;
}

/**
 * @param {Words} words
 * @param {string} text
 */
export function title(words, text) {
  const [name, detail] = words.titleParts(text);
  return element("span.title", element("bdi", name, detail && element("span.detail", detail)));
}

/**
 * The item's picture above its title. With no picture, the title is set on a colour of its own.
 *
 * @param {Words} words
 * @param {Item} item
 */
export function cover(words, item) {
  const hash = [...item.title].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 100_003, 0);
  const art = element(`span.art.motif-${hash % MOTIFS}`);
  const made = element("span.cover", art, title(words, item.title));
  made.style.setProperty("--hue", String(HUES[hash % HUES.length]));
  made.dataset.item = item.item;
  if (item.picture) {
    const image = Object.assign(new Image(), { alt: "", referrerPolicy: "no-referrer", src: item.picture });
    image.addEventListener("error", () => {
      image.remove();
      made.classList.remove("pictured");
    });
    image.addEventListener("load", () => image.classList.toggle("poster", isTall(image)));
    made.classList.add("pictured");
    art.append(image);
  }
  return made;
}

/** A poster or a book's cover fills its frame. A product's photo is shown whole. */
const isTall = ({ naturalWidth, naturalHeight }) => Math.abs(naturalWidth / naturalHeight - 0.7) <= 0.1;

/** @param {Reply | string} reply */
export const replyKind = (reply) => (typeof reply === "string" ? reply : "rating");

/** For work that takes runs of the model. It waits for the screen to be drawn, and later work replaces it. */
export function afterDrawing() {
  let latest;
  /** @param {...() => void} steps A press can get in between any two. */
  return (...steps) => {
    const run = () => {
      if (latest !== steps || !steps.length) return;
      steps.shift()();
      setTimeout(run);
    };
    latest = steps;
    requestAnimationFrame(() => setTimeout(run));
  };
}
