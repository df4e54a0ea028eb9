// What the list of collections and the view of one have in common.

import { pause } from "./api.js";
import { h } from "./dom.js";
import { size } from "./format.js";
import { words } from "./words/collections.js";

/** Returns the path of a collection, which is the same in the API and in the page's address. */
export const collectionPath = (name) => `collections/${encodeURIComponent(name)}`;

export const badge = (tone, text) => h("span", { class: "badge", "data-status": tone }, text);

export function summaryOf(collection) {
  return h("span", { class: "collection-summary" },
    h("span", { class: "quiet" }, words.documentsOfSize(collection.documents, size(collection.size))),
    collection.offered && badge("", words.offered),
    collection.reading > 0 && badge("running", words.someReading(collection.reading)),
    collection.unread > 0 && badge("failed", words.someUnread(collection.unread)));
}

const firstDelay = 300;
const longestDelay = 3000;

/**
 * Calls refresh, less and less often, for as long as it resolves to true. One that fails
 * is tried again, and what is on the screen stays meanwhile.
 */
export async function whileReading(isReading, refresh, signal) {
  for (let delay = firstDelay; isReading; delay = Math.min(2 * delay, longestDelay)) {
    await pause(delay, signal);
    if (signal.aborted) return;
    if (!document.hidden) isReading = await refresh().catch((error) => error.passing);
  }
}
