/** Open an export's `model.bin`, from its address or its bytes. Nothing else makes a request. */
export function load(source: string | URL | ArrayBuffer | ArrayBufferView): Promise<Model>;

/** Thrown for every mistake that a caller can make. Its message names the cause. */
export class ReticentError extends Error {}

/** "unknown" is an item that the person doesn't know, which is evidence. "skip" is none. */
export type Reply = "like" | "dislike" | "unknown" | "skip" | number;

/** By item id: a rating, "like", "dislike", or a kind of event such as "view" or "purchase". */
export type Events = Readonly<Record<string, string | number>>;

export interface Item {
  readonly item: string;
  readonly title: string;
  readonly link: string | null;
  /** As the items file has it. */
  readonly price: string | null;
  /** Null unless the export was made with `--pictures`. */
  readonly picture: string | null;
  readonly categories: readonly string[];
}

export interface Reason {
  readonly kind: "category" | "favourite" | "like";
  /** Null for a category. */
  readonly item: string | null;
  /** The item's title, or the category's name. */
  readonly title: string;
  /** The share of the pick's odds that would be lost without it. */
  readonly effect: number;
}

export interface Recommendation extends Item {
  /** From 0 to 1. It ranks one person's picks, and is not a probability. */
  readonly score: number;
  /** Up to three reasons, strongest first. None, if the pick owes nothing to the person. */
  readonly because: readonly Reason[];
}

/** What a service could guess about one attribute: a class, or else a number. */
export interface Exposure {
  readonly probabilities: Readonly<Record<string, number>>;
  readonly mean: number | null;
  readonly std: number | null;
}

export interface Preview {
  readonly item: string;
  readonly title: string;
  /** How many more of the top ten the person will like, as a share. */
  readonly gain: number;
  /** Per attribute, how far the guess will move: in probability, or in standard deviations. */
  readonly leak: Readonly<Record<string, number>>;
  readonly leak_by_answer: Readonly<Record<string, Readonly<Record<string, number>>>>;
}

export interface Settings {
  /** How many screens there are, or at most if `length_varies`. */
  readonly questions: number;
  readonly per_screen: number;
  readonly length_varies: boolean;
  /** The stars to offer. None for an interview with thumbs. */
  readonly ratings: readonly number[];
  /** Whether it learned from clicks or purchases, which hold no dislikes. */
  readonly implicit: boolean;
  /** Whether it takes favourites. */
  readonly search: boolean;
}

export interface StartOptions {
  /** What the person has already rated or done, as `observe` takes it. */
  known?: Events;
  /** The only items that may be asked or recommended. */
  available?: readonly string[] | null;
  favourites?: readonly string[];
  categories?: readonly string[];
  /** Categories whose items are never asked or recommended. */
  avoid?: readonly string[];
}

export interface RecommendOptions {
  exclude?: readonly string[];
  /** From 0 to 1, how strongly to prefer less popular items. */
  novelty?: number;
  /** From 0 to 1, how strongly to spread the list over the person's categories. */
  variety?: number;
  /** Only items in one of these. */
  categories?: readonly string[];
}

export interface Model {
  readonly id: string;
  /** The ids of the catalogue. */
  readonly items: readonly string[];
  /** The categories worth offering at the start, best first. */
  readonly categories: readonly string[];
  /** Each attribute's classes. A number has none. */
  readonly attributes: Readonly<Record<string, readonly string[]>>;
  readonly settings: Settings;
  /** The path of the folder that it was fetched from, or "" if it was given as bytes. */
  readonly folder: string;
  has(item: string): boolean;
  item(item: string): Item;
  title(item: string): string;
  /** By title, author or brand. It forgives typos and unfinished words. */
  search(text: string, n?: number): Item[];
  start(options?: StartOptions): Session;
  /** Go on from `to_json`, here or in Python. What a newer model lacks is left out. */
  resume(saved: string): Session;
}

/** It never changes: `answer` and `observe` return a new one. */
export interface Session {
  /** The item ids on this screen, or none when the interview is over. */
  readonly questions: string[];
  readonly answers: Record<string, Reply>;
  /** What was known at the start, and observed since. */
  readonly known: Events;
  readonly favourites: string[];
  readonly categories: string[];
  readonly avoid: string[];
  /** The known or observed ids that the model lacks. */
  readonly ignored: string[];
  /** In the space of `--user-vectors`, if training had those. */
  readonly vector: number[] | null;
  answer(answers: Readonly<Record<string, Reply>>): Session;
  /** Add what the person has rated or done since. It uses up no questions. */
  observe(events: Events): Session;
  recommend(n?: number, options?: RecommendOptions): Recommendation[];
  exposure(): Record<string, Exposure>;
  /** One for each open question, or else for each of these categories and favourites. */
  preview(choices?: { categories?: readonly string[]; favourites?: readonly string[] }): Preview[];
  /** The text holds the person's answers, so store it with care. */
  to_json(): string;
}

export interface Store {
  getItem(key: string): string | null;
  setItem(key: string, text: string): void;
  removeItem(key: string): void;
}

export interface ProfileOptions {
  /** Profiles of one name on one origin are one profile. By default it is `model.folder`. */
  name?: string;
  /** Where it lasts, with consent. By default `localStorage`. */
  storage?: Store;
}

/** One person's session, on their own device. It stays in the tab for an hour, unless it is kept. */
export class Profile {
  constructor(model: Model, options?: ProfileOptions);
  readonly model: Model;
  /** The same object until something changes. */
  get session(): Session;
  /** What was given to `update` with the session. */
  get progress(): unknown;
  /** Where it is. "memory" is where there is no storage, or the browser denies it. */
  get place(): "memory" | "tab" | "device";
  get isEmpty(): boolean;
  /** `progress` is any JSON of yours, such as the open screen. It is stored and erased with the session. */
  update(session: Session, progress?: unknown): void;
  observe(events: Events): void;
  /** With the person's consent, keep it on the device until 180 days after its last change. */
  keep(consent: boolean): void;
  /** Erase it and the consent, here and in other tabs. */
  erase(): void;
  /** Hear of changes, here and in other tabs. Returns the function that stops that. */
  subscribe(listener: () => void): () => void;
}
