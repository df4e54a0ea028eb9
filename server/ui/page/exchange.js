// One message of a run, with the answer to it and the activity that led there.

import { errorLine, extend, h, oncePerFrame, put } from "./dom.js";
import { questionHeading } from "./question.js";
import { Lane } from "./steps.js";
import { words } from "./words/activity.js";

export class Exchange {
  lane = new Lane();
  /** Holds the cards of the calls that have waited for a decision. None is ever taken out. */
  cards = h("div", { class: "stack cards" });
  /** Holds what staff must not miss in the activity: a hand-over, or a call that may have taken effect. */
  alerts = h("div", { class: "stack alerts" });
  /** Holds what the run has to say about how it stopped. */
  outcome = h("div", { class: "outcome", tabindex: -1 });
  /** Holds the error if the answer's sources cannot be fetched. */
  error = errorLine();
  /** The seq of the run's latest end event in this exchange, and the one whose answer is shown. */
  endedAt = 0;
  shownAt = 0;
  #answer = h("div", { class: "answer" });
  #draft = null;
  /** The latest thinking stands where the answer will. */
  #thought = h("p", { class: "text", "data-placeholder": words.working });
  #thoughtIsLive = false;
  #tally = h("span", { class: "quiet" });
  #counts = { turns: 0, toolCalls: 0, subAgents: 0 };
  #scroller = h("div", { class: "scroller", onscroll: () => this.#scrolled() }, this.lane.element);
  #activity = h("details", { class: "activity", open: true }, h("summary", {}, h("strong", {}, words.activity), this.#tally), this.#scroller);
  #pinned = true;
  #lastTop = 0;

  /** The first question is the view's title, so it is not given here. */
  constructor(question) {
    this.element = h("section", { class: "exchange", tabindex: -1 },
      question !== undefined && questionHeading("h2", question),
      h("div", { class: "result" }, this.cards, this.alerts, this.outcome, this.error, h("div", { class: "musing" }, this.#thought), this.#answer,
        h("p", { class: "quiet plain-answer" }, words.plainAnswer)),
      this.#activity);
  }

  /** Keeps the newest line in sight, unless the reader has scrolled back. */
  paint = oncePerFrame(() => {
    const { turns, toolCalls, subAgents } = this.#counts;
    const counts = [turns > 0 && words.turns(turns), toolCalls > 0 && words.toolCalls(toolCalls), subAgents > 0 && words.subAgents(subAgents)];
    this.#tally.textContent = counts.filter(Boolean).join(" · ");
    if (this.#pinned) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  });

  #scrolled() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const slack = 24;
    this.#pinned = scrollHeight - scrollTop - clientHeight < slack || (this.#pinned && scrollTop >= this.#lastTop);
    this.#lastTop = scrollTop;
  }

  tally(kind) {
    this.#counts[kind]++;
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

  /** Takes the focus from a control that has gone, without scrolling. A screen reader then says how the run stopped. */
  takeFocus() {
    const target = this.outcome.hasChildNodes() ? this.outcome : this.element;
    target.focus({ preventScroll: true });
  }

  /** Folds the activity away, unless it is being used. */
  fold() {
    if (!this.#activity.matches(":focus-within")) this.#activity.open = false;
  }
}
