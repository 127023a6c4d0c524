// The twin of ranking/search.py. A page's catalogue is small enough to scan without an index.

const [MAX_CHARACTERS, MAX_WORDS, MIN_TYPO_LENGTH, MIN_TYPO_LENGTH_IN_PHRASE] = [200, 8, 4, 3];
const [EXACT, PREFIX, TYPO, MISSING] = [0, 1, 16, 256];
const ARTICLES = ["the", "a", "an"];
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
const WORD = /(?=[\p{L}\p{N}])[\u3040-\u30ff\u3400-\u9fff]|(?:(?![\u3040-\u30ff\u3400-\u9fff])[\p{L}\p{N}])+/gu;

function wordsOf(text) {
  const letters = text.normalize("NFKD").replace(/[\p{M}'’]/gu, "").toLowerCase();
  return letters.replace(/[ßæœøłđıς]/g, (letter) => PLAIN[letter]).match(WORD) ?? [];
}

function keyWords(text) {
  const words = wordsOf(text);
  const kept = words.filter((word) => !ARTICLES.includes(word));
  return kept.length ? kept : words;
}

export class TitleIndex {
  /** `rows` are in order from the best known down. */
  constructor(titles, rows) {
    const positions = new Map();
    const position = (word) => positions.get(word) ?? positions.set(word, positions.size).size - 1;
    this.entries = Array.from(rows, (row) => {
      const title = titles[row];
      const words = wordsOf(`${title} ${title.replace(/[-.]/g, "")}`);
      const name = keyWords(title.replace(/(.)\(.*/, "$1")).join(" ");
      return { row, name, words: [...new Set(words)].map(position) };
    });
    this.words = [...positions.keys()];
  }

  find(text, count) {
    const typed = keyWords([...text].slice(0, MAX_CHARACTERS).join(""));
    if (!typed.length) return [];
    const shortest = typed.length === 1 ? MIN_TYPO_LENGTH : MIN_TYPO_LENGTH_IN_PHRASE;
    const tables = typed.slice(0, MAX_WORDS).map((it) => this.words.map((word) => penalty(it, word, shortest)));
    const [found, typedName] = [[], typed.join(" ")];
    this.entries.forEach(({ row, name, words }, rank) => {
      let total = 0;
      for (const table of tables) total += words.reduce((least, word) => Math.min(least, table[word]), MISSING);
      if (total >= MISSING) return;
      const order = (rank + 10) * (total % TYPO ? 2 : 1) * (name.startsWith(typed[0]) ? 1 : 4);
      found.push([name === typedName ? 0 : order + Math.floor(total / TYPO) * 2 ** 32, row]);
    });
    return found.sort(([a], [b]) => a - b).slice(0, count).map(([, row]) => row);
  }
}

function penalty(typed, word, shortest) {
  if (word.startsWith(typed)) return word === typed ? EXACT : PREFIX;
  if (typed.length < shortest || /^\p{Nd}+$/u.test(typed)) return MISSING;
  let cut = 0;
  while (typed[cut] === word[cut]) cut++;
  const [tail, rest] = [typed.slice(cut), word.slice(cut)];
  const fits = (edited) => (typed.length <= MIN_TYPO_LENGTH ? rest === edited : rest.startsWith(edited));
  const [dropped, next] = [tail.slice(1), rest.slice(0, 1)];
  const edits = [dropped, tail.slice(1, 2) + tail[0] + tail.slice(2), next + tail, next + dropped];
  return edits.some(fits) ? TYPO : MISSING;
}
