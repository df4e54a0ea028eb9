// The files that are on their way to a collection. They go on when its view is left.

import { APIError } from "./api.js";
import { h, put, written } from "./dom.js";
import { common } from "./words/common.js";
import { words } from "./words/collections.js";

/** Returns the uploads to the collection at a path. */
export function uploadsTo(session, path) {
  session.kept.uploads ??= new Map();
  if (!session.kept.uploads.has(path)) session.kept.uploads.set(path, new Uploads(session, path));
  return session.kept.uploads.get(path);
}

/** The least time between two reports that documents have arrived, in milliseconds. */
const reportEvery = 1000;

class Uploads {
  #session;
  #path;
  /** The files that have yet to be stored. The first is on its way. */
  #waiting = [];
  #done = [];
  /** Each has the file and the error. */
  #failures = [];
  #stopping = new AbortController();
  /** These belong to the view that is on the screen. */
  #paint = () => {};
  #onStored = () => {};

  constructor(session, path) {
    this.#session = session;
    this.#path = path;
  }

  add(files) {
    const isIdle = this.#waiting.length === 0;
    this.#forgetIfFinished();
    this.#waiting = this.#waiting.concat(files);
    if (isIdle) this.#sendAll();
    this.#paint();
  }

  #forgetIfFinished() {
    if (this.#waiting.length > 0) return;
    this.#done = [];
    this.#failures = [];
  }

  stop() {
    this.#stopping.abort();
  }

  /** Sends each in a request of its own, so that one which is refused holds no other back. */
  async #sendAll() {
    const finished = new AbortController();
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal: finished.signal });
    this.#stopping = new AbortController();
    const { signal } = this.#stopping;
    let reportedAt = 0;
    while (this.#waiting.length > 0 && !signal.aborted) {
      const [file] = this.#waiting;
      try {
        await this.#send(file, signal);
        this.#done.push(file);
      } catch (error) {
        if (!signal.aborted) this.#failures.push({ file, error });
      }
      this.#waiting.shift();
      this.#paint();
      if (this.#waiting.length > 0 && Date.now() - reportedAt > reportEvery) {
        reportedAt = Date.now();
        this.#onStored();
      }
    }
    this.#waiting = [];
    finished.abort();
    this.#paint();
    this.#onStored();
  }

  async #send(file, signal) {
    const { api, offer } = this.#session;
    if (file.size > offer.max_upload_bytes) throw new APIError(413, { code: "too_large", limit_bytes: offer.max_upload_bytes });
    // A folder that is dropped looks like a file until it is read.
    await file.slice(0, 1).arrayBuffer().catch(() => Promise.reject(new Error(words.notAFile)));
    const body = new FormData();
    body.append("file", file);
    await api.fetch(`${this.#path}/documents`, { method: "POST", body, signal });
  }

  /** Returns an element that shows the progress, and calls onStored as documents arrive, until the signal aborts. */
  show(onStored, signal) {
    const text = h("span", { role: "status" });
    const bar = h("progress", { "aria-label": words.progress });
    const stop = h("button", { class: "plain", onclick: () => this.stop() }, words.stop);
    const retry = h("button", { id: "retry-uploads", class: "plain", onclick: () => this.add(this.#worthRetrying()) }, common.tryAgain);
    const failures = h("ul", { class: "upload-failures", "aria-live": "polite" });
    const element = h("div", { class: "uploads" }, h("div", {}, text, bar, stop, retry), failures);

    this.#onStored = () => signal.aborted || onStored();
    this.#paint = () => {
      const isBusy = this.#waiting.length > 0;
      const settled = [...this.#done, ...this.#failures.map(({ file }) => file)];
      element.hidden = !isBusy && settled.length === 0;
      text.textContent = isBusy ? words.adding(settled.length + 1, settled.length + this.#waiting.length) : words.added(this.#done.length, this.#failures.length);
      bar.hidden = !isBusy;
      stop.hidden = !isBusy;
      retry.hidden = isBusy || this.#worthRetrying().length === 0;
      // The browser does not tell how much of one file has gone, so until one has, the bar only shows activity.
      if (settled.length === 0) bar.removeAttribute("value");
      else bar.value = bytesOf(settled) / (bytesOf(settled) + bytesOf(this.#waiting) || 1);
      if (failures.childElementCount !== this.#failures.length) put(failures, this.#failures.map(failureRow));
    };
    // How it went is told once, and not again at the next visit.
    signal.addEventListener("abort", () => this.#forgetIfFinished());
    this.#paint();
    return element;
  }

  #worthRetrying() {
    return this.#failures.filter(({ error }) => error.passing).map(({ file }) => file);
  }
}

const bytesOf = (files) => files.reduce((sum, file) => sum + file.size, 0);

const failureRow = ({ file, error }) => h("li", {}, written("strong", null, file.name), " ", error.message);
