// Why a run stopped short.

import { translated } from "../language.js";

export const words = translated({
  canceled: { en: "The run was cancelled.", ja: "実行をキャンセルしました。" },
  refused: { en: "Claude declined to answer.", ja: "Claudeはこの質問への回答を控えました。" },
  stoppedAt: { en: (limit) => `The run stopped at ${limit}.`, ja: (limit) => `${limit}に達したため、途中で停止しました。` },
  someLimit: { en: "a limit", ja: "上限" },
  monthlyCap: {
    en: (month) => `The run stopped because too little was left of the monthly cap for ${month}. The operator can raise it.`,
    ja: (month) => `${month}の月額上限の残りが足りず、途中で停止しました。月額上限は管理者が引き上げられます。`,
  },
  forOperator: { en: "Details for the operator", ja: "管理者向けの詳細" },
});

/** This table and the next are keyed by a run's reason_code. */
export const limits = translated({
  max_cost: { en: "its spending cap", ja: "費用の上限" },
  max_turns: { en: "its limit on turns", ja: "ターン数の上限" },
  max_tool_calls: { en: "its limit on tool calls", ja: "ツール呼び出しの上限" },
  max_tokens: { en: "the limit on the length of a reply", ja: "回答の長さの上限" },
  timeout: { en: "its time limit", ja: "制限時間" },
  context_window: { en: "the most that Claude can keep in mind", ja: "Claudeが一度に扱える量の上限" },
  no_progress: { en: "the limit on repeating a step without progress", ja: "同じ手順の繰り返しの上限" },
});

export const failures = translated({
  overloaded: { en: "Claude is overloaded just now.", ja: "Claudeが混み合っています。" },
  rate_limited: { en: "Claude has had too many requests from this server just now.", ja: "Claudeへのリクエストが集中し、利用制限に達しました。" },
  unreachable: { en: "The server could not reach Claude.", ja: "サーバーからClaudeに接続できませんでした。" },
  api_error: { en: "Something went wrong on Claude's side.", ja: "Claude側で一時的なエラーが発生しました。" },
  auth: {
    en: "Claude did not accept this server's account. The operator needs to check it.",
    ja: "このサーバーのアカウントではClaudeを利用できませんでした。管理者に確認してください。",
  },
  rejected: {
    en: "Claude did not accept the request. If that happens again, tell the operator.",
    ja: "Claudeがリクエストを受け付けませんでした。繰り返す場合は管理者に連絡してください。",
  },
  agent_unavailable: {
    en: "The agent could not be started. The operator needs to check it.",
    ja: "エージェントを起動できませんでした。管理者に確認してください。",
  },
  lost_worker: { en: "The server stopped several times during this run.", ja: "実行中にサーバーが何度も停止しました。" },
  interrupted: { en: "The request was cut off.", ja: "リクエストが途中で打ち切られました。" },
  check_failed: { en: "The answer could not be checked.", ja: "回答を出典と照合できませんでした。" },
  bad_answer: { en: "Claude gave no answer that could be used.", ja: "Claudeから有効な回答を得られませんでした。" },
  other: {
    en: "Something went wrong. If that happens again, tell the operator.",
    ja: "エラーが発生しました。繰り返す場合は管理者に連絡してください。",
  },
});
