// The list of runs, with search.

import { pause } from "./api.js";
import { attempt, emptyState, errorLine, h, heading, put, written } from "./dom.js";
import { count, spent, statusBadge, statusNames, time } from "./format.js";

const typingPause = 200;

export async function historyView({ api }, signal) {
  const words = h("input", { id: "search", type: "search", "aria-label": "Search questions", placeholder: "Search questions" });
  const status = h("select", { "aria-label": "Status", onchange: search },
    h("option", { value: "" }, "Any status"), Object.entries(statusNames).map(([value, name]) => h("option", { value }, name)));
  const list = h("ol", { class: "runs" });
  const summary = h("div", { role: "status" });
  const error = errorLine();
  const more = h("button", { class: "more", onclick: () => attempt(more, error, showMore) }, "Show more");

  /** Aborted by the next search, so that a slow answer cannot replace a later one. */
  let latest = new AbortController();
  let offset = 0;
  const shown = new Set();

  async function load(from) {
    const query = new URLSearchParams({ offset: from });
    if (words.value.trim()) query.set("q", words.value.trim());
    if (status.value) query.set("status", status.value);
    const page = await api.get(`runs?${query}`, AbortSignal.any([signal, latest.signal]));
    if (from === 0) {
      shown.clear();
      list.replaceChildren();
    }
    // A run that has begun meanwhile pushes others onto the next page.
    const rows = page.runs.filter(({ id }) => !shown.has(id) && shown.add(id)).map(row);
    list.append(...rows);
    offset = from + page.runs.length;
    more.hidden = !page.more;
    if (shown.size > 0) put(summary, h("p", { class: "quiet" }, count(shown.size, "run"), page.more && " so far"));
    else if (query.size > 1) put(summary, emptyState("No run matches", "Search looks for every word in the first question of a run."));
    else put(summary, emptyState("No runs yet", h("a", { href: "#/" }, "Ask a question"), " and it will be kept here."));
    return rows;
  }

  async function showMore() {
    (await load(offset))[0]?.firstChild.focus();
  }

  async function search(event) {
    if (event.isComposing) return;
    latest.abort();
    const mine = (latest = new AbortController());
    await pause(typingPause, mine.signal);
    if (mine.signal.aborted) return;
    error.textContent = "";
    await load(0).catch((failure) => mine.signal.aborted || (error.textContent = failure.message));
  }

  words.addEventListener("input", search);
  words.addEventListener("compositionend", search);
  await load(0);
  return h("div", { class: "view" }, heading("History"), h("div", { class: "filters", role: "search" }, words, status), error, summary, list, more);
}

function row(run) {
  return h("li", {}, h("a", { href: `#/runs/${run.id}` },
    written("span", "task", run.task), statusBadge(run.status),
    h("span", { class: "quiet" }, `${run.agent} · `, time(run.created)), h("span", { class: "quiet amount" }, spent(run.cost_usd, run.unconfirmed_usd))));
}
