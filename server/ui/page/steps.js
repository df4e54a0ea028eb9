// The lines of an agent's activity: thinking, tool calls and notes.

import { extend, h, put, written } from "./dom.js";
import { duration, exactJSON } from "./format.js";
import { handOverCard } from "./handovers.js";
import { words } from "./words/activity.js";
import { tools } from "./words/names.js";

/** Lines past this many stay out of the document until they are asked for. */
const maxShown = 200;
const maxPreview = 300;
/** The time of a call is not worth showing under this many milliseconds. */
const briefCall = 100;

/** The list of one agent's lines, which for a sub-agent ends with its reply in progress. */
export class Lane {
  #list = h("ol", { class: "steps" });
  #earlier = [];
  #limit = maxShown;
  #more = h("button", { class: "plain earlier", hidden: true, onclick: () => this.#showEarlier() });
  #draft = h("div", { class: "draft" });
  element = h("div", { class: "lane" }, this.#more, this.#list, this.#draft);

  add(line) {
    this.#list.append(line);
    if (this.#list.childElementCount <= this.#limit) return;
    this.#earlier.push(this.#list.removeChild(this.#list.firstChild));
    this.#more.hidden = false;
    this.#more.textContent = words.showEarlier(this.#earlier.length);
  }

  #showEarlier() {
    const lines = document.createDocumentFragment();
    for (const line of this.#earlier.splice(0)) lines.append(line);
    this.#limit = Infinity;
    this.#list.prepend(lines);
    this.#more.hidden = true;
    this.#list.querySelector("summary")?.focus();
  }

  addToDraft(text) {
    if (text) extend(this.#draft, text);
  }

  dropDraft() {
    this.#draft.replaceChildren();
  }
}

/** A line that opens. Its body is only built then, since few ever are. */
function opening(summary, body) {
  const content = h("div", { class: "body" });
  const refresh = () => details.open && put(content, body());
  const details = h("details", { ontoggle: refresh }, h("summary", {}, summary), content);
  return { details, refresh };
}

/** Without text, the line is only its label. */
export function textLine(kind, label, text, preview = text.slice(0, maxPreview)) {
  const title = h("span", { class: "label" }, label);
  if (text === "") return h("li", { class: kind }, title);
  const summary = [title, written("span", "preview", preview)];
  return h("li", { class: kind }, opening(summary, () => written("p", "text", text)).details);
}

/** The line of a tool call, which changes as the call goes on. */
export class CallLine {
  #call;
  #alerts;
  #state = h("span", { class: "state" });
  #refresh;
  #warning = null;
  sideEffectBegun = false;

  /** What staff must not miss about the call is added to alerts, outside the activity. */
  constructor(call, alerts) {
    this.#call = call;
    this.#alerts = alerts;
    const label = call.name in tools ? h("span", { class: "label" }, tools[call.name]) : h("code", { class: "label" }, call.name);
    const summary = [label, this.#state, written("span", "subject", subject(call.input))];
    const { details, refresh } = opening(summary, () => this.#body());
    this.#refresh = refresh;
    this.element = h("li", { class: "call", "data-tool": call.name }, details);
    if (call.outcome === "ran") this.finish(call); // the API ran it
    else this.mark("running", words.callRunning);
  }

  get status() {
    return this.element.dataset.status;
  }

  mark(status, text) {
    this.element.dataset.status = status;
    this.#state.textContent = text;
  }

  /** Marks a side effect that began and did not report back. */
  markUnknown() {
    this.mark("limit", words.callUnknown);
    this.#warning ??= this.#alerts.appendChild(h("p", { class: "notice" }, words.unknownOutcome(h("code", {}, this.#call.name))));
  }

  finish({ result, is_error, outcome, ms, handed_over }) {
    this.#call = { ...this.#call, result };
    if (handed_over) this.#alerts.append(handOverCard(this.#call.input));
    if (outcome === "denied") this.mark("canceled", words.callDenied);
    else if (outcome === "not_started") this.mark("canceled", words.callNotRun);
    else if (outcome === "outcome_unknown") this.markUnknown();
    else if (is_error) this.mark("failed", words.callFailed);
    else this.mark("done", ms >= briefCall ? duration(ms) : words.callDone);
    this.#refresh();
  }

  #body() {
    const { name, input, result } = this.#call;
    const part = (title, text) => [h("h3", {}, title), written("pre", null, text)];
    return [...part(words.input(h("code", {}, name)), exactJSON(input)), ...(result ? part(words.result, result) : [])];
  }
}

/** Returns what a call is about: the first text in its input. */
function subject(input) {
  const first = Object.values(input ?? {}).flat().find((value) => typeof value === "string");
  return first?.slice(0, maxPreview) ?? "";
}
