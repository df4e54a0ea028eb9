// The words of Spend, and of the notice near the monthly cap.

import { translated } from "../language.js";

export const words = translated({
  title: { en: "Spend", ja: "費用" },
  capSpent: {
    en: "The monthly cap is spent. New runs are refused until next month, or until the operator raises it.",
    ja: "今月の費用が月額上限に達しました。来月になるか、管理者が上限を引き上げるまで、新しい質問はできません。",
  },
  nearCap: {
    en: (share, cap, left) => `${share} of the monthly cap of ${cap} is spent, and ${left} is left. At the cap, runs stop until next month.`,
    ja: (share, cap, left) => `月額上限${cap}の${share}を使いました（残り${left}）。上限に達すると、来月まで質問できなくなります。`,
  },
  spentIn: { en: (month) => `Spent in ${month}`, ja: (month) => `${month}の費用` },
  left: { en: "Left of the cap", ja: "上限までの残り" },
  noCap: { en: "No cap", ja: "上限なし" },
  saved: { en: "Saved by caching", ja: "キャッシュによる節約額" },
  partlyUnconfirmed: {
    en: (billed, unconfirmed) => ["Of what is spent, ", billed, " was billed and ", unconfirmed,
      " is unconfirmed: the most that requests which were cancelled or cut off can have cost on top."],
    ja: (billed, unconfirmed) => ["このうち確定分は", billed, "、未確定分は", unconfirmed,
      "です。未確定分は、キャンセルや切断で終わったリクエストにかかった可能性のある最大額です。"],
  },
  none: { en: "No run has spent anything this month", ja: "今月の費用はまだありません" },
  noneAdvice: { en: "The chart appears with the first one.", ja: "費用が発生すると、ここにグラフが表示されます。" },
  undrawn: {
    en: (amount) => `${amount} of the total is not drawn, such as classification and runs that were deleted.`,
    ja: (amount) => `合計のうち${amount}（分類や、削除した履歴の費用など）は、グラフと表に含まれていません。`,
  },

  chartTitle: { en: (month) => `${month}, by day in UTC`, ja: (month) => `${month}の推移（日付はUTC）` },
  thatDay: { en: "That day", ja: "当日分" },
  earlierDays: { en: "Earlier days", ja: "前日までの累計" },
  chartSummary: {
    en: (month, spent) => `Spend in ${month}: ${spent}. A table follows.`,
    ja: (month, spent) => `${month}の費用は${spent}です。このあとに表があります。`,
  },
  bar: { en: (day, cost, total) => `${day}: ${cost}, ${total} in all`, ja: (day, cost, total) => `${day}：${cost}（累計${total}）` },
  monthlyCap: { en: (cap) => `Monthly cap ${cap}`, ja: (cap) => `月額上限 ${cap}` },

  byDay: { en: "Spend by day", ja: "日別の費用" },
  day: { en: "Day", ja: "日付" },
  spent: { en: "Spent", ja: "費用" },
  soFar: { en: "Month so far", ja: "累計" },
  byAgent: { en: "By agent and model", ja: "エージェント・モデル別" },
  agentAndModel: { en: "Agent and model", ja: "エージェントとモデル" },
  requests: { en: "Requests", ja: "リクエスト" },
  billed: { en: "Billed", ja: "確定" },
  unconfirmed: { en: "Unconfirmed", ja: "未確定" },
});
