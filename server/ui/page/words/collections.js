// The words of the Collections views.

import { counted, number, translated } from "../language.js";

/** These are keyed by the status of a document. */
export const statuses = translated({
  ready: { en: "Ready", ja: "検索可能" },
  reading: { en: "Being read", ja: "読み取り中" },
  partial: { en: "Read in part", ja: "一部のみ読み取り" },
  unread: { en: "Not read", ja: "読み取り不可" },
});

export const words = translated({
  title: { en: "Collections", ja: "コレクション" },
  purpose: {
    en: "A collection is a set of documents that your team shares. Add them once, and anyone can ask them.",
    ja: "コレクションは、チームで共有する文書のまとまりです。一度追加すれば、誰でもその内容について質問できます。",
  },
  noCollections: { en: "No collections yet", ja: "コレクションはまだありません" },
  makeTheFirst: { en: "Name the first one above.", ja: "上の欄に名前を入力して作成してください。" },
  askForOne: { en: "Those that your team makes will be listed here.", ja: "チームで作成したコレクションがここに表示されます。" },
  cannotCurate: {
    en: (right) => `Your token cannot change collections. Ask the operator for one with the right “${right}”.`,
    ja: (right) => `このトークンではコレクションを変更できません。変更の権限（${right}）があるトークンを管理者に依頼してください。`,
  },
  newName: { en: "Name of a new collection", ja: "新しいコレクションの名前" },
  make: { en: "Create", ja: "作成" },
  badName: {
    en: "Give it a name such as Handbook, with no slash and no dot at the start.",
    ja: "「社内規程」のような名前を入力してください。スラッシュと、先頭のピリオドは使えません。",
  },
  documentsOfSize: {
    en: (n, size) => (n === 0 ? "No documents" : `${counted(n, "document")} · ${size}`),
    ja: (n, size) => (n === 0 ? "文書なし" : `文書${number(n)}件 · ${size}`),
  },
  offered: { en: "Operator's folder", ja: "管理者のフォルダー" },
  isOffered: {
    en: "This is a folder on the server. It follows the files there, and only the operator can change them.",
    ja: "サーバー上のフォルダーです。中のファイルが自動で反映され、変更できるのは管理者だけです。",
  },
  someReading: { en: (n) => `${number(n)} being read`, ja: (n) => `読み取り中${number(n)}件` },
  someUnread: { en: (n) => `${number(n)} not read`, ja: (n) => `読み取り不可${number(n)}件` },

  askThis: { en: "Ask this collection", ja: "このコレクションに質問" },
  deleteCollection: { en: "Delete collection", ja: "コレクションを削除" },
  confirmDelete: {
    en: (name) => `Delete “${name}” and all its documents? Earlier answers will lose their originals. This cannot be undone.`,
    ja: (name) => `「${name}」とその文書をすべて削除しますか？過去の回答から原本を開けなくなります。この操作は元に戻せません。`,
  },
  status: { en: "Status", ja: "状態" },
  allDocuments: { en: "All documents", ja: "すべての文書" },
  noDocuments: { en: "No documents yet", ja: "文書はまだありません" },
  noneWithStatus: { en: "No document has this status", ja: "この状態の文書はありません" },
  pages: { en: (n) => counted(n, "page"), ja: (n) => `${number(n)}ページ` },
  details: { en: "Details", ja: "詳細（英語）" },
  encodingUnknown: {
    en: "Its encoding could not be told. Ask whoever looks after this collection to save it as UTF-8.",
    ja: "文字コードを判別できません。このコレクションの担当者に、ユニコード（UTF-8）で保存し直すよう依頼してください。",
  },
  replace: { en: "Replace", ja: "差し替え" },
  replaceNamed: { en: (name) => `Replace ${name}`, ja: (name) => `「${name}」を差し替え` },
  otherKind: {
    en: (extension) => `Choose a ${extension} file. For another kind, add it and remove this one.`,
    ja: (extension) => `${extension}ファイルを選んでください。形式を変える場合は、新しいファイルを追加してからこの文書を削除してください。`,
  },
  remove: { en: "Remove", ja: "削除" },
  removeNamed: { en: (name) => `Remove ${name}`, ja: (name) => `「${name}」を削除` },
  confirmRemove: {
    en: (name) => `Remove “${name}”? Earlier answers will lose this original. This cannot be undone.`,
    ja: (name) => `「${name}」を削除しますか？過去の回答から原本を開けなくなります。この操作は元に戻せません。`,
  },

  addFiles: { en: "Add files", ja: "ファイルを追加" },
  dropAdvice: { en: (limit) => `Or drop them here. Each may be up to ${limit}.`, ja: (limit) => `ここにドロップしても追加できます。1件あたり${limit}までです。` },
  confirmReplace: {
    en: (n, name) => `“${name}”${n > 1 ? ` and ${number(n - 1)} more are` : " is"} already here. Replace? Cancel adds only the new files.`,
    ja: (n, name) => `「${name}」${n > 1 ? `ほか${number(n - 1)}件` : ""}はすでにあります。差し替えますか？キャンセルすると、新しいファイルだけを追加します。`,
  },
  progress: { en: "Progress", ja: "進行状況" },
  adding: { en: (n, all) => `Adding ${number(n)} of ${number(all)}…`, ja: (n, all) => `${number(all)}件中${number(n)}件目を追加しています…` },
  added: {
    en: (n, failed) => `Added ${counted(n, "file")}.${failed > 0 ? ` Could not add ${number(failed)}:` : ""}`,
    ja: (n, failed) => `${number(n)}件を追加しました。${failed > 0 ? `次の${number(failed)}件は追加できませんでした。` : ""}`,
  },
  stop: { en: "Stop", ja: "中止" },
  notAFile: {
    en: "It is a folder, or cannot be opened. To add a folder, open it and choose its files.",
    ja: "フォルダーか、開けないファイルです。フォルダーの場合は、中のファイルを選んでください。",
  },
});
