// The card on which a call that waits is approved or denied.
//
// A card is built once and keeps its height, whatever becomes of its call.
// Otherwise the button of the next card could slide under the pointer.

import { runPath } from "./api.js";
import { attempt, errorLine, h, put, written } from "./dom.js";
import { sentence, time } from "./format.js";
import { layOutJSON } from "./json.js";

const unknownOutcome = "This call began, and the run was interrupted before it reported back. " +
  "Approving runs it again. Denying tells Claude that the outcome is unknown.";

/** The same for as long as a call waits for one decision. If it begins and waits again, its hash is new. */
export const keyOf = (call) => [call.run_id, call.id, call.input_hash].join();

export class DecisionCard {
  #session;
  #runID;
  #call;
  #reason = h("input", { "aria-label": "Reason", placeholder: "Reason (optional)", maxlength: 4000 });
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
        h("button", { class: "deny", onclick: (event) => this.#clicked(event, false) }, "Deny"),
        h("button", { class: "approve primary", onclick: (event) => this.#clicked(event, true) }, "Approve"))
      : h("p", { class: "notice" }, "This token may not approve or deny calls. Ask someone whose token has the right “approve”.");

    const input = layOutJSON(call.input_text);
    this.element = h("article", { class: "card decision" },
      h("h2", {}, "Allow ", h("code", {}, call.name), " with this input?"),
      origin,
      written("blockquote", "message", message),
      call.why === "outcome_unknown" && h("p", { class: "notice" }, unknownOutcome),
      call.reason ? written("p", "notice", sentence(call.reason)) : null,
      written("pre", null, input.text),
      input.repeatedKeys.length > 0 &&
        written("p", "notice", `The input repeats ${input.repeatedKeys.join(", ")}. The tool gets every value, and may act on any of them.`),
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
    if (!run) this.#gone = "The run was deleted.";
    else if (run.status === "canceled") this.#gone = "The run was cancelled.";
    else if (run.pending.some((call) => keyOf(call) === keyOf(this.#call))) this.#gone = "";
    else this.#gone = "The call no longer waits.";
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
    const words = this.#words();
    const text = words.map((word) => word.textContent ?? word).join("");
    // A screen reader would read the same words out again.
    if (text === this.#verdict.textContent) return;
    const hadFocus = this.#controls.matches(":focus-within");
    put(this.#verdict, words);
    this.#verdict.classList.toggle("notice", this.#own === "refused");
    if (hadFocus) this.#verdict.focus({ preventScroll: true });
  }

  #words() {
    const refused = this.#own === "refused" ? "Your decision was not applied. " : "";
    if (this.open) return [];
    if (!this.#decided) return [refused + this.#gone];
    const { approve, by, reason } = this.#decided.decision;
    const verdict = approve ? "Approved" : "Denied";
    if (this.#own === "stored") return [`${verdict}.`];
    return [`${refused}${verdict} by ${by || "someone else"}, `, time(this.#decided.at), reason ? `: ${reason}` : "."];
  }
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
