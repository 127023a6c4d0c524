import type { Profile } from "reticent";

declare module "react" {
  namespace JSX {
    interface IntrinsicElements {
      "reticent-interview": { src: string; profile: Profile };
    }
  }
}
