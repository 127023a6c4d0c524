// A press meant for one screen must not land on the next: a double tap's second, or a held key's.

// The usual longest gap within a double click.
const SETTLING_MS = 500;

function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * @param {HTMLElement} area
 * @returns {() => void} Ignores presses in the area for a moment.
 */
export function settler(area) {
  const isHeld = ({ repeat, key, target }) => repeat && ["Enter", " "].includes(key) && target.type !== "search";
  area.addEventListener("click", (event) => area.classList.contains("settling") && swallow(event), true);
  area.addEventListener("keydown", (event) => isHeld(/** @type {any} */ (event)) && swallow(event), true);
  let timer;
  return () => {
    clearTimeout(timer);
    area.classList.add("settling");
    timer = setTimeout(() => area.classList.remove("settling"), SETTLING_MS);
  };
}
