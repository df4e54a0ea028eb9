package report

import (
	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

func english() *words {
	return &words{
		lang: "en", space: " ", comma: ", ", colon: ": ", quoted: "“%s”", warning: " (⚠ %s)",
		missing: "What is missing", sources: "Sources", checks: "Checks", opinion: "A model's opinion", steps: "Steps taken",
		stoppedAt:    "The research stopped at %s. This is the work so far, and it may be incomplete.",
		unfinished:   "The research did not finish (%s). This is the work so far.",
		nothingFound: "Nothing was found. No source was retrieved, so nothing here rests on evidence.",
		nothingCited: "This answer cites no source.",
		denied:       "not allowed", notStarted: "not started", cutOff: "cut short by %s", failed: "no answer came back",
		undated: "undated", page: "p. %s", pageList: "pp. %s", notes: "cited in %s", more: "and %d more",
		searched: "Files searched: %d. Skipped: %d.", consulted: "Sources seen: %d. Cited: %d.", skippedFiles: "Files that could not be searched",
		pending: "%d more were still being indexed at the last search of the whole folder.",
		meaning: "A program compared the answer with its sources. “Found” means that the words or the figure are there, not that they prove the claim.",
		ofTotal: "%d of %d found", counted: "%d %s",
		judged:    "A model was asked whether each passage supports its sentence. Citations read: %d. Judged to support it: %d. This is an opinion, not a check, and it can be wrong.",
		notJudged: "A model was asked whether each passage supports its sentence, and gave no answer. The checks are not affected.",
		report:    "Research report", passage: "Passage %d", close: "Close", hint: "Select a number to read the passage behind it.",
		inSource: "This passage is in the source",
		noted:    "A note was sent to Claude", usage: "%s · turns: %d · tokens in: %s (%.0f%% cached) · tokens out: %s · run %s", estimate: "about %s",
		unconfirmed: " + $%.4f unconfirmed",
		kinds: map[shirabe.CheckKind]string{
			shirabe.CheckCitation: "Citations", shirabe.CheckQuote: "Quotations", shirabe.CheckFigure: "Figures", shirabe.CheckLink: "Links",
		},
		statuses: map[shirabe.CheckStatus]string{shirabe.Found: "Found", shirabe.NotFound: "Not found", shirabe.Unchecked: "Unchecked"},
		reasons: map[string]string{
			check.WhyUnknownSource: "cites a source that was never retrieved",
			check.WhyNotInSource:   "these words are not in the source",
			check.WhyOtherSource:   "these words are from another source or page",
			check.WhyNotInPassage:  "figure not in the cited passage",
			check.WhyOperands:      "calculated from figures that are not cited",
			check.WhyNotRetrieved:  "this link was never retrieved",
			check.WhyUncited:       "no citation to check it against",
			check.WhyFromQuestion:  "figure taken from the question",
			check.WhyMentioned:     "link mentioned, but not opened",
			check.WhyNotFetched:    "the page could not be fetched to check it",
			check.WhyUnreadable:    "the source has no text to check it against",
		},
		limits: map[string]string{
			"": "a limit", "max_cost": "the spending cap", "max_turns": "the turn limit", "max_tool_calls": "the limit on tool calls",
			"max_tokens": "the limit on the length of a reply", "timeout": "the time limit", "context_window": "the end of the context window",
			"no_progress": "the limit on repeated steps",
		},
		opinions: map[string]string{check.Partly: "only partly supported", check.Unsupported: "not supported"},
	}
}

func japanese() *words {
	return &words{
		lang: "ja", comma: "、", colon: "：", quoted: "「%s」", warning: "（⚠ %s）",
		missing: "調べきれなかったこと", sources: "出典", checks: "照合結果", opinion: "モデルの見解", steps: "調査の手順",
		stoppedAt:    "%sに達したため、調査を途中で終えました。以下はその時点までの結果で、不完全な可能性があります。",
		unfinished:   "調査は完了していません（%s）。以下はその時点までの結果です。",
		nothingFound: "何も見つかりませんでした。資料を取得できなかったため、この内容に裏付けはありません。",
		nothingCited: "この回答は出典を示していません。",
		denied:       "許可されませんでした", notStarted: "着手できませんでした", cutOff: "%sに達して中断しました", failed: "回答を得られませんでした",
		undated: "日付不明", page: "%sページ", pageList: "%sページ", notes: "注 %s", more: "ほか%d件",
		searched: "検索したファイルは%d件、検索できなかったファイルは%d件です。", consulted: "参照した資料%d件のうち、%d件を引用しています。", skippedFiles: "検索できなかったファイル",
		pending: "ほか%d件は、最後にフォルダ全体を検索した時点で索引の作成中でした。",
		meaning: "回答と出典をプログラムで照合しました。「一致」はその語句や数値が出典にあるという意味で、主張の正しさを保証するものではありません。",
		ofTotal: "%[2]d件中%[1]d件が一致", counted: "%[2]s%[1]d件",
		judged:    "引用箇所が本文を裏付けているかをモデルに尋ねたところ、%d件中%d件で裏付けありとの回答でした。これは照合ではなく見解であり、誤ることがあります。",
		notJudged: "引用箇所が本文を裏付けているかをモデルに尋ねましたが、回答を得られませんでした。照合結果には影響しません。",
		report:    "調査レポート", passage: "引用箇所 %d", close: "閉じる", hint: "番号を選ぶと、根拠となる箇所が開きます。",
		inSource: "この箇所は出典にあります",
		noted:    "Claude に指示を送信", usage: "%s · %dターン · 入力%sトークン（キャッシュ%.0f%%）· 出力%sトークン · 実行 ID %s", estimate: "約%s",
		unconfirmed: " + 未確定 $%.4f",
		kinds: map[shirabe.CheckKind]string{
			shirabe.CheckCitation: "引用箇所", shirabe.CheckQuote: "引用文", shirabe.CheckFigure: "数値", shirabe.CheckLink: "リンク",
		},
		statuses: map[shirabe.CheckStatus]string{shirabe.Found: "一致", shirabe.NotFound: "不一致", shirabe.Unchecked: "未照合"},
		reasons: map[string]string{
			check.WhyUnknownSource: "取得していない資料を引用しています",
			check.WhyNotInSource:   "この文言は出典にありません",
			check.WhyOtherSource:   "別の資料またはページの文言です",
			check.WhyNotInPassage:  "この数値は引用箇所にありません",
			check.WhyOperands:      "出典のない数値から計算されています",
			check.WhyNotRetrieved:  "取得していないリンクです",
			check.WhyUncited:       "出典が示されていません",
			check.WhyFromQuestion:  "質問に含まれていた数値です",
			check.WhyMentioned:     "記載はありますが、開いていないリンクです",
			check.WhyNotFetched:    "ページを取得できず、照合できませんでした",
			check.WhyUnreadable:    "出典に照合できるテキストがありません",
		},
		limits: map[string]string{
			"": "上限", "max_cost": "費用の上限", "max_turns": "ターン数の上限", "max_tool_calls": "ツール呼び出しの上限",
			"max_tokens": "回答の長さの上限", "timeout": "制限時間", "context_window": "コンテキストの上限", "no_progress": "同じ手順の繰り返しの上限",
		},
		opinions: map[string]string{check.Partly: "裏付けは一部のみ", check.Unsupported: "裏付けなし"},
	}
}
