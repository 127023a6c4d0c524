// The package. `reticent.d.ts` describes it, and an export joins these modules into this one file.

export { ReticentError } from "./engine/errors.js";
export { load } from "./engine/model.js";
export { Profile } from "./engine/profile.js";
