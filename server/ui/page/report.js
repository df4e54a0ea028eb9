// Shows the server's HTML report inside the page.
//
// The server has escaped all that the model and the sources wrote. Even so, its
// markup is parsed where nothing loads or runs, and only copied from there by the
// lists below. The copy goes in a shadow tree, with the report's own style sheet.

import { runPath } from "./api.js";
import { attempt, errorLine, h, langOf } from "./dom.js";
import { language } from "./language.js";
import { save } from "./save.js";
import { openViewer } from "./viewer.js";
import { words } from "./words/viewer.js";

const tags = new Set(`a article blockquote br button code dd del details div dl dt em figure h2 h3 h4 h5 h6 hr img li
  mark ol p pre section span strong summary table tbody td th thead tr ul`.split(/\s+/));
const attributes = "class id role aria-label align start data-card data-place data-header width height alt".split(" ");

const forParser = globalThis.trustedTypes?.createPolicy("report", { createHTML: (text) => text });

/** Returns the answer that a run had at an end event. Without evidence, that is only its text, formatted. */
export async function reportOf(api, runID, at, withEvidence, signal) {
  const path = `${runPath(runID)}/report?at=${at}`;
  const file = await (await api.fetch(`${path}&format=embedded&lang=${language}`, { signal })).text();
  // The head is cut off before parsing, where its style element would break the page's policy.
  const [, css, body] = file.match(/<style>(.*?)<\/style>.*?<body>(.*)/s);
  const parsed = new DOMParser().parseFromString(forParser?.createHTML(body) ?? body, "text/html");
  const parts = parsed.querySelectorAll(withEvidence ? ".byline, main > :not(header)" : "article");

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css.replaceAll(":root", ":host"));
  const host = styled(sheet, ...[...parts].map(copy));
  const root = host.shadowRoot;
  // The answer is in the language of its question, whatever that of the page.
  const article = root.querySelector("article");
  article.lang = langOf(article.textContent) ?? "en";
  if (!withEvidence) return [host];

  root.addEventListener("click", ({ target }) => {
    if (target.closest("button.headline")) showChecks(root);
    const opener = target.closest("[data-card]");
    if (!opener) return;
    const card = styled(sheet, root.getElementById(opener.dataset.card).cloneNode(true));
    openViewer({ api, runID, at, card, opener }, signal);
  });
  return [host, downloads(api, path)];
}

/** Returns an element that shows parts of a report in the report's style. */
function styled(sheet, ...parts) {
  const host = h("div", { class: "report" });
  host.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  host.shadowRoot.append(...parts);
  return host;
}

function copy(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  if (!tags.has(node.localName)) return node.textContent;
  const kept = Object.fromEntries(attributes.map((name) => [name, node.getAttribute(name)]));
  const src = node.getAttribute("src");
  if (node.localName === "img" && /^data:image\/(png|jpeg);base64,/.test(src)) kept.src = src;
  const href = node.getAttribute("href");
  if (node.localName === "a" && /^https?:\/\//i.test(href)) Object.assign(kept, { href, target: "_blank", rel: "noopener noreferrer" });
  return h(node.localName, kept, [...node.childNodes].map(copy));
}

function showChecks(root) {
  const checks = root.querySelector(".checks details");
  checks.open = true;
  checks.querySelector("summary").focus({ preventScroll: true });
  checks.scrollIntoView({ block: "nearest" });
}

function downloads(api, path) {
  const error = errorLine();
  const button = (name, format) =>
    h("button", { "data-format": format, onclick: ({ target }) => attempt(target, error, () => save(api, `${path}&format=${format}`)) }, words.saveAs(name));
  return h("div", { class: "downloads" }, button("HTML", "html"), button("Markdown", "markdown"), error);
}
