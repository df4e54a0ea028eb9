// The view of one collection.

import { APIError } from "./api.js";
import { DocumentList } from "./collection_documents.js";
import { collectionPath, summaryOf, whileReading } from "./collection_summary.js";
import { uploadsTo } from "./collection_uploads.js";
import { attempt, emptyState, errorLine, h, heading, put, showError } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { size } from "./format.js";
import { common } from "./words/common.js";
import { statuses, words } from "./words/collections.js";

export async function collectionView(session, signal, name) {
  const first = await session.api.get(`${collectionPath(name)}?limit=1`, signal);
  const view = new CollectionView(session, signal, first.name, first.offered);
  await view.refresh();
  return view.element;
}

class CollectionView {
  #session;
  #signal;
  #name;
  #path;
  #uploads;
  #documents;
  #pageCount = 1;
  /** Aborted by the next refresh, so that a slow answer cannot replace a later one. */
  #latest = new AbortController();

  #summary = h("p", { class: "lead", role: "status" });
  #error = errorLine();
  #empty = h("div", {});
  #filter = h("select", { id: "status-filter", "aria-label": words.status, onchange: () => this.#showPages(1) },
    h("option", { value: "" }, words.allDocuments), Object.entries(statuses).map(([value, name]) => h("option", { value }, name)));
  #more = h("button", { class: "more", hidden: true, onclick: () => this.#showPages(this.#pageCount + 1) }, common.showMore);

  constructor(session, signal, name, isOffered) {
    this.#session = session;
    this.#signal = signal;
    this.#name = name;
    this.#path = collectionPath(name);
    const mayChange = session.may("curate") && !isOffered;
    this.#uploads = uploadsTo(session, this.#path);
    const changes = {
      replace: (name, file) => this.#uploads.add([new File([file], name)]),
      remove: (name) => this.#change(name, { method: "DELETE" }),
      setEncoding: (name, encoding) => this.#change(name, { method: "PATCH", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ encoding }) }),
    };
    this.#documents = new DocumentList(session.offer, mayChange ? changes : null);
    const removalError = errorLine();
    const remove = h("button", { id: "delete-collection", onclick: () => attempt(remove, removalError, () => this.#delete()) }, words.deleteCollection);

    this.element = h("div", { class: "view collection" },
      h("a", { class: "back", href: "#/collections" }, words.title), heading(name), this.#summary,
      !mayChange && h("p", { class: "notice" }, isOffered ? words.isOffered : words.cannotCurate("curate")),
      mayChange && [this.#dropZone(), this.#uploads.show(() => this.#showPages(this.#pageCount), signal)],
      h("div", { class: "collection-tools" },
        this.#filter, session.may("run") && h("a", { id: "ask-collection", href: `#/?${new URLSearchParams({ collection: name })}` }, words.askThis)),
      this.#error, this.#documents.element, this.#empty, this.#more, mayChange && [remove, removalError]);
  }

  #dropZone() {
    const add = (files) => this.#add([...files]).catch((error) => showError(this.#error, error));
    const picked = () => {
      add(picker.files);
      picker.value = "";
    };
    const picker = h("input", { id: "add-files", type: "file", multiple: true, hidden: true, onchange: picked });
    acceptDrops(add, this.#signal);
    return h("div", { class: "drop-zone" }, picker,
      h("button", { class: "primary", "data-focus": true, onclick: () => picker.click() }, words.addFiles),
      h("span", { class: "quiet" }, words.dropAdvice(size(this.#session.offer.max_upload_bytes))));
  }

  /** Asks before a file takes the place of a document, since that one is erased. */
  async #add(files) {
    this.#error.textContent = "";
    const folded = ({ name }) => name.normalize().toLowerCase();
    const pages = await this.#session.api.pages(this.#path, { limit: 1000 }, Infinity);
    const taken = new Set(pages.flatMap((page) => page.documents).map(folded));
    const replacing = files.filter((file) => taken.has(folded(file)));
    const mayReplace = replacing.length === 0 || confirm(words.confirmReplace(replacing.length, replacing[0].name));
    this.#uploads.add(mayReplace ? files : files.filter((file) => !replacing.includes(file)));
  }

  async #change(name, request) {
    await this.#session.api.fetch(`${this.#path}/documents/${encodeURIComponent(name)}`, request);
    await this.refresh();
  }

  async #delete() {
    if (!confirm(words.confirmDelete(this.#name))) return;
    this.#uploads.stop();
    await this.#session.api.fetch(this.#path, { method: "DELETE" });
    location.hash = "#/collections";
  }

  #showPages(count) {
    this.#pageCount = count;
    this.refresh().catch((error) => showError(this.#error, error, () => this.#showPages(count)));
  }

  /** Shows the documents as they are now, and keeps doing so while some are being read. */
  async refresh() {
    this.#latest.abort();
    this.#latest = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#latest.signal]);
    whileReading(await this.#load(signal), () => this.#load(signal), signal);
  }

  /** Resolves to whether any document is being read. */
  async #load(signal) {
    const { api } = this.#session;
    const status = this.#filter.value;
    // The counts come first: if they say that none is being read, the documents are final.
    const { collections } = await api.get("collections", signal);
    const pages = await api.pages(this.#path, status ? { status } : {}, this.#pageCount, signal);
    const collection = collections.find(({ name }) => name === this.#name);
    if (!collection) throw new APIError(404, { code: "no_collection" });
    const documents = pages.flatMap((page) => page.documents);

    const summary = summaryOf(collection);
    if (summary.textContent !== this.#summary.textContent) put(this.#summary, summary);
    this.#documents.show(documents);
    this.#more.hidden = !pages.at(-1).next;
    this.#filter.hidden = collection.documents === 0 && !status;
    put(this.#empty, documents.length === 0 && emptyState(status ? words.noneWithStatus : words.noDocuments));
    if (document.activeElement === document.body) this.element.querySelector("h1").focus({ preventScroll: true });
    return collection.reading > 0;
  }
}
