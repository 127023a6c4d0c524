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
export const categoryLabel = (name) => categories.get(name) ?? name;

/** A unit may have a singular form before its plural, as in "{value} year|{value} years". */
export function withUnit(name, value) {
  const forms = (units.get(name) ?? "{value}").split("|");
  return forms.at(value === 1 ? 0 : -1).replace("{value}", exactly(value));
}

export function replyLabel(reply, { ratings }) {
  if (typeof reply === "string") return say(reply);
  return say("rating", { rating: briefly(reply), most: briefly(ratings.at(-1)) });
}
