// The words of hand-overs.

import { translated } from "../language.js";

export const words = translated({
  title: { en: "Hand-overs", ja: "引き継ぎ" },
  open: { en: "Open", ja: "未対応" },
  closed: { en: "Handled", ja: "対応済み" },
  noneOpen: { en: "No hand-over is open", ja: "未対応の引き継ぎはありません" },
  noneOpenAdvice: {
    en: "When an agent passes a conversation to a person, it appears here with the reason.",
    ja: "エージェントが担当者に引き継いだ会話が、理由とともにここに表示されます。",
  },
  noneClosed: { en: "None has been handled yet", ja: "対応済みの引き継ぎはありません" },
  noneClosedAdvice: { en: "A hand-over moves here when it is marked as handled.", ja: "対応済みにした引き継ぎが、ここに表示されます。" },
  customer: { en: (name) => `Customer ${name}`, ja: (name) => `お客様：${name}` },
  close: { en: "Mark as handled", ja: "対応済みにする" },
  reopen: { en: "Open again", ja: "未対応に戻す" },
  closedBy: { en: (who, when) => [`Handled by ${who}, `, when], ja: (who, when) => [`${who}が対応（`, when, "）"] },
  cardTitle: { en: "Handed over to a member of staff", ja: "担当者に引き継ぎました" },
  reason: { en: "Reason", ja: "理由" },
  summary: { en: "Summary", ja: "経緯" },
});
