// A list that grows a page at a time, and is as long again after Back.

import { attempt, errorLine, h } from "./dom.js";
import { currentPlace } from "./place.js";
import { common } from "./words/common.js";

export class PagedList {
  #options;
  #kept = currentPlace().kept;
  #list = h("ol", { class: "runs" });
  #more = h("button", { class: "more", hidden: true, onclick: () => attempt(this.#more, this.#error, () => this.#showMore()) }, common.showMore);
  #error = errorLine();
  /** What the rows are the answer to, and the cursor of the page after them. */
  #filter;
  #signal;
  #next;
  element = h("div", {}, this.#list, this.#error, this.#more);

  /**
   * The options are the api; the path of a route and the field of its reply that has the items;
   * row(item), which makes an item's element; and onChange(count, more).
   */
  constructor(options) {
    this.#options = options;
  }

  /** Shows as many pages as the view had when it was left, or one. */
  restore(filter, signal) {
    return this.#replace(filter, signal, this.#kept.pages ?? 1);
  }

  /** Shows the first page for another filter. Once the signal has aborted, nothing more is shown for it. */
  search(filter, signal) {
    return this.#replace(filter, signal, 1);
  }

  async #replace(filter, signal, count) {
    const { api, path } = this.#options;
    const pages = await api.pages(path, filter, count, signal);
    this.#filter = filter;
    this.#signal = signal;
    this.#kept.pages = 0;
    this.#error.textContent = "";
    this.#list.replaceChildren();
    for (const page of pages) this.#append(page);
  }

  async #showMore() {
    const { api, path } = this.#options;
    const query = new URLSearchParams({ ...this.#filter, after: this.#next });
    const [first = this.#list.lastChild] = this.#append(await api.get(`${path}?${query}`, this.#signal));
    first.querySelector("a").focus();
  }

  #append(page) {
    const { field, row, onChange } = this.#options;
    const rows = page[field].map(row);
    this.#list.append(...rows);
    this.#next = page.next;
    this.#more.hidden = !page.next;
    this.#kept.pages++;
    onChange(this.#list.childElementCount, Boolean(page.next));
    return rows;
  }
}
