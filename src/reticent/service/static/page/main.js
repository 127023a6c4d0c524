import { start } from "../engine/session.js";
import { byId } from "./elements.js";
import { Interview } from "./interview.js";
import { say } from "./words.js";

const REHEARSED_QUESTIONS = 12;

/** Run the model's loops until the browser has compiled them, so that no real step is slow. */
function rehearse(first) {
  let session = first;
  while (session.questions.length && session.answers.size < REHEARSED_QUESTIONS) {
    const [{ item }] = session.questions;
    session.preview(item);
    session = session.answer([[item, ["like", "unknown", "dislike"][session.answers.size % 3]]]);
  }
}

try {
  const first = await start("model.bin");
  rehearse(first);
  new Interview(first);
  byId("loading").hidden = true;
  byId("interview").hidden = false;
} catch (error) {
  byId("loading").textContent = say("failed");
  throw error;
}
