// The words of Approvals, and of the card on which a call is decided.

import { counted, listed, number, translated } from "../language.js";

export const words = translated({
  title: { en: "Approvals", ja: "承認" },
  none: { en: "Nothing is waiting", ja: "承認待ちの操作はありません" },
  noneAdvice: {
    en: "When an agent wants to use a tool that needs approval, the call appears here.",
    ja: "エージェントが承認の必要なツールを使おうとすると、ここに表示されます。",
  },
  waiting: { en: (n) => `${counted(n, "run")} waiting, the oldest first`, ja: (n) => `承認待ち${number(n)}件（古い順）` },
  openRun: { en: "Open the run", ja: "会話を開く" },

  allow: { en: (tool) => ["Allow ", tool, " with this input?"], ja: (tool) => ["この内容で ", tool, " を実行してよいですか？"] },
  allowAgain: { en: (tool) => ["Run ", tool, " again with this input?"], ja: (tool) => ["この内容で ", tool, " をもう一度実行しますか？"] },
  unknownOutcome: {
    en: "This call began, and the run was interrupted before it reported back, so it may have taken effect. " +
      "Approving runs it again. Denying tells Claude that the outcome is unknown.",
    ja: "この操作は結果が返る前に中断されたため、すでに反映されている可能性があります。" +
      "承認するともう一度実行します。却下すると、結果は不明であるとClaudeに伝えます。",
  },
  doubtAndRisk: {
    en: (doubt, risk) => `Claude recorded both doubt (${doubt}) and risk (${risk}).`,
    ja: (doubt, risk) => `Claudeの判断に、不確かな点（${doubt}）とリスク（${risk}）の両方が記録されています。`,
  },
  repeatedKeys: {
    en: (keys) => `The input repeats ${listed(keys)}. The tool gets every value, and may act on any of them.`,
    ja: (keys) => `入力の中で ${listed(keys)} が重複しています。ツールにはすべての値が渡され、どの値が使われるかはわかりません。`,
  },
  mayNotApprove: {
    en: "This token may not approve or deny calls. Ask someone whose token has the right “approve”.",
    ja: "このトークンでは承認や却下ができません。承認の権限（approve）を持つ方に依頼してください。",
  },
  reason: { en: "Reason", ja: "理由" },
  optionalReason: { en: "Reason (optional)", ja: "理由（任意）" },
  approve: { en: "Approve", ja: "承認" },
  deny: { en: "Deny", ja: "却下" },

  approved: { en: "Approved.", ja: "承認しました。" },
  denied: { en: "Denied.", ja: "却下しました。" },
  approvedBy: { en: (who, when) => [`Approved by ${who}, `, when, "."], ja: (who, when) => [`${who}が承認しました（`, when, "）。"] },
  deniedBy: { en: (who, when) => [`Denied by ${who}, `, when, "."], ja: (who, when) => [`${who}が却下しました（`, when, "）。"] },
  someoneElse: { en: "someone else", ja: "ほかの担当者" },
  because: { en: (reason) => ` Reason: ${reason}`, ja: (reason) => `理由：${reason}` },
  notApplied: { en: "Your decision was not applied. ", ja: "この操作は反映されませんでした。" },
  runDeleted: { en: "The run was deleted.", ja: "この会話は削除されました。" },
  runCanceled: { en: "The run was cancelled.", ja: "実行はキャンセルされました。" },
  noLongerWaits: { en: "The call no longer waits.", ja: "この操作は承認待ちではなくなりました。" },
});
