// The words of an agent's activity, beside its answer.

import { counted, number, translated } from "../language.js";

export const words = translated({
  activity: { en: "Activity", ja: "作業の経過" },
  turns: { en: (n) => counted(n, "turn"), ja: (n) => `${number(n)}ターン` },
  toolCalls: { en: (n) => counted(n, "tool call"), ja: (n) => `ツール${number(n)}回` },
  subAgents: { en: (n) => counted(n, "sub-agent"), ja: (n) => `サブエージェント${number(n)}件` },
  showEarlier: { en: (n) => `Show ${counted(n, "earlier step")}`, ja: (n) => `これより前の${number(n)}件を表示` },
  working: { en: "Working on it…", ja: "作業しています…" },
  plainAnswer: {
    en: "This earlier answer is shown as plain text, without any citations or checks.",
    ja: "この回答は、引用や照合結果を省いた本文だけを表示しています。",
  },

  thinking: { en: "Thinking", ja: "思考" },
  wrote: { en: "Wrote", ja: "途中の発言" },
  note: { en: "Note to Claude", ja: "Claudeへの指示" },
  compaction: { en: "Summarised earlier turns", ja: "これまでのやり取りを要約" },
  requestFailed: { en: "A request failed", ja: "リクエストに失敗" },
  requestStopped: { en: "A request was stopped", ja: "リクエストを中止" },
  approved: { en: "Approved", ja: "承認" },
  denied: { en: "Denied", ja: "却下" },
  decidedBy: { en: (who) => `by ${who}`, ja: (who) => `担当：${who}` },

  input: { en: (tool) => ["Input of ", tool], ja: (tool) => [tool, " への入力"] },
  result: { en: "Result", ja: "結果" },
  callRunning: { en: "running", ja: "実行中" },
  callWaiting: { en: "needs approval", ja: "承認待ち" },
  callPaused: { en: "paused", ja: "一時停止" },
  callStopped: { en: "stopped", ja: "中止" },
  callDenied: { en: "denied", ja: "却下" },
  callNotRun: { en: "not run", ja: "未実行" },
  callFailed: { en: "failed", ja: "失敗" },
  callDone: { en: "done", ja: "完了" },
  callUnknown: { en: "may have taken effect", ja: "反映された可能性あり" },
  unknownOutcome: {
    en: (tool) => ["A call of ", tool, " did not report back, and may have taken effect. Check before you repeat it."],
    ja: (tool) => [tool, " の結果を確認できませんでした。すでに反映されている可能性があるため、やり直す前に確認してください。"],
  },
});
