// Navigation, with the counts of approvals and hand-overs, and the latest runs.

import { pause } from "./api.js";
import { h, icon, put, written } from "./dom.js";
import { statusName } from "./format.js";
import { words } from "./words/frame.js";

const refreshEvery = 10_000;
const maxCount = 99;

export class Sidebar {
  #session;
  #waiting = h("span", { class: "count" });
  #handedOver = h("span", { class: "count" });
  #handOvers = link("#/hand-overs", words.handOvers, "M10 11a4 4 0 1 0 0-8 4 4 0 0 0 0 8M3 21a7 7 0 0 1 9-6.7M15 18h6m-3-3 3 3-3 3", this.#handedOver);
  #recent = h("nav", { class: "recent", "aria-label": words.recentRuns });
  #shown = "";

  constructor(session, signOut, languageSwitch) {
    this.#session = session;
    // Most agents never hand over, so without the support agent the link waits for the first that does.
    this.#handOvers.hidden = !session.offer.agents.some(({ name }) => name === "support");
    this.element = h("header", { class: "sidebar" },
      h("p", { class: "brand", translate: "no" }, h("img", { src: "icon.svg", alt: "", width: 26, height: 26 }), "shirabe"),
      h("nav", { class: "places", "aria-label": words.mainNavigation },
        link("#/", words.ask, "M12 5v14M5 12h14"),
        link("#/collections", words.collections, "M3 7a2 2 0 0 1 2-2h4l2 2h8a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z"),
        link("#/history", words.history, "M12 7v5l3 2M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18"),
        link("#/approvals", words.approvals, "m9 12 2 2 4-4M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6z", this.#waiting),
        this.#handOvers,
        link("#/spend", words.spend, "M5 20v-6M12 20V9M19 20V4")),
      this.#recent,
      h("div", { class: "account" },
        h("p", {}, written("strong", "clip", session.me.tenant), written("span", "quiet clip", session.me.name)),
        languageSwitch,
        h("button", { id: "sign-out", onclick: signOut }, words.signOut)));
  }

  markCurrent() {
    const [, view = "", run] = location.hash.split(/[/?]/);
    const current = view === "runs" ? `#/runs/${run}` : `#/${view}`;
    for (const a of this.element.querySelectorAll("a")) a.ariaCurrent = a.hash === current ? "page" : null;
  }

  async keepFresh(signal) {
    while (!signal.aborted) {
      if (!document.hidden) await this.refresh();
      await pause(refreshEvery, signal);
    }
  }

  /** A failure leaves things as they were: the view reports a server that is down. */
  async refresh() {
    const { api, may } = this.#session;
    if (!may("read")) return;
    const paths = ["runs?limit=8", "approvals?limit=1", "hand-overs?limit=1"];
    const lists = await Promise.all(paths.map((path) => api.get(path))).catch(() => null);
    if (!lists) return;
    const [{ runs }, approvals, handOvers] = lists;
    showCount(this.#waiting, approvals.total);
    showCount(this.#handedOver, handOvers.total);
    if (handOvers.total > 0) this.#handOvers.hidden = false;
    this.#showRecent(runs);
  }

  #showRecent(runs) {
    const shown = runs.map((run) => run.id + run.status).join();
    if (shown === this.#shown || this.#recent.querySelector(":focus-visible")) return;
    this.#shown = shown;
    put(this.#recent, runs.length > 0 && h("h2", {}, words.recent), runs.map((run) => h("a", { href: `#/runs/${run.id}` },
      h("span", { class: "dot", "data-status": run.status, role: "img", "aria-label": statusName(run.status) }),
      written("span", "clip", run.task))));
    this.markCurrent();
  }
}

function link(href, name, path, count) {
  return h("a", { href }, icon(path), name, count);
}

function showCount(element, n) {
  element.textContent = n > maxCount ? `${maxCount}+` : n || "";
}
