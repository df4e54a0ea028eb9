// The list of runs, with search. The search is part of the address, so Back and a reload keep it.

import { pause } from "./api.js";
import { emptyState, errorLine, h, heading, put, showError, written } from "./dom.js";
import { agentName, handOverBadge, spent, statusBadge, time } from "./format.js";
import { PagedList } from "./paged.js";
import { currentQuery, replaceQuery } from "./place.js";
import { statuses } from "./words/common.js";
import { words } from "./words/history.js";

const typingPause = 200;

export async function historyView({ api }, signal) {
  const text = h("input", { id: "search", type: "search", "aria-label": words.search, placeholder: words.search });
  const status = h("select", { "aria-label": words.status, onchange: onInput },
    h("option", { value: "" }, words.anyStatus), Object.entries(statuses).map(([value, name]) => h("option", { value }, name)));
  const summary = h("div", { role: "status" });
  const error = errorLine();
  const list = new PagedList({ api, path: "runs", field: "runs", row, onChange: summarise });

  /** Aborted by the next search, so that a slow answer cannot replace a later one. */
  let latest = new AbortController();
  const untilNextSearch = () => AbortSignal.any([signal, latest.signal]);

  function filter() {
    const values = {};
    if (text.value.trim()) values.q = text.value.trim();
    if (status.value) values.status = status.value;
    return values;
  }

  function summarise(count, more) {
    if (count > 0) put(summary, h("p", { class: "quiet" }, more ? words.runsSoFar(count) : words.runs(count)));
    else if (Object.keys(filter()).length > 0) put(summary, emptyState(words.noMatch, words.noMatchAdvice));
    else put(summary, emptyState(words.noRuns, words.noRunsAdvice((name) => h("a", { href: "#/" }, name))));
  }

  function onInput(event) {
    if (!event.isComposing) search();
  }

  async function search() {
    latest.abort();
    latest = new AbortController();
    const current = untilNextSearch();
    await pause(typingPause, current);
    if (current.aborted) return;
    replaceQuery(filter());
    error.textContent = "";
    await list.search(filter(), current).catch((failure) => showError(error, failure, search));
  }

  const query = currentQuery();
  text.value = query.get("q") ?? "";
  status.value = query.get("status") in statuses ? query.get("status") : "";
  text.addEventListener("input", onInput);
  text.addEventListener("compositionend", search);
  await list.restore(filter(), untilNextSearch());
  return h("div", { class: "view" }, heading(words.title), h("div", { class: "filters", role: "search" }, text, status), error, summary, list.element);
}

function row(run) {
  return h("li", {}, h("a", { href: `#/runs/${run.id}` },
    h("div", {}, written("span", "task", run.task), run.handed_over && handOverBadge(), statusBadge(run.status)),
    h("div", { class: "quiet" },
      h("span", {}, `${agentName(run.agent)} · `, time(run.created)),
      h("span", { class: "amount" }, spent(run.cost_usd, run.unconfirmed_usd)))));
}
