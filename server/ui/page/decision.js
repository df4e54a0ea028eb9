// The card on which a call that waits is approved or denied.
//
// A card is built once and keeps its height, whatever becomes of its call.
// Otherwise the button of the next card could slide under the pointer.

import { runPath } from "./api.js";
import { attempt, errorLine, h, put, written } from "./dom.js";
import { sentence, time } from "./format.js";
import { layOutJSON } from "./json.js";
import { words } from "./words/approvals.js";

/** The same for as long as a call waits for one decision. If it begins and waits again, its hash is new. */
export const keyOf = (call) => [call.run_id, call.id, call.input_hash].join();

export class DecisionCard {
  #session;
  #runID;
  #call;
  #reason = h("input", { "aria-label": words.reason, placeholder: words.optionalReason, maxlength: 4000 });
  #error = errorLine();
  #verdict = h("p", { class: "verdict", tabindex: -1, role: "status" });
  #controls;
  /** The step that decided the call, once that is known. */
  #decided = null;
  /** Why the call no longer waits, if nobody has decided it. */
  #gone = "";
  /** What became of this user's decision: "", "sent", "stored" or "refused". */
  #own = "";

  /** The message is the one that led to the call. The origin, if any, says which run that was in. */
  constructor(session, runID, call, message, origin) {
    this.#session = session;
    this.#runID = runID;
    this.#call = call;
    this.#controls = session.may("approve")
      ? h("div", { class: "controls" }, this.#reason,
        h("button", { class: "deny", onclick: (event) => this.#clicked(event, false) }, words.deny),
        h("button", { class: "approve primary", onclick: (event) => this.#clicked(event, true) }, words.approve))
      : h("p", { class: "notice" }, words.mayNotApprove);

    const input = layOutJSON(call.input_text);
    const tool = h("code", {}, call.name);
    const began = call.why === "outcome_unknown";
    this.element = h("article", { class: "card decision" },
      h("h2", {}, began ? words.allowAgain(tool) : words.allow(tool)),
      origin,
      written("blockquote", "message", message),
      began && h("p", { class: "notice" }, words.unknownOutcome),
      call.reason ? written("p", "notice", describeHold(call.reason)) : null,
      written("pre", null, input.text),
      input.repeatedKeys.length > 0 && written("p", "notice", words.repeatedKeys(input.repeatedKeys)),
      h("footer", {}, this.#controls, this.#error, this.#verdict));
  }

  /** Whether the card still offers its call for a decision. */
  get open() {
    return !this.#decided && !this.#gone;
  }

  /** Takes a decision step from the card's run, which may be about another call. */
  noteDecision(step) {
    const { call_id, input_hash } = step.decision;
    if (call_id !== this.#call.id || input_hash !== this.#call.input_hash) return;
    this.#decided = step;
    this.#draw();
  }

  /** Notes that the server lists the call as waiting. */
  noteWaiting() {
    this.#gone = "";
    this.#draw();
  }

  /** Takes the run as it now stands, or null if it was deleted. */
  noteRun(run) {
    if (!run) this.#gone = words.runDeleted;
    else if (run.status === "canceled") this.#gone = words.runCanceled;
    else if (run.pending.some((call) => keyOf(call) === keyOf(this.#call))) this.#gone = "";
    else this.#gone = words.noLongerWaits;
    for (const step of run ? decisionsIn(run) : []) this.noteDecision(step);
    this.#draw();
  }

  #clicked(event, approve) {
    // The second click of a double click was aimed at whatever the first one hit.
    if (event.detail > 1 || !this.open) return;
    attempt(this.#controls, this.#error, async () => {
      this.#own = "sent";
      try {
        await this.#send(approve);
      } finally {
        if (this.#own === "sent") this.#own = "";
        this.#draw();
      }
      this.#verdict.focus({ preventScroll: true });
      this.#session.changed();
    });
  }

  async #send(approve) {
    const { api } = this.#session;
    // The hash binds the decision to the input that is shown here.
    const decision = { call_id: this.#call.id, input_hash: this.#call.input_hash, approve, reason: this.#reason.value };
    try {
      await api.post(`${runPath(this.#runID)}/decisions`, decision);
      this.#own = "stored";
      this.#decided ??= { decision };
    } catch (error) {
      if (error.status !== 404 && error.status !== 409) throw error;
      this.noteRun(await fetchRun(api, this.#runID));
      if (this.open) throw error;
      this.#own = "refused";
    }
  }

  #draw() {
    if (this.#own === "sent") return; // the reply will say whose decision it was
    const parts = this.#describe();
    const text = parts.map((part) => part.textContent ?? part).join("");
    // A screen reader would read the same words out again.
    if (text === this.#verdict.textContent) return;
    const hadFocus = this.#controls.matches(":focus-within");
    put(this.#verdict, parts);
    this.#verdict.classList.toggle("notice", this.#own === "refused");
    if (hadFocus) this.#verdict.focus({ preventScroll: true });
  }

  #describe() {
    const refused = this.#own === "refused" ? words.notApplied : "";
    if (this.open) return [];
    if (!this.#decided) return [refused + this.#gone];
    const { approve, by, reason } = this.#decided.decision;
    if (this.#own === "stored") return [approve ? words.approved : words.denied];
    const decidedBy = approve ? words.approvedBy : words.deniedBy;
    return [refused, ...decidedBy(by || words.someoneElse, time(this.#decided.at)), reason ? words.because(reason) : ""];
  }
}

/** Words why a call was held. Only the think tool's reason is known here; any other is the operator's own. */
function describeHold(reason) {
  const caution = reason.match(/^Claude recorded both doubt \((.*)\) and risk \((.*)\)$/);
  return caution ? words.doubtAndRisk(caution[1], caution[2]) : sentence(reason);
}

/** Returns a run, or null if it was deleted. */
export async function fetchRun(api, runID, signal) {
  try {
    return await api.get(runPath(runID), signal);
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

const decisionsIn = (run) => [...run.steps.filter((step) => step.decision), ...(run.sub_runs ?? []).flatMap(decisionsIn)];
