// Why a request was refused, or did not get through.

import { counted, number, translated } from "../language.js";

/** These are keyed by the code of a problem. The first few are the page's own. */
export const problems = translated({
  server_unreachable: {
    en: "The server cannot be reached. Check the connection.",
    ja: "サーバーに接続できません。通信状況を確認してください。",
  },
  token_withdrawn: {
    en: "Your token is no longer accepted. Sign in with another.",
    ja: "このトークンは使えなくなりました。別のトークンでログインしてください。",
  },

  needs_new_run: {
    en: "This run searches the web, so it cannot be given your files.",
    ja: "この会話はウェブ検索を使っているため、ファイルを追加できません。",
  },
  unauthorized: {
    en: "That token is unknown or revoked. Check that it was copied whole, or ask the operator for a new one.",
    ja: "トークンが正しくないか、失効しています。最後までコピーできているか確認するか、管理者に再発行を依頼してください。",
  },
  cross_site: {
    en: "The server took this for a request from another site. Ask the operator to check the proxy.",
    ja: "別のサイトからのリクエストと判断されました。プロキシの設定を管理者に確認してください。",
  },
  malformed: { en: "The request did not arrive whole. Try again.", ja: "リクエストが正しく届きませんでした。もう一度お試しください。" },
  no_run: { en: "There is no such run. It may have been deleted.", ja: "この会話は見つかりません。削除された可能性があります。" },
  not_found: { en: "That was not found. It may have been deleted.", ja: "対象が見つかりません。削除された可能性があります。" },
  no_route: {
    en: "The server does not know this request. Reload the page.",
    ja: "サーバーがこの操作に対応していません。ページを再読み込みしてください。",
  },
  busy: {
    en: "The run is still at work. Wait for it to stop, or cancel it.",
    ja: "まだ実行中です。終わるまで待つか、キャンセルしてください。",
  },
  waiting: {
    en: "The run waits for a decision. Approve or deny the call, or cancel the run.",
    ja: "承認待ちの操作があります。承認か却下をするか、実行をキャンセルしてください。",
  },
  nothing_to_resume: { en: "The run has nothing left to do.", ja: "再開できる作業はありません。" },
  no_collection: { en: "There is no such collection. It may have been deleted.", ja: "コレクションが見つかりません。削除された可能性があります。" },
  no_document: { en: "The document is no longer there. Add it again.", ja: "文書が見つかりません。もう一度追加してください。" },
  read_only: {
    en: "This collection is a folder of the operator's, and cannot be changed here.",
    ja: "このコレクションは管理者が提供しているフォルダのため、ここでは変更できません。",
  },
  empty: { en: "The file is empty.", ja: "ファイルが空です。" },
  secret: {
    en: "It looks like a file of passwords or keys, so it was not stored.",
    ja: "パスワードや鍵のファイルと思われるため、保存しませんでした。",
  },
  quota: {
    en: "Your team's space for documents is full. Delete runs or documents, or ask the operator for more.",
    ja: "文書の保存容量がいっぱいです。不要な履歴や文書を削除するか、管理者に相談してください。",
  },
  queue_full: {
    en: "Too many of your team's runs are queued. Try again in a moment.",
    ja: "実行待ちの質問が多すぎます。しばらくしてからもう一度お試しください。",
  },
  unavailable: {
    en: "The server cannot do this just now. Try again in a moment.",
    ja: "サーバーが一時的に応答できません。しばらくしてからもう一度お試しください。",
  },
});

export const words = translated({
  missingRight: {
    en: (right) => `This token may not do that. Ask the operator for one with the right “${right}”.`,
    ja: (right) => `このトークンには必要な権限（${right}）がありません。管理者に依頼してください。`,
  },
  monthlyCap: {
    en: (month, cap) => `Too little is left of the monthly cap of ${cap} for ${month}. Wait for next month, or ask the operator to raise it.`,
    ja: (month, cap) => `${month}の月額上限（${cap}）の残りが足りません。来月まで待つか、管理者に引き上げを依頼してください。`,
  },
  capUsed: {
    en: (spent, cap) => `This run has spent ${spent}, and a cap of ${cap} leaves too little to go on.`,
    ja: (spent, cap) => `この会話ではすでに${spent}を使っており、上限${cap}のままでは続けられません。`,
  },
  capTooSmall: { en: "The cap is too low to pay for an answer. Raise it.", ja: "費用の上限が低すぎて回答できません。上限を引き上げてください。" },
  capTooHigh: { en: (highest) => `The cap can be at most ${highest}.`, ja: (highest) => `上限は${highest}以下にしてください。` },
  capTooLow: { en: (cap) => `Enter a cap above ${cap}.`, ja: (cap) => `${cap}より大きい金額を入力してください。` },
  overLimit: { en: (limit) => `Larger than the limit of ${limit}. Split it.`, ja: (limit) => `サイズが上限の${limit}を超えています。分割してください。` },
  tooLarge: { en: "That is too large to send.", ja: "サイズが大きすぎて送信できません。" },
  tooManyFiles: { en: (n) => `A question can have ${counted(n, "file")}.`, ja: (n) => `添付できるファイルは${number(n)}件までです。` },
  serverFailed: {
    en: (id) => `The server failed. If it happens again, tell the operator that it was request ${id}.`,
    ja: (id) => `サーバーでエラーが発生しました。繰り返す場合は、リクエストID ${id} を管理者に伝えてください。`,
  },
  refused: { en: (detail) => `The request was refused: ${detail}`, ja: (detail) => `リクエストは受け付けられませんでした（${detail}）。` },
  status: { en: (status) => `The server answered with status ${status}.`, ja: (status) => `サーバーからエラーが返されました（ステータス${status}）。` },
});
