// Downloads. A link cannot carry the token, so the page fetches the file itself.

import { h } from "./dom.js";

/** Saves what is at a path of the API, under the name that the server gives it. */
export async function save(api, path) {
  const response = await api.fetch(path);
  // With a type of its own, an HTML file at this address could be opened as a page of ours.
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  h("a", { href, download: nameIn(response.headers.get("Content-Disposition") ?? "") }).click();
  URL.revokeObjectURL(href);
}

/** Returns "" if the header has no name, which leaves the choice to the browser. */
function nameIn(disposition) {
  const [, encoded, quoted, bare] = disposition.match(/filename(?:\*=utf-8''(.*)|="(.*)"|=(.*))/i) ?? [];
  return encoded ? decodeURIComponent(encoded) : (quoted ?? bare ?? "");
}
