// Calls to the server, as the holder of one token.

import { describeProblem } from "./problems.js";

export class APIError extends Error {
  /** If the server could not be reached, a promise that resolves when it answers again. */
  recovery = null;

  /** The problem is the body of the server's refusal. The status is 0 if there was none. */
  constructor(status, problem) {
    super();
    this.status = status;
    this.problem = problem;
    this.code = problem.code;
  }

  /** Whether the same request may well succeed later. */
  get passing() {
    return this.recovery !== null || this.status === 429 || this.status >= 500;
  }

  /** It is worded when it is read, so an error that is kept follows the language. */
  get message() {
    return describeProblem(this.status, this.problem);
  }
}

/** Parses JSON. A number that JavaScript would round or rewrite keeps its digits, for showing. */
export function parseJSON(text) {
  return JSON.parse(text, (_, value, context) =>
    typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value);
}

export const runPath = (id) => `runs/${encodeURIComponent(id)}`;

/** The built-in research agents can use the web beside files, and owe evidence for every answer. */
export const researches = (agent) => agent === "research" || agent === "deep-research";

/** These are what a proxy answers when the server behind it is gone. */
const gatewayStatuses = [502, 503, 504];
const firstProbeDelay = 1000;
const maxProbeDelay = 5000;

export class API {
  #token;
  #recovery = null;
  /** Called when the server no longer takes the token. */
  onRejected = () => {};

  constructor(token) {
    this.#token = token;
  }

  /** Returns a successful response from a path under v1/, or throws. */
  async fetch(path, options = {}) {
    const response = await this.#send(path, options);
    options.signal?.throwIfAborted();
    if (response?.ok) return response;
    if (response?.status === 401) this.onRejected();
    const problem = await response?.json().catch(() => null); // a proxy's refusal is not JSON
    if (!problem?.code && isGone(response)) throw this.#unreachable();
    throw new APIError(response.status, problem ?? {});
  }

  get(path, signal) {
    return this.#json(path, { signal });
  }

  post(path, body, headers) {
    return this.#json(path, withJSON("POST", body, headers));
  }

  put(path, body) {
    return this.#json(path, withJSON("PUT", body));
  }

  /** Returns the first pages of a list, which may be fewer than count. */
  async pages(path, filter, count, signal) {
    const query = new URLSearchParams(filter);
    const pages = [];
    while (pages.length < count) {
      const page = await this.get(`${path}?${query}`, signal);
      pages.push(page);
      if (!page.next) break;
      query.set("after", page.next);
    }
    return pages;
  }

  /** Returns the stored document, which may still be being read. An empty encoding is left to the server. */
  async upload(file, encoding, signal) {
    const query = new URLSearchParams({ wait: "2s" });
    if (encoding) query.set("encoding", encoding);
    const body = new FormData();
    body.append("file", file);
    const { documents } = await this.#json(`uploads?${query}`, { method: "POST", body, signal });
    return documents[0];
  }

  async #json(path, options) {
    const response = await this.fetch(path, options);
    const text = await response.text().catch(() => null);
    options.signal?.throwIfAborted();
    if (text === null) throw this.#unreachable();
    return parseJSON(text);
  }

  /** Resolves to null if no response came. */
  #send(path, options) {
    const headers = { ...options.headers, Authorization: `Bearer ${this.#token}` };
    return fetch(`v1/${path}`, { ...options, headers }).catch(() => null);
  }

  #unreachable() {
    const error = new APIError(0, { code: "server_unreachable" });
    this.#recovery ??= this.#probe();
    error.recovery = this.#recovery;
    return error;
  }

  /** Resolves when the server answers again. All the calls that have failed share one probe. */
  async #probe() {
    let delay = firstProbeDelay;
    do {
      await new Promise((resolve) => setTimeout(resolve, delay));
      delay = Math.min(2 * delay, maxProbeDelay);
    } while (isGone(await this.#send("me", { signal: AbortSignal.timeout(maxProbeDelay) })));
    this.#recovery = null;
  }
}

const withJSON = (method, body, headers) => ({ method, body: JSON.stringify(body), headers: { "Content-Type": "application/json", ...headers } });

const isGone = (response) => response === null || gatewayStatuses.includes(response.status);

/** Posts requests that start paid work. One that is sent again after a lost response is not acted on twice. */
export class Poster {
  #unanswered = null;

  async post(api, path, body) {
    const request = JSON.stringify([path, body]);
    if (this.#unanswered?.request !== request) this.#unanswered = { request, key: randomID() };
    const reply = await api.post(path, body, { "Idempotency-Key": this.#unanswered.key });
    this.forget();
    return reply;
  }

  /** Makes the next request a new one, even if it has the same words. */
  forget() {
    this.#unanswered = null;
  }
}

/** It does not use randomUUID, which a page that is served without TLS lacks. */
export const randomID = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Resolves after ms, or at once when the signal aborts. */
export function pause(ms, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", end);
  });
}
