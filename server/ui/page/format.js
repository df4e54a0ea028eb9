// How amounts, times, statuses and names are written.

import { h } from "./dom.js";
import { language, locale } from "./language.js";
import { common, statuses } from "./words/common.js";
import { agentDescriptions, agents } from "./words/names.js";

export function dollars(amount) {
  const digits = amount > 0 && amount < 0.1 ? 4 : 2;
  return amount.toLocaleString(locale(), { style: "currency", currency: "USD", maximumFractionDigits: digits });
}

/** Writes what was billed and, if there is any, what lost requests may have cost on top. */
export const spent = (billed, unconfirmed) => (unconfirmed > 0 ? common.withUnconfirmed(dollars(billed), dollars(unconfirmed)) : dollars(billed));

const measure = (amount, unit) => amount.toLocaleString(locale(), { style: "unit", unit, maximumFractionDigits: 1 });

export const duration = (ms) => measure(ms / 1000, "second");

export function size(bytes) {
  if (bytes < 2 ** 20) return measure(Math.ceil(bytes / 2 ** 10), "kilobyte");
  if (bytes < 2 ** 30) return measure(bytes / 2 ** 20, "megabyte");
  return measure(bytes / 2 ** 30, "gigabyte");
}

export const percent = (share) => share.toLocaleString(locale(), { style: "percent", roundingMode: "floor" });

export function time(iso) {
  return h("time", { datetime: iso }, new Date(iso).toLocaleString(locale(), { dateStyle: "medium", timeStyle: "short" }));
}

/** Names the month of a date. Months and days are in UTC, as those of the monthly cap are. */
export const monthOf = (date) => new Date(date).toLocaleDateString(locale(), { year: "numeric", month: "long", timeZone: "UTC" });

export const dayOf = (date) => new Date(date).toLocaleDateString(locale(), { month: "short", day: "numeric", timeZone: "UTC" });

/** Makes a sentence of the server's English. */
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!。？！]$/.test(text) ? "" : ".");

export const statusName = (status) => statuses[status] ?? status;

export const statusBadge = (status) => h("span", { class: "badge", "data-status": status }, statusName(status));

export const handOverBadge = () => h("span", { class: "badge handed-over", "data-status": "waiting" }, common.handedOver);

export const agentName = (name) => agents[name] ?? name;

/** An operator's own description is shown as it was written. */
export const agentDescription = (description) => agentDescriptions.find(({ en }) => en === description)?.[language] ?? description;

/** Writes JSON for reading. Characters that are invisible or reorder text become escapes. */
export function exactJSON(value) {
  const escape = (text) => text.split("").map((unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0")).join("");
  return JSON.stringify(value, null, 2).replace(/[\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\x7f-\x9f]/gu, escape);
}
