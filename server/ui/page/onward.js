// The ways on for a run that has stopped short: to try again, to raise its cap, or to start afresh.

import { APIError } from "./api.js";
import { attempt, errorLine, field, h } from "./dom.js";
import { dollars } from "./format.js";
import { words } from "./words/run.js";

const upToACent = (amount) => Math.ceil(amount * 100) / 100;

/** Returns a button that does work, with a note on what it does and a place for its error. */
export function offerButton(id, label, note, work) {
  const error = errorLine();
  const button = h("button", { id, onclick: () => attempt(button, error, work) }, label);
  return h("div", { class: "onward" }, h("p", {}, button, h("span", { class: "quiet" }, note)), error);
}

/**
 * Offers a higher cap, if the agent's highest would be enough, and a new run in any case.
 * The caps are the present one, the least that would do, and the highest. The actions
 * are raise(cap), with its raiseLabel, and startAfresh().
 */
export function offerCap({ present, needed = 0, highest }, { raise, raiseLabel, startAfresh }) {
  const canRaise = present < highest && needed <= highest;
  const suggested = Math.min(highest, upToACent(2 * Math.max(present, needed)));
  const input = h("input", { type: "number", min: 0, step: "any", inputmode: "decimal", value: suggested });
  const error = errorLine();

  function chosenCap() {
    const cap = input.valueAsNumber;
    if (!(cap > present)) throw new APIError(0, { code: "cap_too_low", cap_usd: present });
    if (cap > highest) throw new APIError(0, { code: "cap_too_high", highest_cap_usd: highest });
    if (cap < needed) throw new Error(words.capNeeded(dollars(upToACent(needed))));
    return cap;
  }

  const onsubmit = (event) => {
    event.preventDefault();
    attempt(controls, error, () => raise(chosenCap()));
  };
  const controls = h("div", { class: "controls" },
    canRaise && [field(words.newCap(dollars(highest)), input), h("button", { class: "raise primary" }, raiseLabel)],
    h("button", { type: "button", class: "afresh", onclick: () => attempt(controls, error, startAfresh) }, words.startAfresh));
  return h("form", { class: "onward", novalidate: true, onsubmit },
    controls, h("p", { class: "quiet" }, !canRaise && words.cannotRaise(dollars(highest)), words.afreshExplained), error);
}
