// The conversations that an agent has passed to a person, with its note for that person.

import { runPath } from "./api.js";
import { attempt, emptyState, errorLine, h, heading, put, written } from "./dom.js";
import { agentName, exactJSON, time } from "./format.js";
import { PagedList } from "./paged.js";
import { currentQuery } from "./place.js";
import { words } from "./words/handovers.js";

export async function handOversView(session, signal) {
  const closed = currentQuery().get("state") === "closed";
  const tab = (href, name, current) => h("a", { href, "aria-current": current && "page" }, name);
  const empty = closed ? emptyState(words.noneClosed, words.noneClosedAdvice) : emptyState(words.noneOpen, words.noneOpenAdvice);
  const list = new PagedList({
    api: session.api,
    path: "hand-overs",
    field: "hand_overs",
    row: (handOver) => row(session, handOver),
    onChange: (count) => (empty.hidden = count > 0),
  });
  await list.restore({ state: closed ? "closed" : "open" }, signal);
  return h("div", { class: "view hand-overs" }, heading(words.title),
    h("nav", { class: "tabs", "aria-label": words.title }, tab("#/hand-overs", words.open, !closed), tab("#/hand-overs?state=closed", words.closed, closed)),
    empty, list.element);
}

/** A row stays in its list until the view is left, so that a slip can be undone. */
function row(session, { run_id, agent, task, message, customer, since, input, closed }) {
  const state = h("span", { class: "quiet", role: "status" });
  const error = errorLine();
  const button = h("button", { hidden: !session.may("approve"), onclick: () => attempt(button, error, toggle) });
  const item = h("li", { class: "card handed" },
    h("a", { href: `#/runs/${run_id}` }, written("span", "task", message || task)),
    h("p", { class: "quiet" }, customer && [written("span", null, words.customer(customer)), " · "], `${agentName(agent)} · `, time(since)),
    note(input),
    h("footer", {}, state, button),
    error);

  function draw() {
    item.classList.toggle("closed", Boolean(closed));
    put(state, closed && words.closedBy(closed.by, time(closed.at)));
    button.textContent = closed ? words.reopen : words.close;
  }

  async function toggle() {
    const changed = await session.api.put(`${runPath(run_id)}/hand-over`, { closed: !closed });
    closed = changed.closed;
    draw();
    session.changed();
  }

  draw();
  return item;
}

/** Shows the input of the call that handed over. That of an operator's own tool can have any shape. */
function note(input) {
  if (typeof input?.reason !== "string") return input && written("pre", null, exactJSON(input));
  const entry = (name, text) => typeof text === "string" && h("div", {}, h("dt", {}, name), written("dd", null, text));
  return h("dl", {}, entry(words.reason, input.reason), entry(words.summary, input.summary));
}

/** Returns the card that a run shows where it was handed over. */
export const handOverCard = (input) => h("article", { class: "card handed" }, h("h2", {}, words.cardTitle), note(input));
