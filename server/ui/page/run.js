// The view of one run, live.

import { pause, researches, runPath } from "./api.js";
import { composer } from "./composer.js";
import { DecisionCard, keyOf } from "./decision.js";
import { attempt, errorLine, field, h, heading, oncePerFrame, put, written } from "./dom.js";
import { dollars, exactJSON, sentence, spent, statusBadge, time } from "./format.js";
import { reportOf } from "./report.js";
import { holdCardsStill } from "./still.js";
import { follow } from "./stream.js";
import { Transcript } from "./transcript.js";

const longTitle = 140;
const queuedPoll = 2000;

export async function runView(session, signal, id = "") {
  if (!/^\w+$/.test(id)) throw new Error("There is no such run.");
  return new RunView(session, signal, await session.api.get(runPath(id), signal)).element;
}

class RunView {
  #session;
  #signal;
  #run;
  #path;
  #agent;
  #transcript;
  /** Whether the stop that the events last told of has been shown. */
  #settled = false;
  /** The follow-up that was last sent from here. */
  #asked = null;
  /** The decision cards, by the keys of their calls. */
  #cards = new Map();

  #status = h("span", { role: "status" });
  #cost = h("span", { id: "cost" });
  #meter = h("meter", { "aria-labelledby": "cost" });
  #error = errorLine();
  #offline = h("p", { class: "notice", role: "status", hidden: true }, "The connection was lost. Reconnecting… The run goes on meanwhile.");
  #cancel = h("button", { id: "cancel", onclick: () => attempt(this.#cancel, this.#error, () => this.#stop()) }, "Cancel");
  #delete = h("button", { id: "delete", onclick: () => attempt(this.#delete, this.#error, () => this.#erase()) }, "Delete");
  #newCap = h("input", { type: "number", min: 0, step: "any", inputmode: "decimal" });
  #newCapField = field("Raise the cap to", this.#newCap);
  #followUp = composer({ id: "follow-up", label: "Follow-up", placeholder: "Ask a follow-up", action: "Send", tools: this.#newCapField, send: (task) => this.#send(task) });

  constructor(session, signal, run) {
    this.#session = session;
    this.#signal = signal;
    this.#run = run;
    this.#path = runPath(run.id);
    this.#agent = session.offer.agents.find(({ name }) => name === run.agent);
    this.#transcript = new Transcript(run.id);

    const question = run.steps.find(({ kind }) => kind === "message")?.text ?? run.task;
    const title = heading(question);
    title.classList.toggle("long", question.length > longTitle);
    this.element = h("div", { class: "view run" }, title,
      h("div", { class: "bar" },
        this.#status,
        h("span", { class: "quiet about" }, `${run.agent} · ${run.model} · `, time(run.created)),
        h("span", { class: "cost" }, this.#cost, this.#meter),
        this.#cancel, this.#delete),
      this.#offline, this.#error, this.#transcript.element, this.#followUp);
    this.#draw(run.status, run.cost_usd, run.unconfirmed_usd ?? 0);
    holdCardsStill(this.element, signal);
    this.#listen();
    this.#watchQueue();
  }

  async #listen() {
    try {
      await follow(this.#session.api, this.#run.id, this.#signal, {
        event: (name, data) => this.#event(name, data),
        connected: (up) => {
          this.#offline.hidden = up;
          if (up) this.#transcript.dropDrafts();
        },
      });
    } catch (error) {
      this.#offline.hidden = true;
      this.#error.textContent = error.message;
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
      if (!this.#settled && data.status === this.#transcript.status) this.#settle(data);
    } else {
      if (this.#settled && ["message", "decision", "end"].includes(name)) this.#unsettle();
      const before = this.#transcript.current;
      this.#transcript.apply(name, data);
      if (before && before !== this.#transcript.current && before.shownAt !== before.endedAt) before.whenNear(() => this.#showAnswer(before));
      if (name === "decision") for (const card of this.#cards.values()) card.noteDecision(data);
      if (name === "message" && data.text === this.#asked) this.#transcript.current.focus();
    }
    this.#paint();
  }

  #paint = oncePerFrame(() => this.#draw(this.#transcript.status, this.#transcript.cost, this.#transcript.unconfirmed));

  #draw(status, cost, unconfirmed) {
    if (this.element.dataset.status !== status) put(this.#status, statusBadge(status));
    this.element.dataset.status = status;
    const cap = this.#run.limits.max_cost_usd;
    this.#cost.textContent = `${this.#settled && this.#run.estimated ? "about " : ""}${spent(cost, unconfirmed)}${cap ? ` of ${dollars(cap)}` : ""}`;
    Object.assign(this.#meter, { hidden: !cap, max: cap ?? 1, high: 0.8 * (cap ?? 1), value: cost + unconfirmed });

    const may = this.#session.may("run");
    const over = !["queued", "running", "interrupted", "waiting"].includes(status);
    this.#cancel.hidden = !may || over;
    this.#delete.hidden = !may || !over;
    this.#followUp.hidden = !may || !over || !this.#agent;
    this.#newCapField.hidden = this.#run.reason !== "max_cost" || this.#run.out_of_budget || !(cap < this.#agent?.max_cost_usd);
  }

  #settle(run) {
    const exchange = this.#transcript.current;
    this.#settled = true;
    this.#run = run;
    this.#transcript.cost = run.cost_usd;
    this.#transcript.unconfirmed = run.unconfirmed_usd ?? 0;
    this.#session.changed();
    this.#showCards(exchange, run);
    put(exchange.outcome, stopNotice(run));
    this.#showAnswer(exchange, run);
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

  #unsettle() {
    const { outcome } = this.#transcript.current;
    this.#settled = false;
    if (outcome.matches(":focus-within")) this.element.querySelector("h1").focus({ preventScroll: true });
  }

  /** Replaces the plain text of an answer. An earlier exchange's run is fetched as it stood then. */
  async #showAnswer(exchange, run = null) {
    const { api } = this.#session;
    const at = (exchange.shownAt = exchange.endedAt);
    try {
      const { id, agent, status, text, output, citations, checks } = run ?? (await api.get(`${this.#path}?at=${at}`, this.#signal));
      if (output !== null) exchange.showAnswer(written("pre", null, exactJSON(output)));
      else if (text && (status === "done" || status === "limit")) {
        exchange.showAnswer(await reportOf(api, id, at, researches(agent) || citations.length + checks.length > 0, this.#signal));
      }
    } catch (error) {
      const line = errorLine();
      const retry = () => {
        line.remove();
        this.#showAnswer(exchange, run);
      };
      exchange.outcome.append(put(line, `The answer is shown without its sources. ${error.message} `, h("button", { onclick: retry }, "Try again")));
    }
  }

  async #send(task) {
    this.#asked = task;
    const cap = (!this.#newCapField.hidden && this.#newCap.valueAsNumber) || undefined;
    const { limits } = await this.#session.api.post(`${this.#path}/messages`, { task, max_cost_usd: cap });
    this.#run.limits = limits;
    this.#paint();
    this.#session.changed();
  }

  async #stop() {
    await this.#session.api.post(`${this.#path}/cancel`);
  }

  async #erase() {
    if (!confirm("Delete this run and its files? This cannot be undone.")) return;
    await this.#session.api.fetch(this.#path, { method: "DELETE" });
    this.#session.changed();
    location.hash = "#/history";
  }
}

function stopNotice({ status, reason, detail, out_of_budget }) {
  if (detail) return h("p", { class: "notice" }, sentence(detail));
  const cap = out_of_budget ? "a spending cap that it shares with other runs" : "its spending cap";
  const limit = reason === "max_cost" ? cap : `a limit (${reason})`;
  const text = {
    canceled: "The run was cancelled. A follow-up takes it up again.",
    failed: `The run failed: ${reason}`,
    refused: `Claude declined to answer${reason ? ` (${reason})` : ""}.`,
    limit: `The run stopped at ${limit}.`,
  }[status];
  return text && h("p", { class: status === "failed" ? "error" : "notice" }, text);
}
