// A run's events. EventSource cannot send a token, so they are read through fetch.

import { APIError, parseJSON, pause, runPath } from "./api.js";

/** The server writes at least every 15 s, so a longer silence is a dead connection. */
const maxSilence = 45_000;
const firstDelay = 250;
const maxDelay = 10_000;

/**
 * Calls listener.event(name, data) for each event until the signal aborts, and
 * listener.connected(bool) as the connection comes and goes. No stored event is
 * missed or repeated. It throws if the server refuses for good.
 */
export async function follow(api, runID, signal, listener) {
  let lastID = "";
  let delay = firstDelay;
  while (await whenVisible(signal)) {
    const connection = new AbortController();
    const hangUp = () => connection.abort();
    // A browser has six connections to a host, which tabs in the background would use up.
    document.addEventListener("visibilitychange", hangUp, { signal: connection.signal });
    signal.addEventListener("abort", hangUp, { signal: connection.signal });
    try {
      const headers = lastID ? { "Last-Event-ID": lastID } : {};
      const response = await api.fetch(`${runPath(runID)}/events?follow=true`, { headers, signal: connection.signal });
      listener.connected(true);
      await readEvents(response.body, hangUp, ({ id, event, data }) => {
        lastID = id ?? lastID;
        delay = firstDelay;
        listener.event(event, parseJSON(data));
      });
    } catch (error) {
      if (!passing(error)) throw error;
    } finally {
      hangUp();
    }
    if (signal.aborted || document.hidden) continue;
    listener.connected(false);
    await pause(delay, signal);
    delay = Math.min(2 * delay, maxDelay);
  }
}

function passing(error) {
  if (error instanceof APIError) return error.passing;
  return error.name === "AbortError";
}

/** Resolves to false if the signal has aborted. */
async function whenVisible(signal) {
  while (document.hidden && !signal.aborted) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
  return !signal.aborted;
}

/** Reads until the stream ends or breaks. An event that is cut short is dropped. */
async function readEvents(body, onSilence, onEvent) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  let fields = {};
  for (;;) {
    const watchdog = setTimeout(onSilence, maxSilence);
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    clearTimeout(watchdog);
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) {
      if (line === "") {
        if (fields.data) onEvent(fields);
        fields = {};
      } else {
        const colon = line.indexOf(":");
        fields[line.slice(0, colon)] = line.slice(colon + 1).trim();
      }
    }
  }
}
