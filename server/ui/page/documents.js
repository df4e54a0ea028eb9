// Why a document could not be read, and the choice of encoding that may put it right.

import { h } from "./dom.js";
import { sentence } from "./format.js";
import { language } from "./language.js";
import { documentProblems, scripts, words } from "./words/documents.js";

/** Returns a sentence for a code. The server's own English has the details of one that is not known here. */
export function documentProblem(code, english) {
  if (code in documentProblems) return documentProblems[code];
  return language === "en" && english ? sentence(english) : words.unreadable;
}

/** Returns a menu of the server's encodings, which calls back with the one that is chosen. */
export function encodingChoice(offer, current, onChoose) {
  const option = (name) => h("option", { value: name, selected: name === current }, describeEncoding(name));
  return h("select", { class: "encoding", "aria-label": words.encoding, onchange: ({ target }) => onChoose(target.value) },
    h("option", { value: "", disabled: true, selected: !offer.encodings.includes(current) }, words.chooseEncoding),
    offer.encodings.map(option));
}

/** Few people know an encoding by its name, so the menu says which writing it is for. */
const scriptsByEncoding = [
  [/^utf/, "unicode"],
  [/jis$|jp$/, "japanese"],
  [/^gb/, "simplifiedChinese"],
  [/^big5/, "traditionalChinese"],
  [/kr$/, "korean"],
  [/1252$/, "western"],
];

function describeEncoding(name) {
  const [, script] = scriptsByEncoding.find(([pattern]) => pattern.test(name)) ?? [];
  return script ? words.encodingFor(scripts[script], name) : name;
}
