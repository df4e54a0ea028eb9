// The inbox of calls that wait for a decision, the longest wait first.

import { pause } from "./api.js";
import { DecisionCard, fetchRun, keyOf } from "./decision.js";
import { attempt, emptyState, errorLine, h, heading } from "./dom.js";
import { agentName, time } from "./format.js";
import { currentPlace } from "./place.js";
import { holdCardsStill } from "./still.js";
import { words } from "./words/approvals.js";
import { common } from "./words/common.js";

const refreshEvery = 3000;

export async function approvalsView(session, signal) {
  const { kept } = currentPlace();
  kept.pages ??= 1;
  const cards = new Map();
  const list = h("div", { class: "stack" });
  const empty = emptyState(words.none, words.noneAdvice);
  const summary = h("p", { class: "quiet inbox-total" });
  const more = h("button", { class: "more", onclick: () => attempt(more, error, showMore) }, common.showMore);
  const error = errorLine();

  // Cards are only ever added at the end, so that none moves under the pointer.
  async function refresh() {
    const pages = await session.api.pages("approvals", {}, kept.pages, signal);
    const listed = new Set();
    for (const { run_id, agent, message, since, pending } of pages.flatMap((page) => page.approvals)) {
      for (const call of pending) {
        const key = keyOf(call);
        listed.add(key);
        if (!cards.has(key)) {
          const origin = h("p", { class: "quiet" }, `${agentName(agent)} · `, time(since), " · ", h("a", { href: `#/runs/${run_id}` }, words.openRun));
          cards.set(key, { runID: run_id, card: new DecisionCard(session, run_id, call, message, origin) });
          list.append(cards.get(key).card.element);
        }
        cards.get(key).card.noteWaiting();
      }
    }
    empty.hidden = cards.size > 0;
    summary.hidden = cards.size === 0;
    summary.textContent = words.waiting(pages[0].total);
    more.hidden = !pages.at(-1).next;
    await explain([...cards].filter(([key, { card }]) => card.open && !listed.has(key)).map(([, entry]) => entry));
    error.textContent = "";
  }

  async function showMore() {
    const shown = list.childElementCount;
    kept.pages++;
    await refresh();
    (list.children[shown] ?? list.lastChild).querySelector("a").focus();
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
  const view = h("div", { class: "view" }, heading(words.title), summary, error, empty, list, more);
  holdCardsStill(view, signal);
  return view;
}
