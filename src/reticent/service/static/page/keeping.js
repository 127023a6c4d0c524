// The trail outlives a reload or the browser's Back in the tab's own storage, and no longer.

import { site } from "./handover.js";

// What was shared with one site must not show as shared with another.
const KEY = `reticent:${location.pathname}:${site ?? ""}`;

// Browsers deny storage to some frames. There the person is warned before they leave.
const warn = (event) => event.preventDefault();

export function recall() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY)) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether that worked. */
export function keep(trail) {
  removeEventListener("beforeunload", warn);
  try {
    if (trail.isEmpty) sessionStorage.removeItem(KEY);
    else sessionStorage.setItem(KEY, JSON.stringify(trail));
    return true;
  } catch {
    if (!trail.isEmpty && trail.phase !== "shared") addEventListener("beforeunload", warn);
    return false;
  }
}
