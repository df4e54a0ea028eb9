// Words that several views use.

import { translated } from "../language.js";

export const common = translated({
  loading: { en: "Loading…", ja: "読み込み中…" },
  tryAgain: { en: "Try again", ja: "再試行" },
  showMore: { en: "Show more", ja: "さらに表示" },
});
