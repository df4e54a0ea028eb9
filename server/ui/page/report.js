// Shows the server's HTML report inside the page.
//
// The server has escaped all that the model and the sources wrote. Even so, its
// markup is parsed where nothing loads or runs, and only copied from there by the
// lists below. The copy goes in a shadow tree, with the report's own style sheet.

import { runPath } from "./api.js";
import { attempt, errorLine, h } from "./dom.js";

const tags = new Set(`a article blockquote br button code dd del div dl dt em figure h2 h3 h4 h5 h6 hr img li mark
  ol p pre section span strong table tbody td th thead tr ul`.split(/\s+/));
const attributes = `class id role aria-label align start popover popovertarget popovertargetaction data-header
  width height alt`.split(/\s+/);

const forParser = globalThis.trustedTypes?.createPolicy("report", { createHTML: (text) => text });

/** Returns the answer that a run had at an end event. Without evidence, that is only its text, formatted. */
export async function reportOf(api, runID, at, withEvidence, signal) {
  const path = `${runPath(runID)}/report?at=${at}`;
  const file = await (await api.fetch(`${path}&format=html`, { signal })).text();
  // The head is cut off before parsing, where its style element would break the page's policy.
  const [, lang, css, body] = file.match(/<html lang="(\w+)">.*?<style>(.*?)<\/style>.*?<body>(.*)/s);
  const parsed = new DOMParser().parseFromString(forParser?.createHTML(body) ?? body, "text/html");
  // The title and the steps are on the page already.
  const parts = parsed.querySelectorAll(withEvidence ? ".byline, main > :not(header, :has(> .steps))" : "article");

  const host = h("div", { class: "report", lang });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css.replaceAll(":root", ":host"));
  host.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  host.shadowRoot.append(...[...parts].map(copy));
  return withEvidence ? [host, downloads(api, path, runID)] : [host];
}

function copy(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE) return "";
  if (!tags.has(node.localName)) return node.textContent;
  const kept = Object.fromEntries(attributes.map((name) => [name, node.getAttribute(name)]));
  if (node.hasAttribute("popover")) kept.part = "passage"; // which the page places
  const src = node.getAttribute("src");
  if (node.localName === "img" && /^data:image\/(png|jpeg);base64,/.test(src)) kept.src = src;
  const href = node.getAttribute("href");
  if (node.localName === "a" && /^https?:\/\//i.test(href)) Object.assign(kept, { href, target: "_blank", rel: "noopener noreferrer" });
  return h(node.localName, kept, [...node.childNodes].map(copy));
}

function downloads(api, path, runID) {
  const error = errorLine();
  const save = async (format, extension) => {
    const response = await api.fetch(`${path}&format=${format}`);
    const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
    h("a", { href, download: `report-${runID}.${extension}` }).click();
    URL.revokeObjectURL(href);
  };
  const button = (name, format, extension) =>
    h("button", { onclick: ({ target }) => attempt(target, error, () => save(format, extension)) }, `Save as ${name}`);
  return h("div", { class: "downloads" }, button("HTML", "html", "html"), button("Markdown", "markdown", "md"), error);
}
