// The view of one run, live.

import { APIError, pause, researches, runPath } from "./api.js";
import { DecisionCard, keyOf } from "./decision.js";
import { attempt, errorLine, h, oncePerFrame, put, showError, whenNear, written } from "./dom.js";
import { FollowUp } from "./followup.js";
import { agentName, dollars, exactJSON, handOverBadge, spent, statusBadge, time } from "./format.js";
import { questionHeading } from "./question.js";
import { reportOf } from "./report.js";
import { nearCap } from "./spend.js";
import { holdCardsStill } from "./still.js";
import { follow } from "./stream.js";
import { Transcript } from "./transcript.js";
import { common } from "./words/common.js";
import { words } from "./words/run.js";

const queuedPoll = 2000;
const maxFilesNamed = 4;

export async function runView(session, signal, id = "") {
  if (!/^\w+$/.test(id)) throw new APIError(404, { code: "no_run" });
  return new RunView(session, signal, await session.api.get(runPath(id), signal)).element;
}

class RunView {
  #session;
  #signal;
  #run;
  #path;
  #transcript;
  /** It is null if the token may not run, or the agent is no longer offered. */
  #followUp = null;
  /** The stop that has been shown, as stopKey gives it, or null while the run goes on. */
  #shownStop = null;
  /** The decision cards, by the keys of their calls. */
  #cards = new Map();

  #status = h("span", { role: "status" });
  #handedOver = handOverBadge();
  #reads = h("p", { class: "quiet reads" });
  #cost = h("span", { id: "cost" });
  #meter = h("meter", { "aria-labelledby": "cost" });
  #error = errorLine();
  #offline = h("p", { class: "notice", role: "status", hidden: true }, words.offline);
  #cancel = h("button", { id: "cancel", onclick: () => attempt(this.#cancel, this.#error, () => this.#stop()) }, words.cancel);
  #delete = h("button", { id: "delete", onclick: () => attempt(this.#delete, this.#error, () => this.#erase()) }, words.delete);
  /** The ways on from the latest stop. */
  #onward = null;

  constructor(session, signal, run) {
    this.#session = session;
    this.#signal = signal;
    this.#path = runPath(run.id);
    this.#transcript = new Transcript(run.id);
    const agent = session.offer.agents.find(({ name }) => name === run.agent);
    if (agent && session.may("run")) this.#followUp = new FollowUp(session, signal, run, agent, (accepted) => this.#accepted(accepted));

    const question = run.steps.find(({ kind }) => kind === "message")?.text ?? run.task;
    this.element = h("div", { class: "view run" },
      run.continues && h("p", { class: "quiet continues" }, words.continues((name) => h("a", { href: `#/runs/${run.continues}` }, name))),
      questionHeading("h1", question),
      this.#reads,
      h("div", { class: "bar" },
        this.#status, this.#handedOver,
        h("span", { class: "quiet about" }, `${agentName(run.agent)} · ${run.model} · `, time(run.created)),
        h("span", { class: "cost" }, this.#cost, this.#meter),
        this.#cancel, this.#delete),
      this.#offline, this.#error, this.#transcript.element, this.#followUp?.element);
    this.#noteRun(run);
    this.#draw(run.status, run.cost_usd, run.unconfirmed_usd ?? 0);
    holdCardsStill(this.element, signal);
    this.#listen();
    this.#watchQueue();
  }

  async #listen() {
    try {
      await follow(this.#session.api, this.#run.id, this.#signal, {
        event: (name, data) => this.#keepingFocus(() => this.#event(name, data)),
        connected: (up) => {
          this.#offline.hidden = up;
          if (up) this.#transcript.dropDrafts();
        },
      });
    } catch (error) {
      this.#offline.hidden = true;
      showError(this.#error, error);
    }
  }

  /** No event tells that a worker has taken the run up, until Claude begins to reply. */
  async #watchQueue() {
    const queued = () => this.#transcript.status === "queued";
    while (!this.#signal.aborted) {
      await pause(queuedPoll, this.#signal);
      const run = queued() && !document.hidden && (await this.#session.api.get(this.#path, this.#signal).catch(() => null));
      if (run?.status !== "running" || !queued()) continue;
      this.#transcript.status = run.status;
      this.#paint();
    }
  }

  #event(name, data) {
    if (name === "run") {
      // It comes again with each connection, and can be older than the events before it.
      if (data.status === this.#transcript.status && stopKey(data) !== this.#shownStop) this.#settle(data);
    } else {
      if (["message", "decision", "end"].includes(name)) this.#unsettle();
      const before = this.#transcript.current;
      this.#transcript.apply(name, data);
      if (before && before !== this.#transcript.current && before.shownAt !== before.endedAt) whenNear(before.element, () => this.#showAnswer(before));
      if (name === "decision") for (const card of this.#cards.values()) card.noteDecision(data);
      if (name === "message" && this.#followUp?.noteMessage(data.text)) this.#transcript.current.focus();
    }
    this.#paint();
  }

  /** Makes a change. If that takes away the control that has the focus, the latest exchange gets it. */
  #keepingFocus(change) {
    const focused = document.activeElement;
    const wasHere = this.element.contains(focused);
    change();
    if (wasHere && (!focused.isConnected || focused.closest("[hidden]"))) this.#transcript.current?.takeFocus();
  }

  #paint = oncePerFrame(() => {
    const { status, cost, unconfirmed } = this.#transcript;
    this.#keepingFocus(() => this.#draw(status, cost, unconfirmed));
  });

  #draw(status, cost, unconfirmed) {
    if (this.element.dataset.status !== status) put(this.#status, statusBadge(status));
    this.element.dataset.status = status;
    const cap = this.#run.limits.max_cost_usd;
    const amount = this.#shownStop && this.#run.estimated ? words.about(spent(cost, unconfirmed)) : spent(cost, unconfirmed);
    this.#cost.textContent = cap ? words.ofCap(amount, dollars(cap)) : amount;
    Object.assign(this.#meter, { hidden: !cap, max: cap ?? 1, high: nearCap * (cap ?? 1), optimum: 0, value: cost + unconfirmed });

    const may = this.#session.may("run");
    const over = !["queued", "running", "interrupted", "waiting"].includes(status);
    this.#cancel.hidden = !may || over;
    this.#delete.hidden = !may || !over;
    if (this.#followUp) this.#followUp.element.hidden = !over;
  }

  /** Shows what the events do not tell of a run. */
  #noteRun(run) {
    this.#run = run;
    this.#handedOver.hidden = !run.handed_over;
    put(this.#reads, whatItReads(run));
  }

  #accepted({ limits, documents, collections }) {
    this.#noteRun({ ...this.#run, limits, documents, collections });
    this.#paint();
    this.#session.changed();
  }

  #settle(run) {
    const exchange = this.#transcript.current;
    this.#unsettle();
    this.#shownStop = stopKey(run);
    this.#noteRun(run);
    this.#transcript.cost = run.cost_usd;
    this.#transcript.unconfirmed = run.unconfirmed_usd ?? 0;
    this.#session.changed();
    this.#showCards(exchange, run);
    this.#followUp?.noteRun(run);
    this.#onward = this.#followUp?.offer();
    if (this.#onward) exchange.outcome.append(this.#onward);
    this.#showAnswer(exchange, run);
  }

  #unsettle() {
    this.#shownStop = null;
    this.#onward?.remove();
  }

  /** Adds a card for each call that has none yet, below the others. */
  #showCards(exchange, run) {
    for (const card of this.#cards.values()) card.noteRun(run);
    if (run.status !== "waiting") return;
    for (const call of run.pending.filter((call) => !this.#cards.has(keyOf(call)))) {
      const card = new DecisionCard(this.#session, run.id, call, run.task);
      this.#cards.set(keyOf(call), card);
      exchange.cards.append(card.element);
    }
  }

  /** Replaces the plain text of an answer. An earlier exchange's run is fetched as it stood then. */
  async #showAnswer(exchange, run = null) {
    const { api } = this.#session;
    const at = exchange.endedAt;
    exchange.shownAt = at;
    this.#keepingFocus(() => put(exchange.error));
    try {
      const { id, agent, status, text, output, citations, checks } = run ?? (await api.get(`${this.#path}?at=${at}`, this.#signal));
      if (output !== null) exchange.showAnswer(written("pre", null, exactJSON(output)));
      else if (text && (status === "done" || status === "limit")) {
        exchange.showAnswer(await reportOf(api, id, at, researches(agent) || citations.length + checks.length > 0, this.#signal));
      }
    } catch (error) {
      if (this.#signal.aborted) return;
      const retry = () => this.#showAnswer(exchange, run);
      showError(exchange.error, error, retry);
      exchange.error.prepend(words.withoutSources);
      exchange.error.append(" ", h("button", { onclick: retry }, common.tryAgain));
    }
  }

  async #stop() {
    await this.#session.api.post(`${this.#path}/cancel`);
  }

  async #erase() {
    if (!confirm(words.confirmDelete)) return;
    try {
      await this.#session.api.fetch(this.#path, { method: "DELETE" });
    } catch (error) {
      if (error.code !== "no_run") throw error; // an earlier try, or someone else, has deleted it
    }
    this.#session.changed();
    location.replace("#/history");
  }
}

/** Tells one stop of a run from another, even two in a row at which the same call waits. */
const stopKey = (run) => [run.status, run.steps.length, ...run.pending.map(keyOf)].join();

function whatItReads({ collections, documents }) {
  const files = (documents ?? []).map(({ name }) => name);
  const names = [...(collections ?? []).map(words.collection), ...files.slice(0, maxFilesNamed)];
  if (files.length > maxFilesNamed) names.push(words.moreFiles(files.length - maxFilesNamed));
  return names.length > 0 && [h("span", {}, words.reads), ...names.map((name) => written("span", "chip clip", name))];
}
