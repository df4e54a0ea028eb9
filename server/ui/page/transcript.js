// Turns a run's events into its exchanges, its status and its cost.

import { h, put, written } from "./dom.js";
import { Exchange } from "./exchange.js";
import { CallLine, Lane, textLine } from "./steps.js";
import { describeFailure, stopNotice } from "./stop.js";
import { words } from "./words/activity.js";

export class Transcript {
  element = h("div", { class: "transcript" });
  status = "queued";
  cost = 0;
  unconfirmed = 0;
  /** The exchange of the latest message. */
  current = null;
  #runID;
  #subLanes = new Map();
  /** The calls that have no result yet, by run and id. */
  #calls = new Map();

  constructor(runID) {
    this.#runID = runID;
  }

  /** Takes any event but "run". One of a kind that is not known here is ignored. */
  apply(name, event) {
    const top = event.run_id === this.#runID;
    if (top && name === "message") this.#begin(event.text);
    const lane = top ? this.current?.lane : this.#subLanes.get(event.run_id);
    if (!lane) return;
    this.cost += event.spend?.cost_usd ?? 0;
    this.unconfirmed += event.spend?.unconfirmed_usd ?? 0;
    if (name === "thinking" || name === "text" || name === "gap") return this.#live(lane, name, event.text ?? "", top);
    if (name === "reply" || name === "begun") this.status = "running";

    const key = `${event.run_id} ${event.tool_calls?.[0].id}`;
    const call = this.#calls.get(key);
    switch (name) {
      case "reset":
        this.#dropDraft(lane);
        break;
      case "reply":
        this.#reply(lane, event, top);
        break;
      case "held":
        call?.mark("waiting", words.callWaiting);
        break;
      case "begun":
        if (call) this.#begun(call, event.tool_calls[0].sub_run);
        break;
      case "result":
        call?.finish(event.tool_calls[0]);
        this.#calls.delete(key);
        break;
      case "decision":
        lane.add(decisionLine(event.decision));
        break;
      case "end":
        this.#dropDraft(lane);
        this.#halt(event);
        if (top) this.#end(event);
        break;
      case "failed":
        lane.add(failureLine(event.reason_code));
        break;
      // What Claude is told is in English whatever the page's language, so it is left folded.
      case "note":
        lane.add(textLine("note", words.note, event.text ?? "", ""));
        break;
      case "compaction":
        lane.add(textLine("note", words.compaction, event.text ?? "", ""));
    }
    this.current.paint();
  }

  #live(lane, kind, text, top) {
    // A piece can arrive after the event that ended its run.
    if (this.status !== "queued" && this.status !== "running") return;
    this.status = "running";
    if (!top) lane.addToDraft(kind === "gap" ? "… " : text);
    else if (kind === "text") this.current.addToDraft(text);
    else this.current.addToThought(kind === "gap" ? "… " : text);
    this.current.paint();
  }

  #end(event) {
    this.status = event.status;
    this.current.endedAt = event.seq;
    put(this.current.outcome, stopNotice(event));
  }

  /** Marks the calls that a run has left without a result. */
  #halt({ run_id, status }) {
    if (status === "queued") return;
    for (const [key, call] of this.#calls) {
      if (!key.startsWith(`${run_id} `)) continue;
      if (status === "waiting") {
        if (call.status === "running") call.mark("queued", words.callPaused);
      } else if (call.sideEffectBegun) {
        call.markUnknown();
      } else {
        call.mark("canceled", words.callStopped);
      }
    }
  }

  /** Live text is not stored, so a new connection cannot go on with it. */
  dropDrafts() {
    for (const lane of this.#subLanes.values()) lane.dropDraft();
    if (this.current) this.#dropDraft(this.current.lane);
  }

  #dropDraft(lane) {
    lane.dropDraft();
    if (lane === this.current.lane) this.current.dropDraft();
  }

  #begin(question) {
    this.status = "queued";
    this.current?.fold();
    this.current = new Exchange(this.current ? question : undefined);
    this.element.append(this.current.element);
  }

  #reply(lane, { run_id, thinking = [], text, stop, tool_calls = [] }, top) {
    this.#dropDraft(lane);
    if (top) this.current.tally("turns");
    for (const thought of thinking.filter(Boolean)) {
      lane.add(textLine("thought", words.thinking, thought));
      if (top) this.current.showThought(thought);
    }
    const answers = top && stop !== "tool_use" && stop !== "pause_turn";
    if (text && answers) this.current.showAnswer(written("p", "text", text));
    else if (text) lane.add(textLine("said", words.wrote, text));
    for (const call of tool_calls) {
      const line = new CallLine(call, this.current.alerts);
      if (line.status === "running") this.#calls.set(`${run_id} ${call.id}`, line);
      this.current.tally("toolCalls");
      lane.add(line.element);
    }
  }

  #begun(call, subRun) {
    call.mark("running", words.callRunning);
    call.sideEffectBegun = !subRun;
    if (!subRun || this.#subLanes.has(subRun)) return;
    const lane = new Lane();
    this.#subLanes.set(subRun, lane);
    this.current.tally("subAgents");
    call.element.append(lane.element);
  }
}

function decisionLine({ approve, by, reason }) {
  return textLine("note", approve ? words.approved : words.denied, [by && words.decidedBy(by), reason].filter(Boolean).join("\n"));
}

/** A request that was cut off because someone cancelled the run has not failed. */
function failureLine(code) {
  return code === "canceled" ? textLine("note", words.requestStopped, "") : textLine("note", words.requestFailed, describeFailure(code));
}
