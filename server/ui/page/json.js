// Lays JSON text out for reading without parsing it into a value, which would drop
// a repeated key, reorder keys that are numbers, and round long numbers.

import { exactJSON } from "./format.js";

const token = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
const maxIndent = 20;

/** Returns the indented text, and the keys that an object in it has more than once. */
export function layOutJSON(json) {
  const parts = [];
  const repeatedKeys = new Set();
  /** Has the keys so far of each object or array that is open. */
  const open = [];
  const newLine = () => "\n" + "  ".repeat(Math.min(open.length, maxIndent));

  for (const [text] of json.matchAll(token)) {
    if (text === "{" || text === "[") {
      open.push(new Set());
      parts.push(text, newLine());
    } else if (text === "}" || text === "]") {
      open.pop();
      parts.push(newLine(), text);
    } else if (text === ",") {
      parts.push(text, newLine());
    } else if (text === ":") {
      // A tool that is written in Go takes "Amount" for "amount".
      const key = parts.at(-1);
      const folded = key.toUpperCase().toLowerCase();
      if (open.at(-1).has(folded)) repeatedKeys.add(key);
      open.at(-1).add(folded);
      parts.push(": ");
    } else {
      parts.push(text.startsWith('"') ? exactJSON(JSON.parse(text)) : text.replace(/\s/g, ""));
    }
  }
  return { text: parts.join(""), repeatedKeys: [...repeatedKeys] };
}
