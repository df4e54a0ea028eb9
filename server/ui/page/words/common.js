// Words that several views use.

import { translated } from "../language.js";

export const common = translated({
  loading: { en: "Loading…", ja: "読み込み中…" },
  tryAgain: { en: "Try again", ja: "再試行" },
  showMore: { en: "Show more", ja: "さらに表示" },
  showAll: { en: "Show all", ja: "全文を表示" },
  showLess: { en: "Show less", ja: "折りたたむ" },
  serverIsBack: { en: "The connection failed, and is now back. Try again.", ja: "接続が回復しました。もう一度お試しください。" },
  withUnconfirmed: {
    en: (billed, unconfirmed) => `${billed} + ${unconfirmed} unconfirmed`,
    ja: (billed, unconfirmed) => `${billed}＋未確定${unconfirmed}`,
  },
  handedOver: { en: "Handed over", ja: "引き継ぎ" },
});

/** These are keyed by the status of a run. */
export const statuses = translated({
  queued: { en: "Queued", ja: "実行待ち" },
  running: { en: "Running", ja: "実行中" },
  waiting: { en: "Needs approval", ja: "承認待ち" },
  done: { en: "Done", ja: "完了" },
  limit: { en: "Stopped at a limit", ja: "上限で停止" },
  canceled: { en: "Cancelled", ja: "キャンセル済み" },
  refused: { en: "Refused", ja: "回答拒否" },
  failed: { en: "Failed", ja: "失敗" },
  interrupted: { en: "Interrupted", ja: "中断" },
});
