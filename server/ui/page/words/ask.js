// The words of Ask, and of the box in which a message is written.

import { counted, number, translated } from "../language.js";

export const words = translated({
  ask: { en: "Ask", ja: "質問" },
  title: { en: "What do you want to find out?", ja: "何を調べますか？" },
  mayNotRun: { en: "This token may not start runs", ja: "このトークンでは質問できません" },
  mayNotRunAdvice: {
    en: "Ask the operator for one with the right “run”.",
    ja: "実行の権限（run）があるトークンを、管理者に依頼してください。",
  },
  question: { en: "Question", ja: "質問" },
  placeholder: { en: "Ask a question", ja: "質問を入力" },
  send: { en: "Ask", ja: "質問する" },
  noQuestion: { en: "Write a question first.", ja: "質問を入力してください。" },

  agent: { en: "Agent", ja: "エージェント" },
  collections: { en: "Collections to read", ja: "参照するコレクション" },
  documents: { en: (n) => counted(n, "document"), ja: (n) => `${number(n)}件` },
  options: { en: "Options", ja: "詳細設定" },
  model: { en: "Model", ja: "モデル" },
  effort: { en: "Effort", ja: "思考の深さ" },
  byDefault: { en: "Default", ja: "既定" },
  cap: { en: "Cap in dollars", ja: "費用の上限（米ドル）" },
  capNote: { en: (cap) => `Cap: ${cap}`, ja: (cap) => `上限 ${cap}` },
  badCap: { en: "The cap must be an amount above zero, or empty.", ja: "上限には0より大きい金額を入力するか、空欄にしてください。" },
  useWeb: { en: "Use the web as well as the documents", ja: "文書に加えてウェブも調べる" },

  attach: { en: "Attach files", ja: "ファイルを添付" },
  attachedFiles: { en: "Attached files", ja: "添付ファイル" },
  remove: { en: (name) => `Remove ${name}`, ja: (name) => `${name}を外す` },
  uploading: { en: "Uploading…", ja: "アップロード中…" },
  reading: { en: "Reading…", ja: "読み取り中…" },
  wrongEncoding: { en: "It cannot be read in this encoding. Choose another.", ja: "この文字コードでは読み取れません。別のものを選んでください。" },
  notAttached: {
    en: (name) => `${name} could not be attached. Remove it, then ask again.`,
    ja: (name) => `${name}を添付できませんでした。このファイルを外してから送信してください。`,
  },
  readsNoFiles: {
    en: (agent) => `${agent} does not read files. Remove them, or choose another agent.`,
    ja: (agent) => `「${agent}」はファイルを読みません。ファイルを外すか、別のエージェントを選んでください。`,
  },
});
