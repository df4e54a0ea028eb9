// Signs in, and shows the view that the address names.

import { APIError } from "./api.js";
import { approvalsView } from "./approvals.js";
import { askView } from "./ask.js";
import { collectionsView } from "./collections.js";
import { emptyState, h, heading, put } from "./dom.js";
import { handOversView } from "./handovers.js";
import { historyView } from "./history.js";
import { chooseLanguage, language, languages } from "./language.js";
import { currentPlace, forgetAllPlaces, forgetPlace } from "./place.js";
import { runView } from "./run.js";
import { signIn, signInView, storedToken, takeLinkToken } from "./session.js";
import { Sidebar } from "./sidebar.js";
import { spendView } from "./spend.js";
import { common } from "./words/common.js";
import { words } from "./words/frame.js";

/**
 * A view takes the session, a signal that aborts when it is left, and the rest of
 * the address's path. It returns its element.
 */
const views = new Map([
  ["", askView],
  ["runs", runView],
  ["collections", collectionsView],
  ["history", historyView],
  ["approvals", approvalsView],
  ["hand-overs", handOversView],
  ["spend", spendView],
]);

/** Each is aborted when what it stands for is replaced. */
let screen = new AbortController();
let view = new AbortController();
/** The place of the view that is on the screen, if there is one. */
let shownPlace = null;

function replaceScreen(...elements) {
  screen.abort();
  leaveView();
  screen = new AbortController();
  document.documentElement.lang = language;
  put(document.body, elements);
}

function leaveView() {
  shownPlace?.noteScroll();
  shownPlace = null;
  view.abort();
}

async function start(token) {
  try {
    if (token === null) showSignIn(null);
    else beginSession(await signIn(token));
  } catch (error) {
    showSignIn(error, () => start(token));
  }
}

/** The error, if not null, says why the form is shown. If the server could not be reached, retry is called when it is back. */
function showSignIn(error, retry) {
  replaceScreen(signInView(error, beginSession, languageSwitch(() => showSignIn(error, retry))));
  const { signal } = screen;
  error?.recovery?.then(() => signal.aborted || retry());
  document.title = `${words.signIn} · shirabe`;
  document.getElementById("token").focus();
}

function signOut(error) {
  storedToken.forget();
  showSignIn(error);
}

/** Back must not show one person the drafts of whoever was signed in before. */
function beginSession(session) {
  forgetAllPlaces();
  showApp(session);
}

function showApp(session) {
  const main = h("main", { tabindex: -1 });
  const sidebar = new Sidebar(session, () => signOut(null), languageSwitch(() => showApp(session)));
  replaceScreen(h("button", { class: "skip", onclick: () => main.focus() }, words.skip), sidebar.element, main);
  const { signal } = screen;
  session.api.onRejected = () => signal.aborted || signOut(new APIError(401, { code: "token_withdrawn" }));
  session.changed = () => sidebar.refresh();
  sidebar.keepFresh(signal);

  const route = () => {
    sidebar.markCurrent();
    return showView(session, main);
  };
  const onClick = (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    if (link.hash === (location.hash || "#/")) {
      // The browser would do nothing, where the user wants the view from its start.
      event.preventDefault();
      forgetPlace();
      route();
    } else if (main.contains(link)) {
      shownPlace?.leaveBy(link);
    }
  };
  addEventListener("hashchange", route, { signal });
  addEventListener("click", onClick, { signal });
  return route();
}

/** Returns a button for the other language, which builds the screen again with rebuild. */
function languageSwitch(rebuild) {
  const other = Object.keys(languages).find((name) => name !== language);
  const onclick = async () => {
    chooseLanguage(other);
    await rebuild();
    document.getElementById("language").focus({ preventScroll: true });
  };
  return h("button", { id: "language", type: "button", lang: other, onclick }, languages[other]);
}

async function showView(session, main) {
  leaveView();
  view = new AbortController();
  const { signal } = view;
  const place = currentPlace();
  const [name, rest] = location.hash.replace(/^#\/?|\?.*/g, "").split("/");
  put(main, h("p", { class: "loading", role: "status" }, common.loading));
  let element;
  try {
    if (!views.has(name)) throw new Error(words.noPage);
    element = await views.get(name)(session, signal, rest);
  } catch (error) {
    const retry = () => signal.aborted || showView(session, main);
    error.recovery?.then(retry);
    element = h("div", { class: "view" }, heading(words.cannotShow), emptyState(error.message, h("button", { onclick: retry }, common.tryAgain)));
  }
  if (signal.aborted) return;
  put(main, element);
  document.title = `${main.querySelector("h1").textContent.slice(0, 80)} · shirabe`;
  place.restore(main);
  shownPlace = place;
}

// A view is built after the browser would have scrolled, so its place does that instead.
history.scrollRestoration = "manual";
// A sign-in link that is opened in this tab changes only the fragment.
addEventListener("hashchange", (event) => {
  const token = takeLinkToken();
  if (token === null) return;
  event.stopImmediatePropagation();
  start(token);
});
storedToken.onChange(() => start(storedToken.get()));
start(takeLinkToken() ?? storedToken.get());
