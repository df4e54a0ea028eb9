// One message of a run, with the answer to it and the activity that led there.

import { extend, h, oncePerFrame, put, written } from "./dom.js";
import { count } from "./format.js";
import { Lane } from "./steps.js";

export class Exchange {
  lane = new Lane();
  /** Holds the cards of the calls that have waited for a decision. None is ever taken out. */
  cards = h("div", { class: "stack cards" });
  /** Holds what the run has to say about how it stopped. */
  outcome = h("div", { class: "outcome" });
  /** The seq of the run's latest end event in this exchange, and the one whose answer is shown. */
  endedAt = 0;
  shownAt = 0;
  #answer = h("div", { class: "answer" });
  #draft = null;
  /** The latest thinking stands where the answer will. */
  #thought = h("p", { class: "text" });
  #thoughtIsLive = false;
  #tally = h("span", { class: "quiet" });
  #counts = { turn: 0, "tool call": 0, "sub-agent": 0 };
  #scroller = h("div", { class: "scroller", onscroll: () => this.#scrolled() }, this.lane.element);
  #activity = h("details", { class: "activity", open: true }, h("summary", {}, h("strong", {}, "Activity"), this.#tally), this.#scroller);
  #pinned = true;
  #lastTop = 0;

  /** The first question is the view's title, so it is not given here. */
  constructor(question) {
    this.element = h("section", { class: "exchange", tabindex: -1 },
      question !== undefined && written("h2", "question", question),
      h("div", { class: "result" }, this.cards, this.outcome, h("div", { class: "musing" }, this.#thought), this.#answer),
      this.#activity);
  }

  /** Keeps the newest line in sight, unless the reader has scrolled back. */
  paint = oncePerFrame(() => {
    this.#tally.textContent = Object.entries(this.#counts).filter(([, n]) => n > 0).map(([noun, n]) => count(n, noun)).join(" · ");
    if (this.#pinned) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  });

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const slack = 24;
    this.#pinned = scrollHeight - scrollTop - clientHeight < slack || (this.#pinned && scrollTop >= this.#lastTop);
    this.#lastTop = scrollTop;
  }

  tally(noun) {
    this.#counts[noun]++;
  }

  showThought(text) {
    this.#thoughtIsLive = false;
    this.#thought.replaceChildren();
    if (text) extend(this.#thought, text);
  }

  addToThought(text) {
    if (!this.#thoughtIsLive) this.showThought("");
    this.#thoughtIsLive = true;
    if (text) extend(this.#thought, text);
  }

  addToDraft(text) {
    if (!this.#draft) put(this.#answer, (this.#draft = h("p", { class: "text" })));
    extend(this.#draft, text);
  }

  dropDraft() {
    if (this.#thoughtIsLive) this.showThought("");
    this.#draft?.remove();
    this.#draft = null;
  }

  showAnswer(...elements) {
    this.#draft = null;
    put(this.#answer, ...elements);
  }

  focus() {
    this.element.focus({ preventScroll: true });
    this.element.scrollIntoView();
  }

  /** Calls back once, when the exchange is on the screen or within a screen of it. */
  whenNear(callback) {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      callback();
    }, { rootMargin: "100%" });
    observer.observe(this.element);
  }

  /** Folds the activity away, unless it is being used. */
  fold() {
    if (!this.#activity.matches(":focus-within")) this.#activity.open = false;
  }
}
