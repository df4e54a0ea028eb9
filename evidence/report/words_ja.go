package report

import (
	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

func japanese() *words {
	return &words{
		lang: "ja", dateLayout: "2006年1月2日 15:04 MST",
		comma: "、", colon: "：", period: "。", quoted: "「%s」", warning: "（⚠ %s）",

		report:       "調査レポート",
		checks:       "照合結果",
		missing:      "調べきれなかったこと",
		unread:       "読み取れなかった資料",
		sources:      "出典",
		calculations: "計算",
		opinion:      "モデルの見解",
		steps:        "調査の手順",

		claims:         plural{other: "記述%d件"},
		allSupported:   plural{other: "記述%d件すべてに裏付けがあります"},
		someFail:       plural{other: "%[2]sのうち%[1]d件に問題があります"},
		someUnchecked:  plural{other: "%[2]sのうち%[1]d件が未確認です"},
		otherDoubts:    plural{other: "引用・リンク・数値のうち%d件を確認できません"},
		onlyWords:      "語句の照合のみ行いました",
		nothingChecked: "この回答は照合されていません",
		ofTotal:        "%[2]d件中%[1]d件が一致",
		counted:        "%[2]s%[1]d件",
		judgedMethod:   "数値・引用文・リンクはプログラムで出典と照合し、記述の内容は根拠に照らしてモデルが判定しました。",
		comparedMethod: "回答と出典をプログラムで照合しました。モデルによる内容の判定は行っていません。「一致」はその語句や数値が出典にあるという意味で、主張の正しさを保証するものではありません。",
		judged:         "引用箇所が本文を裏付けているかをモデルに尋ねたところ、%d件中%d件で裏付けありとの回答でした。これは照合ではなく見解であり、誤ることがあります。",
		notJudged:      "引用箇所が本文を裏付けているかをモデルに尋ねましたが、回答を得られませんでした。照合結果には影響しません。",

		caught:   "下書きで見つかった問題",
		sentBack: "照合の結果を受けて、Claude が回答を書き直しました。",

		stoppedAt:      "%sに達したため、調査を途中で終えました。以下はその時点までの結果で、不完全な可能性があります。",
		unfinished:     "調査は完了していません（%s）。以下はその時点までの結果です。",
		nothingFound:   "何も見つかりませんでした。資料を取得できなかったため、この内容に裏付けはありません。",
		nothingCited:   "この回答は出典を示していません。",
		someRecognised: "根拠の一部はスキャン画像から文字認識（OCR）で読み取ったもので、数値を誤読している可能性があります。原本と照合してください。",
		recognised:     "OCR で読み取り",
		someUnread:     plural{other: "全部または一部を読み取れなかった資料が%d件あります。一覧は下にあります。"},
		someGone:       plural{other: "%s の原本は、この回答の後に削除されたか差し替えられました。引用は読み取った時点の内容です。"},

		denied:      "許可されませんでした",
		notStarted:  "着手できませんでした",
		cutOff:      "%sに達して中断しました",
		noAnswer:    "回答を得られませんでした",
		failed:      "失敗しました",
		searched:    "検索したファイルは%d件、検索できなかったファイルは%d件です。",
		pending:     "ほか%d件は、最後にフォルダ全体を検索した時点で索引の作成中でした。",
		consulted:   "参照した資料%d件のうち、%d件を引用しています。",
		more:        "ほか%d件",
		noted:       "Claude に指示を送信",
		usage:       "%s · %dターン · 入力%sトークン（キャッシュ%.0f%%）· 出力%sトークン · 実行 ID %s",
		seconds:     "%.1f秒",
		estimate:    "約%s",
		unconfirmed: " + 未確定 $%.4f",

		undated:       "日付不明",
		page:          "%sページ",
		pageList:      "%sページ",
		citedIn:       "注 %s",
		note:          "引用箇所 %d",
		close:         "閉じる",
		hint:          "番号を選ぶと、根拠が開きます。",
		calculation:   "計算",
		queryOf:       "%s へのクエリ",
		input:         "使った値",
		fromPicture:   "画像から読み取った内容です",
		pictureOfPage: "原本のページ（該当箇所を強調）",
		sourceHas:     "出典の記載",
		originalGone:  "原本は削除または差し替え済み",
		supportedNote: "引用箇所 %d（裏付けあり）",
		open:          "%s を開く",
		modelWrites:   "Claude の記述",

		verdicts: map[shirabe.ClaimVerdict]string{
			shirabe.Supported: "裏付けあり", shirabe.Contradicted: "出典と矛盾", shirabe.Unsupported: "裏付けなし", shirabe.NotChecked: "未確認",
		},
		endings: map[shirabe.Status]string{
			shirabe.StatusQueued: "実行待ち", shirabe.StatusRunning: "実行中", shirabe.StatusFailed: "失敗", shirabe.StatusRefused: "回答拒否",
			shirabe.StatusWaiting: "承認待ち", shirabe.StatusCanceled: "キャンセル", shirabe.StatusInterrupted: "中断",
		},
		omissions: map[omission]string{
			fileGone:    "原本が見つからないか開けないため、ページは表示できません。",
			fileChanged: "読み取った後にファイルが変更されたため、ページは表示しません。",
			notDrawable: "画像を表示できませんでした。",
			noRoom:      "レポートの容量を抑えるため、画像は省略しました。",
		},
		kinds: map[shirabe.CheckKind]string{
			shirabe.CheckCitation: "引用箇所", shirabe.CheckQuote: "引用文", shirabe.CheckFigure: "数値", shirabe.CheckLink: "リンク",
		},
		statuses: map[shirabe.CheckStatus]string{shirabe.Found: "一致", shirabe.NotFound: "不一致", shirabe.Unchecked: "未照合"},
		limits: map[string]string{
			"": "上限", "max_cost": "費用の上限", "max_turns": "ターン数の上限", "max_tool_calls": "ツール呼び出しの上限",
			"max_tokens": "回答の長さの上限", "timeout": "制限時間", "context_window": "コンテキストの上限", "no_progress": "同じ手順の繰り返しの上限",
		},
		opinions: map[string]string{check.Partly: "裏付けは一部のみ", check.Unsupported: "裏付けなし"},
	}
}
