// The panel that a citation opens: its card from the report, above the original.
// It stands beside the answer, and covers a screen that has no room for both.

import { runPath } from "./api.js";
import { attempt, errorLine, h, put, written } from "./dom.js";
import { save } from "./save.js";
import { pictureOf, textOf } from "./viewer_content.js";
import { pageControls, windowButton } from "./viewer_paging.js";
import { common } from "./words/common.js";
import { words } from "./words/viewer.js";

const narrowScreen = matchMedia("(max-width: 60rem)");
/** A cited line that is lower than so many pixels cannot be read without the zoom. */
const smallestPrint = 8;

/** The panel that is open, if one is. */
let current = null;

/**
 * Opens a card of the answer that a run had at an end event, until the signal aborts.
 * The card is an element with a shadow tree, and the opener is the button that was pressed.
 */
export function openViewer(citation, signal) {
  keepingInPlace(citation.opener, () => {
    current?.remove();
    current = new Viewer(citation, signal);
  });
}

/** Makes a change that alters the answer's width, without moving an element up or down the screen. */
function keepingInPlace(element, change) {
  const { top } = element.getBoundingClientRect();
  change();
  scrollBy(0, element.getBoundingClientRect().top - top);
}

class Viewer {
  #citation;
  /** Aborted when the panel goes, and when another page is asked for. */
  #lifetime = new AbortController();
  #request = new AbortController();
  #place;
  /** The view that is on the screen. */
  #shown = null;
  /** What the reader has chosen, which holds from page to page. */
  #prefersText = false;
  #isZoomed = null;

  #title = h("h2", { id: "viewer-title", tabindex: -1 });
  #error = errorLine();
  #download = h("button", { id: "download", hidden: true, onclick: () => attempt(this.#download, this.#error, () => this.#save()) }, words.download);
  #controls = h("div", { class: "viewer-controls" });
  #stage = h("div", { class: "stage", tabindex: 0, role: "region", "aria-label": words.original });
  #dialog;

  constructor(citation, signal) {
    const { card, opener } = citation;
    this.#citation = citation;
    this.#dialog = h("dialog", { class: "viewer", "aria-labelledby": "viewer-title", onclose: () => this.#close() },
      h("header", {}, this.#title, this.#download, h("button", { id: "close-viewer", onclick: () => this.#close() }, words.close)),
      this.#error, card, this.#controls, this.#stage);
    card.classList.add("in-viewer");
    card.shadowRoot.addEventListener("click", ({ target }) => target.dataset.place && this.#openPlace(target.dataset.place));
    const whileOpen = { signal: this.#lifetime.signal };
    signal.addEventListener("abort", () => this.remove(), whileOpen);
    addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && this.#close(), whileOpen);

    opener.ariaCurrent = "true";
    put(this.#title, words.evidence);
    document.body.append(this.#dialog);
    if (narrowScreen.matches) this.#dialog.showModal();
    else this.#dialog.show();
    this.#title.focus({ preventScroll: true });
    const place = opener.dataset.place ?? card.shadowRoot.querySelector(".place")?.dataset.place;
    if (place) this.#openPlace(place);
  }

  remove() {
    this.#lifetime.abort();
    this.#request.abort();
    this.#citation.opener.ariaCurrent = null;
    this.#dialog.remove();
  }

  #close() {
    const { opener } = this.#citation;
    if (this.#lifetime.signal.aborted) return;
    keepingInPlace(opener, () => this.remove());
    opener.focus({ preventScroll: true });
  }

  #path(part, query = {}) {
    const { runID, at } = this.#citation;
    return `${runPath(runID)}/places/${this.#place}${part}?${new URLSearchParams({ at, ...query })}`;
  }

  async #save() {
    try {
      await save(this.#citation.api, this.#path("/file"));
    } catch (error) {
      const explanation = { original_has_secret: words.fileHasSecret, original_gone: words.gone }[error.code];
      throw explanation ? new Error(explanation) : error;
    }
  }

  #openPlace(place) {
    this.#place = place;
    for (const button of this.#citation.card.shadowRoot.querySelectorAll(".place")) button.ariaCurrent = button.dataset.place === place ? "true" : null;
    put(this.#stage, h("p", { class: "loading", role: "status" }, common.loading));
    this.#load({});
  }

  /** Shows the view that a query names. An empty one is that of the cited place. */
  async #load(query) {
    this.#request.abort();
    this.#request = new AbortController();
    const { signal } = this.#request;
    this.#stage.ariaBusy = "true";
    try {
      const view = await this.#citation.api.get(this.#path("", query), signal);
      const picture = view.has_picture && !this.#prefersText ? await this.#fetchPicture(view, signal) : null;
      if (!signal.aborted) this.#show(query, view, picture);
    } catch (error) {
      if (!signal.aborted) this.#showFailure(query, error);
    }
    if (!signal.aborted) this.#stage.ariaBusy = null;
  }

  /** Returns null for a page that the server cannot draw, whose text is shown instead. */
  async #fetchPicture(view, signal) {
    try {
      const response = await this.#citation.api.fetch(this.#path("/picture", { page: view.page }), { signal });
      return await pictureOf(view, await response.blob());
    } catch (error) {
      if (error.code === "not_drawn") return null;
      throw error;
    }
  }

  #show(query, view, picture) {
    const go = (to) => this.#load(to);
    put(this.#title, written("span", "clip", view.name));
    this.#title.title = view.name;
    this.#download.hidden = view.file_has_secret;
    put(this.#stage,
      this.#noticesOn(view, picture).map((notice) => h("p", { class: "notice" }, notice)),
      picture ?? [windowButton(view, "previous", go), textOf(view), windowButton(view, "next", go)]);
    if (picture) this.#isZoomed ??= this.#isPrintSmall();
    this.#stage.classList.toggle("zoomed", Boolean(this.#isZoomed));
    this.#showControls(query, view, picture);
    if (isAtPlace(query)) {
      // The card need not repeat what the original shows.
      this.#citation.card.classList.toggle("is-marked", Boolean(this.#mark()));
      this.#citation.card.classList.toggle("is-pictured", Boolean(picture));
    }
    const wentBack = query.from !== undefined && query.from === this.#shown.previous;
    this.#shown = view;
    this.#stage.scrollTo(0, wentBack ? this.#stage.scrollHeight : 0);
    if (query.from === undefined) this.#scrollToMark();
    if (document.activeElement === document.body) this.#stage.focus({ preventScroll: true });
  }

  #noticesOn(view, picture) {
    return [
      view.page_has_secret ? words.pageHasSecret : view.file_has_secret && words.fileHasSecret,
      view.has_picture && !this.#prefersText && !picture && words.notDrawn,
      view.is_lost && words.placeIsLost,
      view.is_queried && words.placeIsQueried,
    ].filter(Boolean);
  }

  #showControls(query, view, picture) {
    const focused = this.#controls.querySelector(":focus")?.id;
    const toggleText = () => {
      this.#prefersText = !this.#prefersText;
      this.#load(isAtPlace(query) ? {} : { page: view.page });
    };
    const toggleZoom = ({ target }) => {
      this.#isZoomed = this.#stage.classList.toggle("zoomed");
      target.ariaPressed = this.#isZoomed;
      this.#scrollToMark();
    };
    put(this.#controls,
      pageControls(view, (to) => this.#load(to)),
      !isAtPlace(query) && h("button", { id: "to-place", class: "plain", onclick: () => this.#load({}) }, words.backToPlace),
      picture && h("button", { id: "zoom", "aria-pressed": String(this.#isZoomed), onclick: toggleZoom }, words.zoom),
      view.has_picture && view.blocks.length > 0 && h("button", { id: "as-text", "aria-pressed": String(this.#prefersText), onclick: toggleText }, words.asText));
    if (focused) document.getElementById(focused)?.focus();
  }

  #mark() {
    const row = this.#stage.querySelector(".cited-row");
    // A wide row may start with blank cells, so its fullest stands for it.
    const [fullestCell] = [...(row?.cells ?? [])].sort((a, b) => b.textContent.length - a.textContent.length);
    return this.#stage.querySelector(".cited") ?? fullestCell ?? row;
  }

  #isPrintSmall() {
    const box = this.#mark()?.getBoundingClientRect();
    return box !== undefined && Math.min(box.width, box.height) < smallestPrint; // a line may be vertical
  }

  /** Centres the first mark, unless it is in sight. scrollIntoView would move the answer too. */
  #scrollToMark() {
    const mark = this.#mark()?.getBoundingClientRect();
    if (!mark) return;
    const stage = this.#stage.getBoundingClientRect();
    const margin = 16;
    const left = mark.left - stage.left - Math.max(margin, (stage.width - mark.width) / 2);
    const top = mark.top - stage.top - Math.max(margin, (stage.height - mark.height) / 2);
    const fitsAcross = mark.left >= stage.left && mark.right <= stage.right - margin;
    const fitsDown = mark.top >= stage.top && mark.bottom <= stage.bottom - stage.height / 4;
    this.#stage.scrollBy(fitsAcross ? 0 : left, fitsDown ? 0 : top);
  }

  #showFailure(query, error) {
    const explanation = { original_not_held: words.notHeld, original_gone: words.gone }[error.code];
    this.#download.hidden = true;
    this.#citation.card.classList.remove("is-marked", "is-pictured");
    put(this.#controls);
    if (explanation) put(this.#stage, h("p", { class: "notice", role: "status" }, explanation));
    else put(this.#stage, h("p", { class: "error", role: "alert" }, error.message, " ", h("button", { onclick: () => this.#load(query) }, common.tryAgain)));
  }
}

const isAtPlace = (query) => query.page === undefined;
