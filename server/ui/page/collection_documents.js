// The documents of a collection, each with what became of it.

import { badge } from "./collection_summary.js";
import { documentProblem, encodingChoice } from "./documents.js";
import { attempt, errorLine, h, written } from "./dom.js";
import { sentence, size, time } from "./format.js";
import { statuses, words } from "./words/collections.js";

const tones = { reading: "running", ready: "done", partial: "limit", unread: "failed" };

export class DocumentList {
  element = h("ul", { class: "documents" });
  #offer;
  #changes;
  /** The rows, by the JSON of what they show. */
  #rows = new Map();

  /** The changes are replace(name, file), remove(name) and setEncoding(name, encoding), or null if none is allowed. */
  constructor(offer, changes) {
    this.#offer = offer;
    this.#changes = changes;
  }

  /** Leaves in place the rows that have not changed, with their focus and any open menu. */
  show(documents) {
    const rows = new Map(documents.map((d) => [JSON.stringify(d), this.#rows.get(JSON.stringify(d)) ?? this.#row(d)]));
    const focusedName = this.element.querySelector("li:focus-within")?.dataset.name;
    for (const [key, row] of this.#rows) if (!rows.has(key)) row.remove();
    let next = this.element.firstChild;
    for (const row of rows.values()) {
      if (row === next) next = next.nextSibling;
      else this.element.insertBefore(row, next);
      const hasLostFocus = row.dataset.name === focusedName && !row.matches(":focus-within");
      if (hasLostFocus) (row.querySelector(".encoding") ?? row).focus({ preventScroll: true });
    }
    this.#rows = rows;
  }

  #row(d) {
    const error = errorLine();
    const facts = [size(d.size), d.pages > 0 && words.pages(d.pages)].filter(Boolean).join(" · ");
    return h("li", { "data-name": d.name, tabindex: -1 },
      h("div", { class: "document-name" }, written("span", "task", d.name), h("span", { class: "quiet" }, `${facts} · `, time(d.added))),
      badge(tones[d.status], statuses[d.status]),
      this.#changes && this.#buttons(d, error),
      d.problem_code && this.#problem(d),
      this.#changes && (d.encoding || d.problem_code === "encoding") && this.#encoding(d, error),
      error);
  }

  #problem({ problem_code: code, problem }) {
    const needsSomeoneElse = code === "encoding" && !this.#changes;
    const advice = needsSomeoneElse ? words.encodingUnknown : documentProblem(code, problem);
    // Only the server's English says which part was lost.
    const detail = problem && advice !== sentence(problem) && code !== "encoding"
      && h("details", {}, h("summary", {}, words.details), h("p", { lang: "en", translate: "no" }, sentence(problem)));
    return h("div", { class: "problem" }, advice, detail);
  }

  #encoding(d, error) {
    const choice = encodingChoice(this.#offer, d.encoding, (encoding) => attempt(choice, error, () => this.#changes.setEncoding(d.name, encoding)));
    return h("div", { class: "problem" }, choice);
  }

  #buttons({ name }, error) {
    const extension = name.match(/\.[^.]+$/)?.[0].toLowerCase() ?? "";
    const picked = () => attempt(replace, error, () => {
      const [file] = picker.files;
      picker.value = "";
      // The name stays, and it is the name that says how a text file is read.
      if (!file.name.toLowerCase().endsWith(extension)) throw new Error(words.otherKind(extension));
      this.#changes.replace(name, file);
    });
    const picker = h("input", { type: "file", accept: extension, hidden: true, onchange: picked });
    const replace = h("button", { class: "plain replace", "aria-label": words.replaceNamed(name), onclick: () => picker.click() }, words.replace);
    const removeIfSure = () => confirm(words.confirmRemove(name)) && this.#changes.remove(name);
    const remove = h("button", { class: "plain remove", "aria-label": words.removeNamed(name), onclick: () => attempt(remove, error, removeIfSure) }, words.remove);
    return h("div", { class: "document-buttons" }, picker, replace, remove);
  }
}
