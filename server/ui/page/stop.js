// Says why a run, or one of its requests, stopped short.

import { h, written } from "./dom.js";
import { monthOf } from "./format.js";
import { failures, limits, words } from "./words/stop.js";

/** Takes an end event, and returns null if there is nothing to say. */
export function stopNotice({ status, reason, reason_code: code, at }) {
  const notice = (text) => h("p", { class: "notice" }, text);
  switch (status) {
    case "canceled":
      return notice(words.canceled);
    case "refused":
      return notice(words.refused);
    case "limit":
      if (code === "monthly_cap") return notice(words.monthlyCap(monthOf(at)));
      return notice(words.stoppedAt(limits[code] ?? words.someLimit));
    case "failed":
      return h("div", { class: "error" }, h("p", {}, describeFailure(code)),
        h("details", {}, h("summary", {}, words.forOperator), written("code", null, reason)));
    default:
      return null;
  }
}

export const describeFailure = (code) => failures[code] ?? failures.other;
