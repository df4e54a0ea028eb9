// The words around every view: signing in, and the sidebar.

import { translated } from "../language.js";

export const words = translated({
  signIn: { en: "Sign in", ja: "ログイン" },
  signInTitle: { en: "Sign in to shirabe", ja: "shirabeにログイン" },
  signInHelp: {
    en: (serve, create) => ["Open the link that ", serve, " printed, or paste a token from ", create, "."],
    ja: (serve, create) => [serve, " が表示したリンクを開くか、", create, " で発行したトークンを貼り付けてください。"],
  },
  token: { en: "Token", ja: "トークン" },
  noToken: { en: "Paste a token first.", ja: "トークンを入力してください。" },
  signOut: { en: "Sign out", ja: "ログアウト" },

  skip: { en: "Skip to the content", ja: "本文へ移動" },
  mainNavigation: { en: "Main", ja: "メインメニュー" },
  ask: { en: "Ask", ja: "質問" },
  collections: { en: "Collections", ja: "コレクション" },
  history: { en: "History", ja: "履歴" },
  approvals: { en: "Approvals", ja: "承認" },
  handOvers: { en: "Hand-overs", ja: "引き継ぎ" },
  spend: { en: "Spend", ja: "費用" },
  recent: { en: "Recent", ja: "最近の質問" },
  recentRuns: { en: "Recent runs", ja: "最近の質問" },

  cannotShow: { en: "This cannot be shown", ja: "表示できません" },
  noPage: { en: "There is no page at this address.", ja: "このアドレスのページはありません。" },
});
