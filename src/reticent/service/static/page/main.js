import { start } from "../engine/session.js";
import { byId } from "./elements.js";
import { Interview } from "./interview.js";
import { say } from "./words.js";

const WARM_UP_QUESTIONS = 12;

/** Run the model's loops until the browser has compiled them, so that no real step is slow. */
function warmUp(first) {
  let session = first;
  while (session.questions.length && session.answers.size < WARM_UP_QUESTIONS) {
    const [{ item }] = session.questions;
    session.preview(item);
    session = session.answer([[item, ["like", "unknown", "dislike"][session.answers.size % 3]]]);
  }
}

try {
  const first = await start("model.bin");
  warmUp(first);
  new Interview(first);
  byId("loading").hidden = true;
  byId("interview").hidden = false;
} catch (error) {
  byId("loading").textContent = say("failed");
  throw error;
}
