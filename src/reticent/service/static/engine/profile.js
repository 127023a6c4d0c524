// One person's session, on their own device. Storage is the truth, since other tabs share it.

/** @import { Model, Profile as Declared, ProfileOptions, Session, Store } from "../reticent.d.ts" */

const HOUR_MS = 3_600_000;
const LIFETIMES_MS = { memory: HOUR_MS, tab: HOUR_MS, device: 180 * 24 * HOUR_MS };
const EXPIRY_CHECK_MS = 10_000;

/** Browsers deny storage to some frames, workers have none, and it can be full. */
function attempt(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** @implements {Declared} */
export class Profile {
  #key;
  /** @type {Record<"tab" | "device", Store | null>} */
  #stores;
  /** @type {{ text: string | null, place: Declared["place"], session: Session, progress?: unknown, expires: number }} */
  #state;
  #listeners = new Set();

  /**
   * @param {Model} model
   * @param {ProfileOptions} options
   */
  constructor(model, { name = model.folder, storage } = {}) {
    this.model = model;
    this.#key = `reticent:${name}`;
    this.#stores = { tab: attempt(() => sessionStorage), device: storage ?? attempt(() => localStorage) };
    this.#state = this.#empty();
  }

  get session() {
    return this.#current().session;
  }

  get progress() {
    return this.#current().progress;
  }

  get place() {
    return this.#current().place;
  }

  get isEmpty() {
    return isEmpty(this.session);
  }

  update(session, progress) {
    this.#write(session, progress, this.place === "device");
  }

  observe(events) {
    this.update(this.session.observe(events), this.progress);
  }

  keep(consent) {
    this.#write(this.session, this.progress, consent);
  }

  erase() {
    this.#write(this.model.start(), undefined, false);
  }

  subscribe = (listener) => {
    let seen = this.#current();
    const check = () => {
      if (seen === this.#current()) return;
      seen = this.#state;
      listener();
    };
    const timer = setInterval(check, EXPIRY_CHECK_MS);
    this.#listeners.add(check);
    globalThis.addEventListener?.("storage", check);
    return () => {
      clearInterval(timer);
      this.#listeners.delete(check);
      globalThis.removeEventListener?.("storage", check);
    };
  };

  #current() {
    const isUnsaved = this.#state.place === "memory" && this.#state.text !== null;
    if (!isUnsaved) this.#read();
    if (Date.now() >= this.#state.expires) {
      this.#remove("tab", "device");
      this.#state = this.#empty();
    }
    return this.#state;
  }

  #read() {
    const stored = (place) => attempt(() => this.#stores[place].getItem(this.#key)) ?? null;
    const place = stored("device") === null ? "tab" : "device";
    const text = stored(place);
    if (text === this.#state.text) return;
    // What a tab had of its own must not come back when the lasting profile is erased.
    if (place === "device") this.#remove("tab");
    const parsed = () => {
      const { session, progress, expires = 0 } = JSON.parse(text);
      return { text, place, session: this.model.resume(session), progress, expires };
    };
    this.#state = text === null ? this.#empty() : (attempt(parsed) ?? { ...this.#empty(), expires: 0 });
  }

  #write(session, progress, isKept) {
    /** @type {Declared["place"][]} */
    const places = isKept ? ["device", "tab", "memory"] : ["tab", "memory"];
    this.#state = this.#empty();
    for (const place of isKept || !isEmpty(session) ? places : []) {
      const expires = Date.now() + LIFETIMES_MS[place];
      const text = JSON.stringify({ expires, session: session.to_json(), progress });
      if (place !== "memory" && !this.#store(place, text)) continue;
      this.#state = { text, place, session, progress, expires };
      break;
    }
    this.#remove(...["tab", "device"].filter((place) => this.#state.text === null || place !== this.#state.place));
    for (const check of this.#listeners) check();
  }

  #store(place, text) {
    return attempt(() => this.#stores[place].setItem(this.#key, text) ?? true);
  }

  #remove(...places) {
    for (const place of places) attempt(() => this.#stores[place].removeItem(this.#key));
  }

  /** @returns {{ text: null, place: Declared["place"], session: Session, expires: number }} */
  #empty() {
    return { text: null, place: this.#stores.tab ? "tab" : "memory", session: this.model.start(), expires: Infinity };
  }
}

/** @param {Session} session */
function isEmpty({ answers, known, favourites, categories, avoid }) {
  return [answers, known, favourites, categories, avoid].every((part) => !Object.keys(part).length);
}
