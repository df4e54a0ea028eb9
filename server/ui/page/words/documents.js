// The words about a document that could not be read.

import { translated } from "../language.js";

/** These are keyed by the code of a document's problem. */
export const documentProblems = translated({
  encoding: {
    en: "Its encoding is unknown. Choose the one it was saved in.",
    ja: "文字コードを判別できません。保存したときの文字コードを選んでください。",
  },
  encrypted: {
    en: "It is protected by a password. Add a copy without one.",
    ja: "パスワードで保護されています。保護を解除したファイルを追加してください。",
  },
  no_text: {
    en: "It has no text that can be searched. It may be a scan or a picture.",
    ja: "検索できる文字がありません。スキャンや画像の可能性があります。",
  },
  too_large: { en: "It is too large to read. Split it.", ja: "大きすぎて読み取れません。分割してください。" },
  unsupported: {
    en: "This kind of file cannot be read. Save it as PDF, Word, Excel or text.",
    ja: "この形式には対応していません。PDF、Word、Excel、テキストのいずれかで保存してください。",
  },
  damaged: { en: "The file is damaged. Save it again.", ja: "ファイルが破損しています。保存し直してください。" },
  partial: { en: "Only part of it could be read.", ja: "一部しか読み取れませんでした。" },
});

export const words = translated({
  unreadable: { en: "It could not be read.", ja: "読み取れませんでした。" },
  encoding: { en: "Encoding", ja: "文字コード" },
  chooseEncoding: { en: "Choose an encoding", ja: "文字コードを選択" },
  encodingFor: { en: (script, name) => `${script} (${name})`, ja: (script, name) => `${script}（${name}）` },
});

export const scripts = translated({
  unicode: { en: "Unicode", ja: "ユニコード" },
  japanese: { en: "Japanese", ja: "日本語" },
  simplifiedChinese: { en: "Simplified Chinese", ja: "簡体字中国語" },
  traditionalChinese: { en: "Traditional Chinese", ja: "繁体字中国語" },
  korean: { en: "Korean", ja: "韓国語" },
  western: { en: "Western European", ja: "西欧言語" },
});
