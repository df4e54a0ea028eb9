// How amounts, times and statuses are written.

import { h } from "./dom.js";

export function dollars(amount) {
  const digits = amount > 0 && amount < 0.1 ? 4 : 2;
  return amount.toLocaleString("en-US", { style: "currency", currency: "USD", maximumFractionDigits: digits });
}

/** Writes what was billed and, if there is any, what lost requests may have cost on top. */
export const spent = (billed, unconfirmed) => dollars(billed) + (unconfirmed > 0 ? ` + ${dollars(unconfirmed)} unconfirmed` : "");

export const count = (n, noun) => `${n.toLocaleString("en-US")} ${noun}${n === 1 ? "" : "s"}`;

export const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

export const size = (bytes) => (bytes < 2 ** 20 ? `${Math.ceil(bytes / 2 ** 10)} KB` : `${+(bytes / 2 ** 20).toFixed(1)} MB`);

export function time(iso) {
  return h("time", { datetime: iso }, new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
}

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : ".");

export const statusNames = {
  queued: "Queued",
  running: "Running",
  waiting: "Needs approval",
  done: "Done",
  limit: "Stopped at a limit",
  canceled: "Cancelled",
  refused: "Refused",
  failed: "Failed",
  interrupted: "Interrupted",
};

export const statusBadge = (status) => h("span", { class: "badge", "data-status": status }, statusNames[status] ?? status);

/** Writes JSON for reading. Characters that are invisible or reorder text become escapes. */
export function exactJSON(value) {
  const escape = (text) => text.split("").map((unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0")).join("");
  return JSON.stringify(value, null, 2).replace(/[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\x7f-\x9f]/gu, escape);
}
