// Where the reader was in each entry of the browser's history, so that Back returns there.

import { randomID } from "./api.js";

/** Each entry has the key of its place as its state. */
const places = new Map();

/** What is kept of one entry until the page is closed. */
class Place {
  /** For the view, to keep what it needs to be built again as it was. */
  kept = {};
  #scroll = 0;
  /** The link by which the view was left, and how far down the screen it was. */
  #exit = null;

  /** Notes a click on a link in the view. */
  leaveBy(link) {
    this.#exit = { href: link.getAttribute("href"), top: link.getBoundingClientRect().top };
  }

  noteScroll() {
    this.#scroll = scrollY;
  }

  /** Puts the screen and the focus where they were, or else at the view's start. */
  restore(view) {
    const exit = this.#exit;
    const link = exit && view.querySelector(`a[href="${CSS.escape(exit.href)}"]`);
    this.#exit = null;
    // The link is a better guide than the distance, since a list can have changed above it.
    scrollTo(0, link ? scrollY + link.getBoundingClientRect().top - exit.top : this.#scroll);
    (link ?? view.querySelector("[data-focus]") ?? view.querySelector("h1")).focus({ preventScroll: true });
  }
}

export function currentPlace() {
  if (!places.has(history.state)) {
    history.replaceState(randomID(), "");
    places.set(history.state, new Place());
  }
  return places.get(history.state);
}

export const forgetPlace = () => places.delete(history.state);

export const forgetAllPlaces = () => places.clear();

/** Returns what follows the question mark in the view's address. */
export const currentQuery = () => new URLSearchParams(location.hash.split("?")[1]);

/** Changes that part of the address, without a new entry and without building the view again. */
export function replaceQuery(values) {
  const query = new URLSearchParams(values);
  const [path] = location.hash.split("?");
  history.replaceState(history.state, "", query.size > 0 ? `${path}?${query}` : path);
}
