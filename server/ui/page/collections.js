// The list of a tenant's collections, and the form that makes one.

import { collectionView } from "./collection.js";
import { collectionPath, summaryOf, whileReading } from "./collection_summary.js";
import { attempt, emptyState, errorLine, h, heading, put, written } from "./dom.js";
import { words } from "./words/collections.js";

export async function collectionsView(session, signal, name) {
  if (name) return collectionView(session, signal, decodeURIComponent(name));
  const { api, may } = session;
  const list = h("ul", { class: "runs collections" });
  const empty = h("div", {}, emptyState(words.noCollections, may("curate") ? words.makeTheFirst : words.askForOne));

  async function refresh() {
    const { collections } = await api.get("collections", signal);
    const focused = list.querySelector(":focus")?.hash;
    put(list, collections.map(row));
    [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus({ preventScroll: true });
    empty.hidden = collections.length > 0;
    return collections.some(({ reading }) => reading > 0);
  }

  whileReading(await refresh(), refresh, signal);
  return h("div", { class: "view" }, heading(words.title), h("p", { class: "quiet lead" }, words.purpose),
    may("curate") ? makingForm(api) : h("p", { class: "notice" }, words.cannotCurate("curate")), list, empty);
}

function row(collection) {
  return h("li", {}, h("a", { href: `#/${collectionPath(collection.name)}` }, written("span", "task", collection.name), summaryOf(collection)));
}

function makingForm(api) {
  const name = h("input", { id: "collection-name", maxlength: 100, autocomplete: "off", "aria-label": words.newName, placeholder: words.newName });
  const button = h("button", { class: "primary" }, words.make);
  const error = errorLine();
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(button, error, async () => {
      const typed = name.value.trim();
      // The browser would take such a name for a part of the address.
      if (/^$|^\.|[/\\]/.test(typed)) throw new Error(words.badName);
      const made = await api.put(collectionPath(typed));
      location.hash = `#/${collectionPath(made.name)}`;
    });
  };
  return h("form", { class: "new-collection", onsubmit }, h("div", { class: "filters" }, name, button), error);
}
