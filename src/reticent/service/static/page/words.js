// The page's phrases, and numbers in their language.

const words = JSON.parse(document.getElementById("words").textContent);
const [labels, units, categories] = ["labels", "units", "categories"].map(
  (table) => new Map(Object.entries(words[table])),
);
const formatter = (options) => new Intl.NumberFormat(words.language, options).format;

export const percent = formatter({ style: "percent" });
export const briefly = formatter({ maximumFractionDigits: 2 });
export const exactly = formatter({ maximumSignificantDigits: 7 });

export function say(key, values = {}) {
  return words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export const attributeLabel = (name) => labels.get(name) ?? name.replaceAll("_", " ");
export const classLabel = (name, value) => labels.get(`${name}=${value}`) ?? say("meter_group");

/** Where the items have no categories, taste clusters stand in, each named by a list of titles. */
export const isCluster = (name) => name.includes(" · ");

export function categoryLabel(name) {
  const shorten = (title) => titleParts(title)[0];
  return categories.get(name) ?? (isCluster(name) ? name.split(" · ").map(shorten).join(" · ") : name);
}

/** "Matrix, The (1999)", as catalogues have it, is "The Matrix" and the detail " (1999)". */
export function titleParts(title) {
  const [, name, article, detail = ""] = title.match(/^(.*?)(?:, (The|An?))?( \(.*\))?$/s);
  return [article ? `${article} ${name}` : name, detail];
}

export const titleLabel = ({ title }) => titleParts(title).join("");

/** A unit may have a singular form before its plural, as in "{value} year|{value} years". */
export function withUnit(name, value) {
  const forms = (units.get(name) ?? "{value}").split("|");
  return forms.at(value === 1 ? 0 : -1).replace("{value}", exactly(value));
}

export function replyLabel(reply, { ratings }) {
  if (typeof reply === "string") return say(reply);
  return say("rating", { rating: briefly(reply), most: briefly(ratings.at(-1)) });
}
