// A month's spend as a picture. Its coordinates are percentages, so it fits any width with text of one size.

import { svg } from "./dom.js";
import { dayOf, dollars } from "./format.js";
import { words } from "./words/spend.js";

/** Draws a bar for each day's running total, with that day's part on top, under the cap if there is one. */
export function chart(days, daysInMonth, cap, description) {
  const step = roundStep(Math.max(cap, days.at(-1).total, 0.01) / 4);
  const top = step * Math.ceil(Math.max(cap, days.at(-1).total, step) / step);
  const height = (amount) => `${(100 * amount) / top}%`;
  const y = (amount) => height(Math.max(0, top - amount));
  const x = (day) => `${(100 * day) / daysInMonth}%`;
  const rule = (amount, className) => svg("line", { class: className, x1: 0, x2: "100%", y1: y(amount), y2: y(amount) });

  const grid = Array.from({ length: Math.round(top / step) + 1 }, (_, i) => svg("g", {},
    rule(i * step, "grid"), svg("text", { x: -8, y: y(i * step), dy: 4, "text-anchor": "end" }, dollars(i * step).replace(/\.00$/, ""))));
  const bars = days.map(({ day, cost, total }, i) => {
    const bar = (className, amount) => svg("rect", { class: className, x: x(i + 0.12), width: x(0.76), y: y(total), height: height(amount) });
    return svg("g", {}, svg("title", {}, words.bar(dayOf(day), dollars(cost), dollars(total))), bar("total", total), bar("day", cost));
  });
  const dates = [1, 5, 10, 15, 20, 25, daysInMonth].map((day) => svg("text", { x: x(day - 0.5), y: "100%", dy: 18, "text-anchor": "middle" }, String(day)));
  const limit = cap > 0 && svg("g", { class: "cap" }, rule(cap), svg("text", { x: "100%", y: y(cap), dy: -7, "text-anchor": "end" }, words.monthlyCap(dollars(cap))));
  return svg("svg", { role: "img", "aria-label": description }, grid, bars, dates, limit);
}

/** Returns the least of 1, 2 or 5 times a power of ten that is not under the amount. */
function roundStep(amount) {
  const power = 10 ** Math.floor(Math.log10(amount));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= amount);
}
