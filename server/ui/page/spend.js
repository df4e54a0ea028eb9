// This month's spend against the cap. Months and days are in UTC, as the cap's are.

import { chart } from "./chart.js";
import { emptyState, h, heading } from "./dom.js";
import { agentName, dayOf, dollars, monthOf, percent } from "./format.js";
import { number } from "./language.js";
import { words } from "./words/spend.js";

/** The share of a cap from which the page warns of it. */
export const nearCap = 0.8;

export async function spendView({ api }, signal) {
  const now = new Date();
  const report = await api.get(`spend?days=${now.getUTCDate()}`, signal);
  const { rows, month_spend_usd: spent, month_billed_usd: billed, month_unconfirmed_usd: unconfirmed, monthly_cap_usd: cap } = report;
  const days = daysUpTo(now, rows);
  const undrawn = spent - days.at(-1).total;
  const amount = (id, value) => h("strong", { id }, dollars(value));

  return h("div", { class: "view" }, heading(words.title),
    monthNotice(spent, cap),
    h("dl", { class: "figures" },
      figure(words.spentIn(monthOf(now)), dollars(spent)),
      figure(words.left, cap > 0 ? dollars(Math.max(0, cap - spent)) : words.noCap),
      figure(words.saved, dollars(sum(rows, "saved_usd")))),
    unconfirmed > 0 && h("p", {}, words.partlyUnconfirmed(amount("billed", billed), amount("unconfirmed", unconfirmed))),
    rows.length === 0 ? emptyState(words.none, words.noneAdvice) : [
      monthChart(now, days, spent, cap),
      table(words.byAgent, [words.agentAndModel, words.requests, words.billed, words.unconfirmed], byAgent(rows)),
    ],
    undrawn >= 0.005 && h("p", { class: "quiet" }, words.undrawn(dollars(undrawn))));
}

/** Returns a notice if the monthly cap is spent or nearly so, and otherwise null. */
export function monthNotice(spent, cap) {
  if (cap === 0 || spent < nearCap * cap) return null;
  const text = spent >= cap ? words.capSpent : words.nearCap(percent(spent / cap), dollars(cap), dollars(cap - spent));
  return h("p", { class: "notice month" }, text);
}

function monthChart(now, days, spent, cap) {
  const daysInMonth = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1, 0)).getUTCDate();
  const rows = days.map(({ day, cost, total }) => [dayOf(day), dollars(cost), dollars(total)]);
  return h("figure", { class: "card chart" },
    h("figcaption", {},
      h("strong", {}, words.chartTitle(monthOf(now))),
      h("span", { class: "key day" }, words.thatDay),
      h("span", { class: "key total" }, words.earlierDays)),
    chart(days, daysInMonth, cap, words.chartSummary(monthOf(now), dollars(spent))),
    h("div", { class: "unseen" }, table(words.byDay, [words.day, words.spent, words.soFar], rows)));
}

const sum = (rows, name) => rows.reduce((total, row) => total + row[name], 0);

function daysUpTo(now, rows) {
  let total = 0;
  return Array.from({ length: now.getUTCDate() }, (_, i) => {
    const day = now.toISOString().slice(0, "2006-01-".length) + String(i + 1).padStart(2, "0");
    const ofDay = rows.filter((row) => row.day === day);
    const cost = sum(ofDay, "cost_usd") + sum(ofDay, "unconfirmed_usd");
    total += cost;
    return { day, cost, total };
  });
}

function byAgent(rows) {
  return [...Map.groupBy(rows, ({ agent, model }) => `${agent} ${model}`).values()]
    .sort((a, b) => sum(b, "cost_usd") - sum(a, "cost_usd"))
    .map((group) => [
      [agentName(group[0].agent), " ", h("span", { class: "quiet model" }, group[0].model)],
      number(sum(group, "requests")),
      dollars(sum(group, "cost_usd")),
      dollars(sum(group, "unconfirmed_usd")),
    ]);
}

const figure = (name, value) => h("div", { class: "card" }, h("dt", { class: "quiet" }, name), h("dd", {}, value));

function table(caption, columns, rows) {
  return h("table", {}, h("caption", {}, caption),
    h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map(([name, ...cells]) => h("tr", {}, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell))))));
}
