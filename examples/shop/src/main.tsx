import { createRoot } from "react-dom/client";
import { load, Profile } from "reticent";
import "reticent/element";
import { Shop } from "./Shop.tsx";
import "./shop.css";

const profile = new Profile(await load("site/model.bin"));
createRoot(document.getElementById("shop") as HTMLElement).render(<Shop profile={profile} />);
