// What the built-in agents and tools are called. Each table is keyed by the server's name for the thing.

import { translated } from "../language.js";

export const agents = translated({
  research: { en: "Research", ja: "調査" },
  "deep-research": { en: "Deep research", ja: "詳細調査" },
  support: { en: "Support", ja: "顧客サポート" },
});

/** The English is the server's, by which a built-in agent is told from an operator's of the same name. */
export const agentDescriptions = [
  {
    en: "Answers from the web or your documents, with checked citations.",
    ja: "ウェブや文書をもとに回答し、引用を出典と照合します。",
  },
  {
    en: "Plans, has sub-agents research in parallel, and writes a longer report.",
    ja: "計画を立てて複数のサブエージェントで調べ、詳しいレポートにまとめます。",
  },
  {
    en: "Answers a customer by the support policy.",
    ja: "サポート方針に沿って、お客様の問い合わせに回答します。",
  },
];

export const tools = translated({
  agent: { en: "Ask a sub-agent", ja: "サブエージェントに依頼" },
  calculate: { en: "Calculate", ja: "計算" },
  github_issue: { en: "Read a GitHub issue", ja: "GitHubのイシューを読む" },
  github_issues: { en: "List GitHub issues", ja: "GitHubのイシュー一覧を取得" },
  github_search_issues: { en: "Search GitHub issues", ja: "GitHubのイシューを検索" },
  grep_files: { en: "Find exact text", ja: "文字列を検索" },
  hand_over: { en: "Hand over to staff", ja: "担当者に引き継ぐ" },
  list_files: { en: "List the files", ja: "ファイル一覧を取得" },
  notes: { en: "Keep notes", ja: "メモを取る" },
  query_tables: { en: "Query tables", ja: "表を集計" },
  read_file: { en: "Read a file", ja: "ファイルを読む" },
  research_files: { en: "Research in the files", ja: "ファイルの調査を依頼" },
  research_web: { en: "Research on the web", ja: "ウェブの調査を依頼" },
  search_files: { en: "Search the files", ja: "ファイルを検索" },
  think: { en: "Record a decision", ja: "判断を記録" },
  view_page: { en: "Look at a page", ja: "ページを画像で確認" },
  web_fetch: { en: "Read a web page", ja: "ウェブページを読む" },
  web_search: { en: "Search the web", ja: "ウェブを検索" },
});

export const efforts = translated({
  low: { en: "Low", ja: "低" },
  medium: { en: "Medium", ja: "中" },
  high: { en: "High", ja: "高" },
  xhigh: { en: "Very high", ja: "より高い" },
  max: { en: "Highest", ja: "最高" },
});
