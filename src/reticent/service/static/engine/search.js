// The twin of ranking/search.py. A page's catalogue is small enough to scan its words one by one.

const MAX_CHARACTERS = 200;
const MAX_WORDS = 8;
const MIN_TYPO_LENGTH = 4;
const MIN_TYPO_LENGTH_IN_PHRASE = 3;
const MIN_TWO_TYPOS_LENGTH = 7;
const MAX_RUN_LENGTH = 24;
const ARTICLES = ["the", "a", "an"];

const EXACT = 0;
const PREFIX = 1;
const IN_TEXT = 1 << 4;
const TYPO = 1 << 8;
const MISSING = 1 << 16;

const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const WORD = /(?=[\p{L}\p{N}])[\u3040-\u30ff\u3400-\u9fff]|(?:(?![\u3040-\u30ff\u3400-\u9fff])[\p{L}\p{N}])+/gu;
const NUMERALS = "2 ii two,3 iii three,4 iv four,5 v five,6 vi six,7 vii seven,8 viii eight,9 ix nine,10 x ten";
const SYNONYMS = new Map(NUMERALS.split(",").flatMap((all) => all.split(" ").map((word) => [word, all.split(" ")])));

/** @returns {string[]} */
export function wordsOf(text) {
  const letters = text.normalize("NFKD").replace(/[\p{M}'’]/gu, "");
  const plain = letters.toLowerCase().replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter]);
  return plain.match(WORD) ?? [];
}

function keyWords(text) {
  const words = wordsOf(text);
  const kept = words.filter((word) => !ARTICLES.includes(word));
  return kept.length ? kept : words;
}

const titleWords = (title) =>
  new Set(wordsOf(`${title} ${title.replace(/[-.]/g, "")}`).flatMap((word) => SYNONYMS.get(word) ?? word));

const plus = (a, b) => a.map((value, i) => value + b[i]);
const least = (a, b) => a.map((value, i) => Math.min(value, b[i]));
const anyFound = (penalties) => penalties.some((penalty) => penalty < MISSING);

export class TitleIndex {
  #rows;
  #names = [];
  /** @type {Map<string, [rank: number, penalty: number][]>} */
  #postings = new Map();
  #words;

  /**
   * @param {string[]} titles
   * @param {ArrayLike<number>} rows In order from the best known down.
   * @param {string[]} texts Already cut to the words that are searched.
   */
  constructor(titles, rows, texts = []) {
    this.#rows = Array.from(rows);
    const post = (word, posting) => this.#postings.get(word)?.push(posting) ?? this.#postings.set(word, [posting]);
    this.#rows.forEach((row, rank) => {
      this.#names.push(keyWords(titles[row].replace(/(.)\(.*/, "$1")));
      for (const word of titleWords(titles[row])) post(word, [rank, EXACT]);
      for (const word of wordsOf(texts[row] ?? "")) post(word, [rank, IN_TEXT]);
    });
    this.#words = [...this.#postings.keys()];
  }

  /** @returns {number[]} The rows of the best matches. */
  find(text, count) {
    const words = keyWords([...text].slice(0, MAX_CHARACTERS).join("")).slice(0, MAX_WORDS);
    if (!words.length) return [];
    const found = [];
    this.#phrasePenalties(words).forEach((penalty, rank) => {
      if (penalty >= MISSING) return;
      const name = this.#names[rank];
      const inText = penalty % TYPO >= IN_TEXT;
      const unfinished = penalty % IN_TEXT > 0;
      const startsAlike = name[0]?.startsWith(words[0].slice(0, 2));
      const asLong = name.length === words.length || name.join("").length === words.join("").length;
      const isWhole = asLong && startsAlike && !unfinished && !inText;
      const order = isWhole ? 0 : (rank + 10) * (unfinished ? 2 : 1) * (startsAlike ? 1 : 4) * (inText ? 2 : 1);
      found.push({ typos: Math.floor(penalty / TYPO), order, isWhole, row: this.#rows[rank] });
    });
    found.sort((a, b) => a.typos - b.typos || a.order - b.order);
    const kept = found.filter(({ typos, isWhole }) => isWhole || typos === found[0].typos);
    return kept.slice(0, count).map(({ row }) => row);
  }

  #phrasePenalties(words) {
    const shortest = words.length === 1 ? MIN_TYPO_LENGTH : MIN_TYPO_LENGTH_IN_PHRASE;
    const sums = [this.#filled(0)];
    words.forEach((word, place) => {
      const apart = plus(sums[place], this.#wordPenalties(word, shortest));
      sums.push(place ? least(apart, plus(sums[place - 1], this.#asTyped(words[place - 1] + word))) : apart);
    });
    return sums.at(-1);
  }

  #wordPenalties(word, shortest) {
    const asTyped = this.#asTyped(word);
    if (word.length < shortest || /^\p{Nd}+$/u.test(word)) return asTyped;
    const mistyped = least(asTyped, this.#mistyped(word, 1));
    if (word.length > MAX_RUN_LENGTH || anyFound(asTyped)) return mistyped;
    const penalties = least(mistyped, this.#runTogether(word));
    return word.length >= MIN_TWO_TYPOS_LENGTH && !anyFound(penalties) ? this.#mistyped(word, 2) : penalties;
  }

  #asTyped(typed) {
    return this.#penalties((word) => (word === typed ? EXACT : word.startsWith(typed) ? PREFIX : MISSING));
  }

  #mistyped(typed, typos) {
    return this.#penalties((word) => {
      if (typos > 1 && word[0] !== typed[0]) return MISSING;
      const penalty = penaltyWithin(typed, word, typos);
      return penalty === PREFIX && typed.length <= MIN_TYPO_LENGTH ? MISSING : typos * TYPO + penalty;
    });
  }

  #runTogether(typed) {
    let best = this.#filled(MISSING);
    const sums = [this.#filled(0)];
    for (let start = 0; start < typed.length; start++) {
      if (!sums[start] || !anyFound(sums[start])) continue;
      best = least(best, plus(sums[start], this.#asTyped(typed.slice(start))));
      for (let stop = start + 2; stop < typed.length; stop++) {
        const piece = typed.slice(start, stop);
        if (!this.#postings.has(piece)) continue;
        const whole = this.#penalties((word) => (word === piece ? EXACT : MISSING));
        const total = plus(sums[start], whole);
        sums[stop] = least(total, sums[stop] ?? total);
      }
    }
    return best;
  }

  /** Each item's least penalty, given that of each word. */
  #penalties(penaltyOf) {
    const penalties = this.#filled(MISSING);
    for (const word of this.#words) {
      const penalty = penaltyOf(word);
      if (penalty >= MISSING) continue;
      for (const [rank, more] of this.#postings.get(word)) penalties[rank] = Math.min(penalties[rank], penalty + more);
    }
    return penalties;
  }

  #filled(value) {
    return new Int32Array(this.#rows.length).fill(value);
  }
}

/** Whether up to so many edits turn the typed text from `i` on into the word from `j` on, or into a prefix. */
function penaltyWithin(typed, word, edits, i = 0, j = 0) {
  while (i < typed.length && typed[i] === word[j]) {
    i++;
    j++;
  }
  if (i >= typed.length) return word.length - j <= edits ? EXACT : PREFIX;
  if (!edits) return MISSING;
  const after = (ofTyped, ofWord) =>
    j + ofWord > word.length ? MISSING : penaltyWithin(typed, word, edits - 1, i + ofTyped, j + ofWord);
  const isSwap = typed[i] === word[j + 1] && typed[i + 1] === word[j];
  return Math.min(after(1, 0), after(0, 1), after(1, 1), isSwap ? after(2, 2) : MISSING);
}
