// The page's phrases, and numbers in their language.

const words = JSON.parse(document.getElementById("words").textContent);
const labels = new Map(Object.entries(words.labels));
const formatter = (options) => new Intl.NumberFormat(words.language, options).format;

export const percent = formatter({ style: "percent" });
export const roughly = formatter({ maximumSignificantDigits: 1 });
export const exactly = formatter({ maximumFractionDigits: 2 });

export function say(key, values = {}) {
  return words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export const attributeLabel = (name) => labels.get(name) ?? name.replaceAll("_", " ");
export const classLabel = (name, value) =>
  labels.get(`${name}=${value}`) ?? say("meter_code", { value });

export function replyLabel(reply, { ratings }) {
  if (typeof reply === "string") return say(reply);
  return say("rating", { rating: exactly(reply), most: exactly(ratings.at(-1)) });
}
