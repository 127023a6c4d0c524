import type { Profile } from "./reticent.js";

/** `<reticent-interview src="/site/">`. The scripts of the page around it can read the answers. */
export class InterviewElement extends HTMLElement {
  /** Set this before the element is attached, to have the answers go into your own profile. */
  profile: Profile | undefined;
}

declare global {
  interface HTMLElementTagNameMap {
    "reticent-interview": InterviewElement;
  }
}
