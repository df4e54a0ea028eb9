// The choice of collections for a question.

import { h, written } from "./dom.js";
import { words } from "./words/ask.js";

/** Returns the tenant's collections, or none if the token may not list them. */
export async function listCollections(session, signal) {
  if (!session.may("read")) return [];
  const { collections } = await session.api.get("collections", signal);
  return collections;
}

/** Returns a check box for each collection, which keeps the set of chosen names up to date. */
export function collectionPicker(collections, chosen) {
  // One that was deleted since it was chosen would have no box to untick.
  for (const name of chosen) if (!collections.some((collection) => collection.name === name)) chosen.delete(name);

  const box = ({ name, documents }) => {
    const onchange = ({ target }) => (target.checked ? chosen.add(name) : chosen.delete(name));
    return h("label", {},
      h("input", { type: "checkbox", name: "collection", value: name, checked: chosen.has(name), onchange }),
      written("span", "clip", name),
      h("span", { class: "quiet" }, words.documents(documents)));
  };
  return h("fieldset", { class: "picker", hidden: collections.length === 0 }, h("legend", {}, words.collections), h("div", {}, collections.map(box)));
}
