// Building elements. A string only ever becomes a text node or an attribute's value.

import { common } from "./words/common.js";

/** Makes an element. A function is a listener; false, null and undefined are left out. */
export function h(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces an element's children, by the rules of h. */
export function put(element, ...children) {
  element.replaceChildren();
  return fill(element, {}, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat()) if (present(child)) element.append(child);
  return element;
}

const present = (value) => value !== false && value !== null && value !== undefined;

export const icon = (path) => svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path }));

/**
 * Returns the lang attribute for a text, which chooses its glyphs, line breaks and speech.
 * Kana make it Japanese. Kanji alone may be Chinese too, and are left to the page's language.
 * Any other text is at least not Japanese.
 */
export function langOf(text) {
  if (/[\p{sc=Hiragana}\p{sc=Katakana}]/u.test(text)) return "ja";
  const onJapanesePage = document.documentElement.lang === "ja";
  return onJapanesePage && /\p{L}/u.test(text) && !/\p{sc=Han}/u.test(text) ? "" : null;
}

/** Makes an element for text that a person, a tool or the model wrote. */
export const written = (tag, className, text) => h(tag, { class: className, lang: langOf(text) }, text);

/** Adds a piece of such text as it arrives. */
export function extend(element, text) {
  const lang = langOf(text);
  if (element.lang !== "ja" && lang !== null) element.lang = lang;
  element.append(text);
}

/** A view's title, which takes the focus when the view opens. */
export const heading = (text) => h("h1", { tabindex: -1, lang: langOf(text) }, text);

export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

export const emptyState = (title, ...advice) => h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, ...advice));

/** A place for an error, which is hidden while it is empty. */
export const errorLine = () => h("p", { class: "error", role: "alert" });

/**
 * Shows an error in a line. If it is that the server cannot be reached, it gives way when
 * the server is back: to a call of retry, or without one to a word that the user may try again.
 */
export function showError(line, error, retry = null) {
  if (error.name === "AbortError") return;
  const text = document.createTextNode(error.message);
  put(line, text);
  error.recovery?.then(() => {
    if (!text.isConnected) return;
    line.textContent = retry ? "" : common.serverIsBack;
    retry?.();
  });
}

/**
 * Does work for a control, once at a time, and shows its failure in line.
 * The control is not disabled, which would drop the keyboard's focus.
 */
export async function attempt(control, line, work) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  line.textContent = "";
  try {
    await work();
  } catch (error) {
    showError(line, error);
  } finally {
    control.ariaDisabled = null;
  }
}

/** Calls back once, when an element is on the screen or within a screen of it. */
export function whenNear(element, callback) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    callback();
  }, { rootMargin: "100%" });
  observer.observe(element);
}

/** Returns a function that has paint called before the next frame, however often it is asked. */
export function oncePerFrame(paint) {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    requestAnimationFrame(() => {
      asked = false;
      paint();
    });
  };
}
