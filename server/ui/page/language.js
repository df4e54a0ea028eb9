// The language of the page's own words. The words themselves are in words/.

import { stored } from "./stored.js";

/** Each language, under its own name. */
export const languages = { en: "English", ja: "日本語" };

const choice = stored("language");

/** The language in use: the one that was chosen here, or else the browser's. */
export let language = preferred();

function preferred() {
  const wishes = [choice.get(), ...navigator.languages.map(languageOf)];
  return wishes.find((wish) => Object.hasOwn(languages, wish)) ?? "en";
}

function languageOf(locale) {
  return locale.split("-")[0];
}

/** Changes the language and remembers it. What is on the screen has to be built again. */
export function chooseLanguage(chosen) {
  language = chosen;
  choice.set(chosen);
}

/** Returns the locale for Intl. It is the browser's if that is in the page's language, so British dates stay British. */
export const locale = () => navigator.languages.find((wish) => languageOf(wish) === language) ?? language;

/**
 * Takes a table such as { save: { en: "Save", ja: "保存" } }, and returns an object
 * whose save is in the language of the moment. A sentence with a gap is a function
 * in both languages, so that each puts the gap where it belongs.
 */
export function translated(table) {
  const words = Object.create(null);
  for (const [name, forms] of Object.entries(table)) {
    Object.defineProperty(words, name, { enumerable: true, get: () => forms[language] });
  }
  return words;
}

export const number = (n) => n.toLocaleString(locale());

/** Writes an English count, such as "1 run" or "1,200 runs". */
export function counted(n, one, many = `${one}s`) {
  const noun = new Intl.PluralRules("en").select(n) === "one" ? one : many;
  return `${number(n)} ${noun}`;
}

export const listed = (names) => new Intl.ListFormat(locale()).format(names);
