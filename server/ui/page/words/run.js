// The words of a run's view.

import { counted, number, translated } from "../language.js";

export const words = translated({
  offline: {
    en: "The connection was lost. Reconnecting… The run goes on meanwhile.",
    ja: "接続が切れたため、再接続しています…。その間も実行は続きます。",
  },
  cancel: { en: "Cancel", ja: "キャンセル" },
  delete: { en: "Delete", ja: "削除" },
  confirmDelete: {
    en: "Delete this run and its files? This cannot be undone.",
    ja: "この会話と添付ファイルを削除しますか？この操作は元に戻せません。",
  },
  about: { en: (cost) => `about ${cost}`, ja: (cost) => `約${cost}` },
  ofCap: { en: (cost, cap) => `${cost} of ${cap}`, ja: (cost, cap) => `${cost} / 上限${cap}` },
  withoutSources: { en: "The answer is shown without its sources. ", ja: "出典を取得できなかったため、本文だけを表示しています。" },

  continues: {
    en: (link) => ["Carries on from ", link("an earlier run")],
    ja: (link) => [link("前の会話"), "の続き"],
  },
  reads: { en: "Reads", ja: "参照" },
  collection: { en: (name) => `${name} (collection)`, ja: (name) => `${name}（コレクション）` },
  moreFiles: { en: (n) => counted(n, "more file"), ja: (n) => `ほか${number(n)}件` },

  followUp: { en: "Follow-up", ja: "追加の質問" },
  followUpPlaceholder: { en: "Ask a follow-up", ja: "続けて質問する" },
  send: { en: "Send", ja: "送信" },
  addCollections: { en: "Collections", ja: "コレクション" },

  carryOn: { en: "Carry on", ja: "再開" },
  resumeExplained: { en: "It goes on from where it stopped.", ja: "止まったところから続けます。" },
  newCap: { en: (highest) => `New cap, up to ${highest}`, ja: (highest) => `新しい上限（最大${highest}）` },
  raiseAndCarryOn: { en: "Raise the cap and carry on", ja: "上限を上げて再開" },
  raiseAndSend: { en: "Raise the cap and send", ja: "上限を上げて送信" },
  capNeeded: { en: (needed) => `This needs a cap of at least ${needed}.`, ja: (needed) => `上限は${needed}以上にしてください。` },
  cannotRaise: {
    en: (highest) => `One run can spend at most ${highest}. `,
    ja: (highest) => `1つの会話で使えるのは${highest}までです。`,
  },
  startAfresh: { en: "Continue in a new run", ja: "新しい会話で続ける" },
  afreshExplained: {
    en: "A new run has a cap of its own. It gets the questions, answers and documents of this one.",
    ja: "新しい会話にはここまでの質問、回答、文書が引き継がれ、費用は$0から数え直します。",
  },
});
