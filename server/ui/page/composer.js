// The box in which a question or a follow-up is written, with its files.

import { Poster } from "./api.js";
import { Attachments } from "./attachments.js";
import { attempt, errorLine, h, langOf } from "./dom.js";
import { words } from "./words/ask.js";

/** What has been written and chosen for a message. It is kept when its view is left. */
export class Draft {
  text = "";
  attachments = new Set();
  collections = new Set();
  poster = new Poster();
}

export class Composer {
  #draft;
  #error = errorLine();

  /** The form calls send when it is submitted, and shows what that throws. */
  constructor(session, draft, { id, label, placeholder, action, tools, send }) {
    this.#draft = draft;
    this.files = new Attachments(session, draft.attachments);
    this.input = h("textarea", { id, "aria-label": label, placeholder, rows: 1, onkeydown: (event) => this.#keyDown(event), oninput: () => this.#typed() }, draft.text);
    this.button = h("button", { class: "primary" }, action);
    const onsubmit = (event) => {
      event.preventDefault();
      attempt(this.button, this.#error, send);
    };
    this.element = h("form", { class: "composer", onsubmit },
      h("div", { class: "box" }, this.input, this.files.element, h("div", { class: "tools" }, this.files.button, tools, this.button)),
      this.#error);
    this.#typed();
  }

  #typed() {
    this.#draft.text = this.input.value;
    if (langOf(this.input.value) === "ja") this.input.lang = "ja";
  }

  #keyDown(event) {
    // Safari ends a composition before it reports the Enter that did so, with code 229.
    const composing = event.isComposing || event.keyCode === 229;
    // A keyboard on a screen has no Shift+Enter, so there Enter breaks the line.
    if (event.key !== "Enter" || composing || event.shiftKey || matchMedia("(pointer: coarse)").matches) return;
    event.preventDefault();
    this.element.requestSubmit();
  }

  /** Returns the message as the API takes it, once its files are uploaded. */
  async message() {
    const task = this.#draft.text.trim();
    if (task === "") throw new Error(words.noQuestion);
    return { task, documents: await this.files.ids(), collections: [...this.#draft.collections] };
  }

  /** Empties the draft of a message that has arrived. */
  clear() {
    this.input.value = "";
    this.#error.textContent = "";
    this.#typed();
    this.files.clear();
    this.#draft.collections.clear();
    this.#draft.poster.forget();
  }
}
