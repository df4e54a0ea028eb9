// The controls that move through an original. Each calls go with the query of another view.

import { h, langOf } from "./dom.js";
import { number } from "./language.js";
import { words } from "./words/viewer.js";

/** Returns a list of a workbook's sheets, or the buttons that turn pages. A single page needs neither. */
export function pageControls(view, go) {
  if (view.sheets) return sheetChoice(view, go);
  if (view.pages === 1) return null;
  const turnTo = (page) => go({ page: Math.max(1, Math.min(page, view.pages)) });
  const turner = (id, label, symbol, page) =>
    h("button", { id, "aria-label": label, disabled: page < 1 || page > view.pages, onclick: () => turnTo(page) }, symbol);
  const typed = ({ target }) => turnTo(Math.trunc(target.valueAsNumber) || view.page);
  return h("div", { class: "pager" },
    turner("previous-page", words.previousPage, "‹", view.page - 1),
    h("input", { id: "page-number", type: "number", min: 1, max: view.pages, value: view.page, "aria-label": words.page, onchange: typed }),
    h("span", { class: "quiet" }, `/ ${number(view.pages)}`),
    turner("next-page", words.nextPage, "›", view.page + 1));
}

function sheetChoice(view, go) {
  const option = (name, index) => name !== "" && h("option", { value: index + 1, selected: index + 1 === view.page, lang: langOf(name) }, name);
  return h("select", { id: "sheet", translate: "no", "aria-label": words.sheet, onchange: ({ target }) => go({ page: target.value }) }, view.sheets.map(option));
}

/** Returns the button for the "previous" or the "next" window of a long page, if it has one. */
export function windowButton(view, direction, go) {
  if (view[direction] === undefined) return null;
  const label = direction === "previous" ? words.earlierPart : words.laterPart;
  const lastRow = view.blocks.at(-1)?.last_row;
  return h("p", { class: "other-window" },
    h("button", { id: `${direction}-window`, onclick: () => go({ page: view.page, from: view[direction] }) }, label),
    lastRow > 0 && h("span", { class: "quiet" }, words.lastRow(lastRow)));
}
