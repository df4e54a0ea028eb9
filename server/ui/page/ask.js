// The view that starts a run.

import { researches } from "./api.js";
import { Composer, Draft } from "./composer.js";
import { emptyState, field, h, heading, written } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { agentDescription, agentName, dollars } from "./format.js";
import { collectionPicker, listCollections } from "./picker.js";
import { currentPlace, currentQuery, replaceQuery } from "./place.js";
import { monthNotice } from "./spend.js";
import { words } from "./words/ask.js";
import { efforts } from "./words/names.js";

class FirstDraft extends Draft {
  options = { agent: "", model: "", effort: "", cap: "", web: false };

  /** Returns the draft for the next question, which is likely to go to the same agent and collections. */
  next() {
    const draft = new FirstDraft();
    draft.options.agent = this.options.agent;
    draft.collections = new Set(this.collections);
    return draft;
  }
}

/** Back finds the draft that was on its screen, even if it has been sent. Any other way here finds the unsent one. */
function currentDraft(session) {
  const { kept } = currentPlace();
  session.kept.question ??= new FirstDraft();
  kept.draft ??= session.kept.question;
  return kept.draft;
}

/** Takes the collection that a link to this view names, and an agent that can read it. */
function followLink(draft, agents) {
  const collection = currentQuery().get("collection");
  if (collection === null) return;
  replaceQuery({});
  draft.collections = new Set([collection]);
  const readers = agents.filter(({ documents }) => documents).map(({ name }) => name);
  if (!readers.includes(draft.options.agent)) draft.options.agent = readers[0];
}

export async function askView(session, signal) {
  const { api, offer } = session;
  if (!session.may("run")) return h("div", { class: "view" }, heading(words.ask), emptyState(words.mayNotRun, words.mayNotRunAdvice));
  const draft = currentDraft(session);
  const { options } = draft;
  followLink(draft, offer.agents);
  const [me, collections] = await Promise.all([api.get("me", signal), listCollections(session, signal)]);
  const agent = () => offer.agents.find(({ name }) => name === options.agent) ?? offer.agents[0];

  const picker = collectionPicker(collections, draft.collections);
  const model = choice(offer.models.map((name) => [name, name]), options.model);
  const effort = choice(Object.entries(efforts), options.effort);
  const cap = h("input", { id: "cap", type: "number", min: 0, step: "any", inputmode: "decimal", value: options.cap });
  const web = h("input", { type: "checkbox", checked: options.web });
  const webOption = h("label", { class: "check" }, web, words.useWeb);
  const capNote = h("span", { class: "quiet" });
  const agents = h("fieldset", { class: "agents", oninput: keepOptions },
    h("legend", {}, words.agent), offer.agents.map((one) => agentCard(one, one === agent())));
  const composer = new Composer(session, draft, { id: "question", label: words.question, placeholder: words.placeholder, action: words.send, tools: capNote, send });

  function keepOptions() {
    Object.assign(options, { agent: agents.querySelector(":checked").value, model: model.value, effort: effort.value, cap: cap.value, web: web.checked });
    const { name, documents, max_cost_usd: highest } = agent();
    composer.files.button.hidden = !documents;
    picker.disabled = !documents; // to hide it would move the agents under the pointer
    webOption.hidden = !researches(name);
    cap.placeholder = highest;
    capNote.textContent = words.capNote(dollars(cap.valueAsNumber > 0 ? Math.min(cap.valueAsNumber, highest) : highest));
  }

  async function send() {
    const { name, documents } = agent();
    if (!documents && draft.attachments.size > 0) throw new Error(words.readsNoFiles(agentName(name)));
    if (cap.validity.badInput || cap.valueAsNumber <= 0) throw new Error(words.badCap);
    const message = await composer.message();
    const run = await draft.poster.post(api, "runs", {
      ...message,
      collections: documents ? message.collections : [],
      agent: name,
      model: options.model || undefined,
      effort: options.effort || undefined,
      max_cost_usd: cap.valueAsNumber || undefined,
      web: options.web && researches(name),
    });
    if (session.kept.question === draft) session.kept.question = draft.next();
    session.changed();
    if (!signal.aborted) location.hash = `#/runs/${run.id}`;
  }

  composer.input.dataset.focus = "";
  acceptDrops((dropped) => composer.files.add(dropped), signal);
  keepOptions();
  // An option that is in force is not left folded away.
  const changed = Boolean(options.model || options.effort || options.cap || options.web);
  return h("div", { class: "view ask" },
    heading(words.title), monthNotice(me.month_spend_usd, me.limits.monthly_cap_usd), composer.element, picker, agents,
    h("details", { class: "options", open: changed, oninput: keepOptions }, h("summary", {}, words.options),
      h("div", {}, offer.models.length > 1 && field(words.model, model), field(words.effort, effort), field(words.cap, cap), webOption)));
}

/** Makes a menu from pairs of a value and its name. */
function choice(entries, chosen) {
  return h("select", {}, [["", words.byDefault], ...entries].map(([value, name]) => h("option", { value, selected: value === chosen }, name)));
}

function agentCard({ name, description }, checked) {
  return h("label", { class: "card" },
    h("input", { type: "radio", name: "agent", value: name, checked }),
    written("strong", null, agentName(name)), written("span", "quiet", agentDescription(description)));
}
