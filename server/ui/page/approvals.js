// The inbox of calls that wait for a decision.

import { pause } from "./api.js";
import { DecisionCard, fetchRun, keyOf } from "./decision.js";
import { emptyState, errorLine, h, heading } from "./dom.js";
import { time } from "./format.js";
import { holdCardsStill } from "./still.js";

const refreshEvery = 3000;

export async function approvalsView(session, signal) {
  const cards = new Map();
  const list = h("div", { class: "stack" });
  const empty = emptyState("Nothing is waiting", "When an agent wants to use a tool that needs approval, the call appears here.");
  const more = h("p", { class: "quiet" }, "More runs are waiting. They appear as these are decided.");
  const error = errorLine();

  // Cards are only ever added at the end, so that none moves under the pointer.
  async function refresh() {
    const inbox = await session.api.get("approvals", signal);
    const listed = new Set();
    for (const { run_id, agent, message, since, pending } of inbox.approvals) {
      for (const call of pending) {
        const key = keyOf(call);
        listed.add(key);
        if (!cards.has(key)) {
          const origin = h("p", { class: "quiet" }, `${agent} · `, time(since), " · ", h("a", { href: `#/runs/${run_id}` }, "Open the run"));
          cards.set(key, { runID: run_id, card: new DecisionCard(session, run_id, call, message, origin) });
          list.append(cards.get(key).card.element);
        }
        cards.get(key).card.noteWaiting();
      }
    }
    empty.hidden = cards.size > 0;
    more.hidden = !inbox.more;
    await explain([...cards].filter(([key, { card }]) => card.open && !listed.has(key)).map(([, entry]) => entry));
    error.textContent = "";
  }

  /** Asks what became of calls that are no longer listed. One may still wait, while its run acts on another. */
  async function explain(unlisted) {
    for (const [runID, entries] of Map.groupBy(unlisted, (entry) => entry.runID)) {
      const run = await fetchRun(session.api, runID, signal);
      for (const { card } of entries) card.noteRun(run);
    }
  }

  async function keepFresh() {
    while (!signal.aborted) {
      await pause(refreshEvery, signal);
      if (!document.hidden) await refresh().catch((failure) => (error.textContent = failure.message));
    }
  }

  await refresh();
  keepFresh();
  const view = h("div", { class: "view" }, heading("Approvals"), error, empty, list, more);
  holdCardsStill(view, signal);
  return view;
}
