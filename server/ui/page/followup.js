// The box under a run, for its next message, and all else that sets a stopped run going again.

import { runPath } from "./api.js";
import { Composer, Draft } from "./composer.js";
import { h, icon, put } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { offerButton, offerCap } from "./onward.js";
import { collectionPicker, listCollections } from "./picker.js";
import { common } from "./words/common.js";
import { words } from "./words/run.js";

export class FollowUp {
  #session;
  #signal;
  #agent;
  #run;
  #draft;
  #composer;
  #onAccepted;
  /** The message that was last sent from here, until the run's events show it. */
  #awaited = null;
  #collections = [];
  #picker = h("div", { hidden: true });
  #pick = h("button", { type: "button", class: "pick", hidden: true, "aria-expanded": "false", onclick: () => this.#showPicker(this.#picker.hidden) },
    icon("M3 7a2 2 0 0 1 2-2h4l2 2h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z"), words.addCollections);
  /** Holds the ways on for a message that this run cannot take. */
  #refusal = h("div", { class: "refusal", tabindex: -1 });

  /** It calls onAccepted with the run as the server returns it, each time that the run is set going. */
  constructor(session, signal, run, agent, onAccepted) {
    this.#session = session;
    this.#signal = signal;
    this.#run = run;
    this.#agent = agent;
    this.#onAccepted = onAccepted;
    this.#draft = draftFor(session, run.id);
    this.#composer = new Composer(session, this.#draft, {
      id: "follow-up", label: words.followUp, placeholder: words.followUpPlaceholder, action: words.send, tools: this.#pick, send: () => this.#submit(),
    });
    this.#composer.files.button.hidden = !agent.documents;
    this.element = h("div", { class: "follow-up" }, this.#composer.element, this.#picker, this.#refusal);
    if (!agent.documents) return;
    acceptDrops((files) => this.#composer.files.add(files), signal);
    this.#loadCollections();
  }

  /** Takes the run as it stands when it has stopped. */
  noteRun(run) {
    this.#run = run;
    this.#drawPicker();
  }

  /**
   * Takes a message from the run's events, and reports whether it is the one that was sent
   * from here. That one has arrived, whatever becomes of the response to its request.
   */
  noteMessage(text) {
    if (text !== this.#awaited?.task) return false;
    if (!this.#awaited.cleared) this.#clear(this.#awaited);
    this.#awaited = null;
    return true;
  }

  /** Returns the ways on for the work that the run left unfinished, or null if there are none. */
  offer() {
    const { status, reason_code: code, out_of_budget, limits, task } = this.#run;
    if (status === "failed" || out_of_budget) return offerButton("resume", common.tryAgain, words.resumeExplained, () => this.#resume());
    if (status === "canceled") return offerButton("resume", words.carryOn, words.resumeExplained, () => this.#resume());
    const startAfresh = () => this.#startAfresh({ task });
    if (code === "context_window") return offerButton("afresh", words.startAfresh, words.afreshExplained, startAfresh);
    if (code !== "max_cost") return null;
    const caps = { present: limits.max_cost_usd, highest: this.#agent.max_cost_usd };
    return offerCap(caps, { raise: (cap) => this.#resume(cap), raiseLabel: words.raiseAndCarryOn, startAfresh });
  }

  async #loadCollections() {
    try {
      this.#collections = await listCollections(this.#session, this.#signal);
      this.#drawPicker();
    } catch (error) {
      error.recovery?.then(() => this.#loadCollections()); // a follow-up can be sent without them
    }
  }

  #drawPicker() {
    const others = this.#collections.filter(({ name }) => !this.#run.collections?.includes(name));
    this.#pick.hidden = others.length === 0;
    // Before the list has come, a picker would drop the draft's choice as deleted.
    if (this.#collections.length > 0) put(this.#picker, collectionPicker(others, this.#draft.collections));
    this.#showPicker(!this.#picker.hidden);
  }

  /** A choice that is in force is not left folded away. */
  #showPicker(wanted) {
    const shown = wanted || this.#draft.collections.size > 0;
    this.#picker.hidden = !shown;
    this.#pick.ariaExpanded = String(shown);
  }

  async #submit() {
    put(this.#refusal);
    try {
      await this.#send();
    } catch (error) {
      const offer = this.#offerAfter(error);
      if (!offer) throw error;
      put(this.#refusal, h("p", { class: "notice" }, error.message), offer);
      this.#refusal.focus();
    }
  }

  /** Returns the ways on for a message that was refused, or null if there are none. */
  #offerAfter({ code, problem }) {
    const startAfresh = async () => {
      await this.#startAfresh(await this.#composer.message());
      this.#composer.clear();
    };
    if (code === "needs_new_run") return offerButton("afresh-with-files", words.startAfresh, words.afreshExplained, startAfresh);
    if (code !== "cap_used" || !problem.cap_usd) return null;
    const caps = { present: problem.cap_usd, needed: problem.needed_usd, highest: problem.highest_cap_usd };
    return offerCap(caps, { raise: (cap) => this.#send(cap), raiseLabel: words.raiseAndSend, startAfresh });
  }

  async #send(cap) {
    const message = await this.#composer.message();
    const sent = { task: message.task, cleared: false };
    this.#awaited = sent;
    try {
      this.#onAccepted(await this.#post(`${runPath(this.#run.id)}/messages`, { ...message, max_cost_usd: cap }));
    } catch (error) {
      if (!sent.cleared) throw error;
    }
    if (!sent.cleared) this.#clear(sent);
  }

  #clear(sent) {
    sent.cleared = true;
    this.#composer.clear();
    this.#showPicker(false);
    put(this.#refusal);
  }

  async #resume(cap) {
    this.#onAccepted(await this.#session.api.post(`${runPath(this.#run.id)}/resume`, { max_cost_usd: cap }));
  }

  async #startAfresh(message) {
    const run = await this.#post("runs", { ...message, agent: this.#agent.name, continues: this.#run.id });
    this.#session.changed();
    if (!this.#signal.aborted) location.hash = `#/runs/${run.id}`;
  }

  #post(path, body) {
    return this.#draft.poster.post(this.#session.api, path, body);
  }
}

function draftFor({ kept }, runID) {
  kept.followUps ??= new Map();
  if (!kept.followUps.has(runID)) kept.followUps.set(runID, new Draft());
  return kept.followUps.get(runID);
}
