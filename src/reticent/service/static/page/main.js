import { start } from "../engine/session.js";
import { byId } from "./elements.js";
import { Interview } from "./interview.js";
import { say } from "./words.js";

try {
  new Interview(await start("model.bin"));
  byId("loading").hidden = true;
  byId("interview").hidden = false;
} catch (error) {
  byId("loading").textContent = say("failed");
  throw error;
}
