// The words of a report, and of the original beside it.

import { counted, number, translated } from "../language.js";

export const words = translated({
  saveAs: { en: (format) => `Save as ${format}`, ja: (format) => `${format}で保存` },
  evidence: { en: "Evidence", ja: "根拠" },
  original: { en: "The original", ja: "原本" },
  download: { en: "Download", ja: "ダウンロード" },
  close: { en: "Close", ja: "閉じる" },
  page: { en: "Page", ja: "ページ" },
  previousPage: { en: "Previous page", ja: "前のページ" },
  nextPage: { en: "Next page", ja: "次のページ" },
  sheet: { en: "Sheet", ja: "シート" },
  earlierPart: { en: "Show what comes before", ja: "前の部分を表示" },
  laterPart: { en: "Show what comes next", ja: "続きを表示" },
  lastRow: { en: (n) => `The last row is ${number(n)}.`, ja: (n) => `最終行は${number(n)}行目です。` },
  backToPlace: { en: "Back to the citation", ja: "引用箇所へ" },
  zoom: { en: "Zoom", ja: "拡大" },
  asText: { en: "Text", ja: "テキスト" },
  pictureOfPage: { en: (n) => `Page ${n} of the original`, ja: (n) => `原本の${n}ページ` },
  noText: { en: "This page has no text.", ja: "このページに文字はありません。" },
  hiddenRow: { en: "The sheet hides this row", ja: "シートで非表示の行" },
  otherColumns: {
    en: (n) => `Not shown: ${counted(n, "more column")}. The download has them all.`,
    ja: (n) => `ほかの${number(n)}列は表示していません。ダウンロードすると確認できます。`,
  },
  gone: {
    en: "The original is gone: it was removed or replaced after this answer. What is quoted is as it was read.",
    ja: "原本は、この回答の後に削除されたか差し替えられました。引用は読み取った時点の内容です。",
  },
  notHeld: { en: "The server does not hold the original of this source.", ja: "この出典の原本はサーバーにありません。" },
  pageHasSecret: {
    en: "This page holds a key, token or password. Only its text is shown, with those masked, and the file cannot be downloaded.",
    ja: "このページには鍵、トークン、またはパスワードが含まれます。それらを伏せたテキストのみ表示し、ファイルはダウンロードできません。",
  },
  fileHasSecret: {
    en: "This file cannot be downloaded, since it holds a key, token or password.",
    ja: "鍵、トークン、またはパスワードが含まれるため、このファイルはダウンロードできません。",
  },
  notDrawn: { en: "The page could not be drawn, so its text is shown.", ja: "ページを描画できなかったため、テキストを表示しています。" },
  placeIsLost: { en: "The cited words could not be found on this page.", ja: "このページで引用箇所を特定できませんでした。" },
  placeIsQueried: {
    en: "Nothing is marked, since the citation is the result of a query and not one place in this file.",
    ja: "この引用はクエリの結果で、ファイル内の特定の箇所ではないため、強調表示はありません。",
  },
});
