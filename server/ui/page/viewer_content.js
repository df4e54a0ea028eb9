// A page of an original, as a picture or as text. What was cited has the class
// "cited", and a row that has it "cited-row".

import { h, langOf, svg } from "./dom.js";
import { words } from "./words/viewer.js";

/** Returns the picture of a view's page with its marks, once it is ready to be shown. */
export async function pictureOf(view, blob) {
  const image = h("img", { src: await dataURLOf(blob), alt: words.pictureOfPage(view.page) });
  await image.decode();
  const room = 3; // keeps a cell's frame off its last digit
  const box = (className) => ([left, top, right, bottom]) =>
    svg("rect", { class: className, x: left - room, y: top, width: right - left + 2 * room, height: bottom - top });
  return h("figure", { class: "printed" }, image,
    svg("svg", { viewBox: "0 0 1000 1000", preserveAspectRatio: "none", "aria-hidden": "true" },
      (view.row_boxes ?? []).map(box("cited-row")), (view.boxes ?? []).map(box("cited"))));
}

/** The page's policy lets no picture load from a blob's address. */
function dataURLOf(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(reader.result));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(blob);
  });
}

export function textOf(view) {
  if (view.blocks.length === 0) return h("p", { class: "loading" }, words.noText);
  const element = h("div", { class: "document", translate: "no" }, view.blocks.flatMap(block));
  element.lang = langOf(element.textContent) ?? "en";
  return element;
}

const tagOf = { heading: "h3", paragraph: "p", code: "pre" };

function block(b) {
  if (b.kind === "table") return [table(b), b.other_columns > 0 && h("p", { class: "quiet" }, words.otherColumns(b.other_columns))];
  return h(tagOf[b.kind], {}, (b.runs ?? []).map((run) => (run.is_marked ? h("mark", { class: "cited" }, run.text) : run.text)));
}

/** A sheet has its letters above and its numbers at the side, as in a spreadsheet program. */
function table({ letters, rows = [] }) {
  const width = letters?.length ?? Math.max(...rows.map(({ cells }) => cells.length));
  const line = (row) => h("tr", { class: rowClass(row) },
    letters && h("th", { scope: "row", title: row.is_hidden && words.hiddenRow }, row.number),
    Array.from({ length: width }, (_, column) => cell(row.cells[column] ?? { text: "" })));
  return h("table", { class: letters ? "sheet" : null },
    letters && h("thead", {}, h("tr", {}, h("th", {}), letters.map((letter) => h("th", { scope: "col" }, letter)))),
    h("tbody", {}, rows.map(line)));
}

const rowClass = (row) => [row.is_header && "header-row", row.is_hidden && "hidden-row", row.is_marked && "cited-row"].filter(Boolean).join(" ") || null;

function cell({ text, is_marked }) {
  const isFigure = /^[^\p{L}]*\d[^\p{L}]*$/u.test(text);
  return h("td", { class: isFigure ? "figure" : null }, is_marked ? h("mark", { class: "cited" }, text) : text);
}
