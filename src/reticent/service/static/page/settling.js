// A press meant for one screen must not land on the next: a double tap's second, or a held key's.

// The usual longest gap within a double click.
const SETTLING_MS = 500;

const { classList } = document.body;
let timer;

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", (event) => classList.contains("settling") && swallow(event), true);
addEventListener("keydown", (event) => {
  if (event.repeat && ["Enter", " "].includes(event.key) && event.target.type !== "search") swallow(event);
}, true);

/** Ignore presses for a moment, since the screen has just changed. */
export function settle() {
  clearTimeout(timer);
  classList.add("settling");
  timer = setTimeout(() => classList.remove("settling"), SETTLING_MS);
}
