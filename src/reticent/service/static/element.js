// <reticent-interview>: the exported page, inside another page.

import { Interview } from "./page/interview.js";
import { Words } from "./page/words.js";
import { load, Profile } from "./reticent.js";

/** @returns {Promise<Document>} It is inert, so none of its scripts run. */
function fetchDocument(address) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.responseType = "document";
    request.onloadend = () =>
      request.response?.getElementById("reticent")
        ? resolve(request.response)
        : reject(new Error(`There is no exported page at ${address}.`));
    request.open("GET", address);
    request.send();
  });
}

function styleSheet(address) {
  return Object.assign(document.createElement("link"), { rel: "stylesheet", href: address });
}

export class InterviewElement extends HTMLElement {
  /** @type {Promise<Interview> | undefined} */
  #interview;

  async connectedCallback() {
    this.#interview ??= this.#open();
    (await this.#interview).watch(this.isConnected);
  }

  async disconnectedCallback() {
    (await this.#interview).watch(this.isConnected);
  }

  async #open() {
    const folder = new URL(this.getAttribute("src")?.replace(/\/?$/, "/") ?? "./", document.baseURI);
    // No field declares `profile`, as that would wipe one that was set before this module loaded.
    const [page, profile] = await Promise.all([
      fetchDocument(folder),
      this.profile ?? load(new URL("model.bin", folder)).then((model) => new Profile(model)),
    ]);
    this.profile = profile;
    const words = Words.of(page, profile.model);
    const content = page.getElementById("reticent");
    content.querySelector("h1").remove();
    content.querySelector("#promise span").append(`. ${words.say("promise_in_page")}`);

    const sheets = ["style.css", "theme.css"].map((name) => styleSheet(new URL(name, folder)));
    const loading = sheets.map((sheet) => new Promise((done) => Object.assign(sheet, { onload: done, onerror: done })));
    const root = this.attachShadow({ mode: "open" });
    root.append(...sheets);
    await Promise.all(loading);
    root.append(content);

    const share = (detail) => this.dispatchEvent(new CustomEvent("reticent:outcome", { detail, bubbles: true }));
    const receiver = this.hasAttribute("share") ? { site: location.host, share } : undefined;
    return new Interview(root, words, profile, receiver);
  }
}

if (!customElements.get("reticent-interview")) customElements.define("reticent-interview", InterviewElement);
