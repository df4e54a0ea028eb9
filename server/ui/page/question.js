// A question as a heading. A long one is folded, so that its answer is on the first screen of a phone.

import { h, langOf } from "./dom.js";
import { common } from "./words/common.js";

const longText = 100;

export function questionHeading(tag, text) {
  const title = h(tag, { class: "folded", tabindex: -1, lang: langOf(text) }, text);
  const toggle = h("button", { class: "plain unfold", hidden: true, "aria-expanded": "false", onclick }, common.showAll);
  title.classList.toggle("long", text.length > longText);

  function onclick() {
    const folded = title.classList.toggle("folded");
    toggle.textContent = folded ? common.showAll : common.showLess;
    toggle.ariaExpanded = String(!folded);
    toggle.scrollIntoView({ block: "nearest" });
  }

  // Whether anything is cut off depends on the width of the screen.
  new ResizeObserver(() => {
    const halfALine = parseFloat(getComputedStyle(title).lineHeight) / 2;
    if (title.classList.contains("folded")) toggle.hidden = title.scrollHeight < title.clientHeight + halfALine;
  }).observe(title);
  return h("div", { class: "question" }, title, toggle);
}
