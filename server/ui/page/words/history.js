// The words of History.

import { counted, number, translated } from "../language.js";

export const words = translated({
  title: { en: "History", ja: "履歴" },
  search: { en: "Search questions", ja: "質問を検索" },
  status: { en: "Status", ja: "状態" },
  anyStatus: { en: "Any status", ja: "すべての状態" },
  runs: { en: (n) => counted(n, "run"), ja: (n) => `${number(n)}件` },
  runsSoFar: { en: (n) => `${counted(n, "run")} so far`, ja: (n) => `${number(n)}件を表示中` },
  noMatch: { en: "No run matches", ja: "条件に合う履歴はありません" },
  noMatchAdvice: {
    en: "Search looks for every word in the first question of a run.",
    ja: "入力した語句をすべて含むものを、最初の質問の中から探します。",
  },
  noRuns: { en: "No runs yet", ja: "履歴はまだありません" },
  noRunsAdvice: {
    en: (link) => [link("Ask a question"), " and it will be kept here."],
    ja: (link) => [link("質問する"), "と、ここに履歴が残ります。"],
  },
});
