// The files of a question. Each is uploaded as it is added, so that a refusal shows at once.

import { APIError, pause } from "./api.js";
import { documentProblem, encodingChoice } from "./documents.js";
import { h, icon, written } from "./dom.js";
import { size } from "./format.js";
import { words } from "./words/ask.js";
import { common } from "./words/common.js";

const readingPoll = 1500;

/** One file and its upload, which goes on when the view is left. */
class Attachment {
  /** Once the upload has ended, one of these is set. */
  document = null;
  failure = null;
  encoding = "";
  /** Resolves when the latest upload has ended, either way. */
  uploaded;
  onChange = () => {};
  #latest = new AbortController();

  constructor(file) {
    this.file = file;
  }

  /** Starts an upload, in place of any that is under way. */
  upload(api) {
    this.cancel();
    this.#latest = new AbortController();
    this.#set(null, null);
    this.uploaded = this.#send(api, this.#latest.signal);
  }

  refuse(problem) {
    this.#set(null, new APIError(0, problem));
  }

  cancel() {
    this.#latest.abort();
  }

  async #send(api, signal) {
    try {
      this.#set(await api.upload(this.file, this.encoding, signal), null);
      this.#watchReading(api, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#set(null, error);
      error.recovery?.then(() => signal.aborted || this.upload(api));
    }
  }

  /** A question need not wait for this: its run reads the file in any case. */
  async #watchReading(api, signal) {
    while (this.document?.status === "reading") {
      await pause(readingPoll, signal);
      try {
        this.#set(await api.get(`uploads/${this.document.id}`, signal), null);
      } catch (error) {
        if (!error.recovery) return;
        await error.recovery;
      }
    }
  }

  #set(document, failure) {
    this.document = document;
    this.failure = failure;
    this.onChange();
  }
}

/** Shows a draft's set of attachments, and adds to it. */
export class Attachments {
  #session;
  #attached;
  #picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => this.#picked() });
  #list = h("ul", { class: "files", "aria-label": words.attachedFiles, "aria-live": "polite" });
  button = h("button", { type: "button", class: "attach", onclick: () => this.#picker.click() },
    icon("m20 11-8.5 8.5a5 5 0 0 1-7-7L13 4a3.3 3.3 0 0 1 4.7 4.7l-8.4 8.4a1.7 1.7 0 0 1-2.4-2.4L14.5 7"), words.attach);
  element = h("div", {}, this.#picker, this.#list);

  constructor(session, attached) {
    this.#session = session;
    this.#attached = attached;
    for (const attachment of attached) this.#show(attachment);
  }

  #picked() {
    this.add(this.#picker.files);
    this.#picker.value = "";
  }

  add(files) {
    const { api, offer } = this.#session;
    for (const file of files) {
      const attachment = new Attachment(file);
      if (this.#attached.size >= offer.max_documents) attachment.refuse({ code: "too_many_files", limit: offer.max_documents });
      else if (file.size > offer.max_upload_bytes) attachment.refuse({ code: "too_large", limit_bytes: offer.max_upload_bytes });
      else if (file.size === 0) attachment.refuse({ code: "empty" });
      else attachment.upload(api);
      this.#attached.add(attachment);
      this.#show(attachment);
    }
  }

  #show(attachment) {
    const { api, offer } = this.#session;
    const { name } = attachment.file;
    const note = h("span", { class: "quiet" });
    const onEncoding = (chosen) => {
      attachment.encoding = chosen;
      attachment.upload(api);
    };
    const onRetry = () => {
      remove.focus(); // the button is about to be hidden
      attachment.upload(api);
    };
    const onRemove = () => {
      attachment.cancel();
      this.#attached.delete(attachment);
      row.remove();
      this.button.focus();
    };
    const encoding = encodingChoice(offer, attachment.encoding, onEncoding);
    const retry = h("button", { type: "button", class: "plain", onclick: onRetry }, common.tryAgain);
    const remove = h("button", { type: "button", class: "plain remove", "aria-label": words.remove(name), onclick: onRemove }, "×");
    const row = h("li", {}, h("div", {}, written("span", "name", name), note, encoding, retry), remove);

    attachment.onChange = () => {
      [row.dataset.state, note.textContent] = describe(attachment);
      // The menu stays once it has been used, since a wrong choice can read without an error.
      encoding.hidden = attachment.document?.warning_code !== "encoding" && !attachment.encoding;
      retry.hidden = !attachment.failure?.passing;
    };
    attachment.onChange();
    this.#list.append(row);
  }

  clear() {
    this.#attached.clear();
    this.#list.replaceChildren();
  }

  /** Waits for the uploads. It throws rather than let a question go without one of its files. */
  async ids() {
    const unfinished = () => [...this.#attached].find(({ document, failure }) => !document && !failure);
    // A file can be added or sent again meanwhile.
    while (unfinished()) await unfinished().uploaded;
    return [...this.#attached].map(({ file, document }) => {
      if (!document) throw new Error(words.notAttached(file.name));
      return document.id;
    });
  }
}

/** Returns an attachment's state, for the style sheet, and the words for it. */
function describe({ file, document, failure, encoding }) {
  if (failure) return ["refused", failure.message];
  if (!document) return ["uploading", words.uploading];
  if (document.status === "reading") return ["reading", words.reading];
  if (document.warning_code === "encoding" && encoding) return ["warned", words.wrongEncoding];
  if (document.warning) return ["warned", documentProblem(document.warning_code, document.warning)];
  return ["ready", size(file.size)];
}
