// This month's spend against the cap. Months and days are in UTC, as the cap's are.

import { chart } from "./chart.js";
import { emptyState, h, heading } from "./dom.js";
import { dollars } from "./format.js";

export async function spendView({ api }, signal) {
  const now = new Date();
  const report = await api.get(`spend?days=${now.getUTCDate()}`, signal);
  const { rows, month, month_spend_usd: spent, month_billed_usd: billed, month_unconfirmed_usd: unconfirmed, monthly_cap_usd: cap } = report;
  const daysInMonth = new Date(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1, 0)).getUTCDate();
  const days = daysUpTo(now, rows);
  const undrawn = spent - days.at(-1).total;

  return h("div", { class: "view" }, heading("Spend"),
    cap > 0 && spent >= cap && h("p", { class: "notice" }, "The monthly cap is spent. New runs are refused until next month, or until the operator raises it."),
    h("dl", { class: "figures" },
      figure(`Spent in ${month}`, dollars(spent)),
      figure("Left of the cap", cap > 0 ? dollars(Math.max(0, cap - spent)) : "No cap"),
      figure("Saved by caching", dollars(sum(rows, "saved_usd")))),
    unconfirmed > 0 && h("p", {},
      "Of what is spent, ", h("strong", { id: "billed" }, dollars(billed)), " was billed and ", h("strong", { id: "unconfirmed" }, dollars(unconfirmed)),
      " is unconfirmed: the most that requests which were cancelled or cut off can have cost on top."),
    rows.length === 0 ? emptyState("No run has spent anything this month", "The chart appears with the first one.") : [
      h("figure", { class: "card chart" },
        h("figcaption", {}, h("strong", {}, `${month}, by day in UTC`), h("span", { class: "key day" }, "That day"), h("span", { class: "key total" }, "Earlier days")),
        chart(days, daysInMonth, cap, `Spend in ${month}: ${dollars(spent)}${cap > 0 ? ` of a cap of ${dollars(cap)}` : ""}. A table follows.`),
        h("div", { class: "unseen" }, table("Spend by day", ["Day", "Spent", "Month so far"], days.map(({ day, cost, total }) => [day, dollars(cost), dollars(total)])))),
      table("By agent and model", ["Agent and model", "Requests", "Billed", "Unconfirmed"], byAgent(rows)),
    ],
    undrawn >= 0.005 && h("p", { class: "quiet" }, `${dollars(undrawn)} of the total is not drawn, such as classification and runs that were deleted.`));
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
  return [...Map.groupBy(rows, ({ agent, model }) => `${agent} · ${model}`)]
    .sort(([, a], [, b]) => sum(b, "cost_usd") - sum(a, "cost_usd"))
    .map(([name, group]) => [name, sum(group, "requests").toLocaleString("en-US"), dollars(sum(group, "cost_usd")), dollars(sum(group, "unconfirmed_usd"))]);
}

const figure = (name, value) => h("div", { class: "card" }, h("dt", { class: "quiet" }, name), h("dd", {}, value));

function table(caption, columns, rows) {
  return h("table", {}, h("caption", {}, caption),
    h("thead", {}, h("tr", {}, columns.map((name) => h("th", { scope: "col" }, name)))),
    h("tbody", {}, rows.map(([name, ...cells]) => h("tr", {}, h("th", { scope: "row" }, name), cells.map((cell) => h("td", {}, cell))))));
}
