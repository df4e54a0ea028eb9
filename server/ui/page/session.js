// The token: where it comes from, where it is kept, and the form that asks for it.

import { API, APIError } from "./api.js";
import { attempt, errorLine, field, h, heading } from "./dom.js";
import { stored } from "./stored.js";
import { words } from "./words/frame.js";

export const storedToken = stored("token");

/** Returns the token of a sign-in link, and takes it out of the address bar. */
export function takeLinkToken() {
  const token = tokenIn(location.hash);
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token;
}

const tokenIn = (fragment) => new URLSearchParams(fragment.slice(1)).get("token");

/** Checks a token with the server, keeps it, and returns what every view needs. */
export async function signIn(token) {
  try {
    const session = await openSession(token);
    storedToken.set(token);
    return session;
  } catch (error) {
    // Whoever is shown the form takes it that nobody is signed in. Only a token
    // that could not be checked is kept, for when the server is back.
    if (error.status === 401 || token !== storedToken.get()) storedToken.forget();
    throw error;
  }
}

async function openSession(token) {
  if (!/^[ -~]+$/.test(token)) throw new APIError(401, { code: "unauthorized" }); // a header cannot hold it
  const api = new API(token);
  const [me, offer] = await Promise.all([api.get("me"), api.get("agents")]);
  // What views put in kept outlives them, until the next sign-in.
  return { api, me, offer, may: (right) => me.rights.includes(right), kept: {} };
}

export function signInView(problem, onSession, languageSwitch) {
  const input = h("input", { id: "token", type: "password", required: true, autocomplete: "off" });
  const button = h("button", { class: "primary" }, words.signIn);
  const error = errorLine();
  error.textContent = problem?.message ?? "";
  const onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    const token = tokenIn(text.slice(text.indexOf("#"))) ?? text;
    attempt(button, error, async () => {
      if (token === "") throw new Error(words.noToken);
      onSession(await signIn(token));
    });
  };
  return h("main", { class: "sign-in" },
    // The browser's own words for an empty field would be in the browser's language.
    h("form", { class: "card", novalidate: true, onsubmit },
      h("img", { src: "icon.svg", alt: "", width: 44, height: 44 }),
      heading(words.signInTitle),
      h("p", { class: "quiet" }, words.signInHelp(h("code", {}, "shirabe serve"), h("code", {}, "shirabe token create"))),
      field(words.token, input), error, button),
    languageSwitch);
}
