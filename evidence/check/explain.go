package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// Explain says why a check has its status, as a clause such as "the source has
// 25,063 for West Virginia". It is in Japanese if lang is "ja", and otherwise in
// English. It can hold the words of a source or a model, so show it only as text.
// It is empty if there is nothing to say.
func Explain(c shirabe.Check, lang string) string {
	if c.Reason != "" {
		return c.Reason
	}
	pick := func(w wording) string {
		if lang == "ja" {
			return w.ja
		}
		return w.en
	}
	why := c.Why
	if why == WhyJudge {
		why = string(c.Verdict)
	}
	if len(c.Evidence) == 0 || c.Evidence[0].Text == "" {
		return pick(reasons[why])
	}
	evidence := c.Evidence[0]
	switch {
	case why == WhyNegation:
		return fmt.Sprintf(pick(sourceSays), excerpt(evidence.Text, 200))
	case !contradicts(why) || why == WhyWithdrawn:
		return pick(reasons[why])
	case evidence.Table != nil && nameOfCell(evidence) != "":
		return fmt.Sprintf(pick(sourceHasFor), statedIn(evidence, why), nameOfCell(evidence))
	case evidence.Formula != "":
		return fmt.Sprintf(pick(calculationGave), evidence.Text, excerpt(evidence.Formula, 120))
	}
	return fmt.Sprintf(pick(sourceHas), statedIn(evidence, why))
}

// statedIn returns a figure as the source writes it, with its unit if that is the fault.
func statedIn(evidence shirabe.Evidence, why string) string {
	t := evidence.Table
	if t == nil {
		const reach = 24
		from := runeStart(evidence.Text, max(0, evidence.Start-reach))
		to := runeStart(evidence.Text, min(len(evidence.Text), evidence.End+reach))
		text := evidence.Text[from:to]
		if _, rest, ok := strings.Cut(evidence.Text[from:evidence.Start], " "); from > 0 && ok {
			text = rest + evidence.Text[evidence.Start:to]
		}
		if space := strings.LastIndexByte(evidence.Text[evidence.End:to], ' '); to < len(evidence.Text) && space > 0 {
			text = text[:len(text)-(to-evidence.End-space)]
		}
		return excerpt(text, 200)
	}
	text := excerpt(evidence.Text, 80)
	if (why == WhyUnit || why == WhyScale) && t.Unit != "" {
		text += " (" + excerpt(strings.Trim(t.Unit, "()（）"), 80) + ")"
	}
	return text
}

// nameOfCell returns the labels of a cell's row and column.
func nameOfCell(evidence shirabe.Evidence) string {
	var names []string
	for _, text := range cellsOf(evidence)[:min(evidence.Column, len(cellsOf(evidence)))] {
		numbers := quantity.InCell(text)
		if !quantity.IsFigure(text, numbers) || numbers[0].Year() != 0 {
			names = append(names, excerpt(text, 80))
		}
	}
	if evidence.Column < len(evidence.Table.Columns) {
		names = append(names, excerpt(evidence.Table.Columns[evidence.Column].Header, 80))
	}
	return strings.Join(slices.DeleteFunc(names, func(name string) bool { return !strings.ContainsFunc(name, isLetterOrDigit) }), ", ")
}

type wording struct{ en, ja string }

var (
	sourceHas       = wording{"the source has “%s”", "出典の記載は「%s」"}
	sourceHasFor    = wording{"the source has %s for %s", "出典では「%[2]s」は %[1]s です"}
	sourceSays      = wording{"the quotation changes a negation: the source says “%s”", "引用で否定が変わっています。出典は「%s」です"}
	calculationGave = wording{"%[2]s gave %[1]s, in the unit of its inputs", "%[2]s の結果は %[1]s です（単位は入力と同じ）"}
)

var reasons = map[string]wording{
	WhyCalculated: {"it was calculated from figures in the sources", "出典の数値から計算されています"},
	WhyOnPage:     {"it is on the cited page, outside the cited words", "引用箇所の外ですが、同じページにあります"},
	WhyJudged:     {"the judge found the sentence supported", "判定モデルが文の裏付けを確認しました"},

	WhyUnknownSource: {"no such source was read", "この出典は読まれていません"},
	WhyNotInSource:   {"the words are not in the source", "この文言は出典にありません"},
	WhyOtherSource:   {"the words are in another source or on another page", "この文言は別の出典か別のページのものです"},
	WhyNegation:      {"the quotation changes a negation", "引用で否定が変わっています"},
	WhyNotInPassage:  {"the figure is not in the cited passage", "この数値は引用箇所にありません"},
	WhyOtherRow:      {"the figure is from another row", "別の行の数値です"},
	WhyOtherColumn:   {"the figure is from another column", "別の列の数値です"},
	WhyUnit:          {"the source has another unit", "出典とは単位が違います"},
	WhyScale:         {"the source has another scale", "出典とは桁が違います"},
	WhyOtherNumber:   {"the source gives another number", "出典とは数が違います"},
	WhyOtherResult:   {"the calculation gave another figure", "計算結果と違います"},
	WhyOperands:      {"it was calculated from numbers that are in no source", "出典にない数値から計算されています"},
	WhyNotRetrieved:  {"the link is to no page that was retrieved", "取得していないページへのリンクです"},
	WhySign:          {"the source writes it with another sign", "出典とは符号の書き方が違います"},
	WhyWithdrawn:     {"the source has it struck out or hidden", "出典では取り消し線付きか非表示の数値です"},

	string(shirabe.Contradicted): {"the source says otherwise", "出典の内容と食い違います"},
	string(shirabe.Unsupported):  {"the sources do not say this", "出典に裏付けがありません"},

	WhyUncited:      {"its sentence cites nothing", "この文には出典がありません"},
	WhyFromQuestion: {"the figure is from the question", "質問にあった数値です"},
	WhyElsewhere:    {"the source has the figure, but not in the cited passage", "この数値は出典にありますが、引用箇所の外です"},
	WhyUnitUnknown:  {"the source has the digits, but their unit is not clear", "数字は出典にありますが、単位を確認できません"},
	WhyMisread:      {"the figure was read from a scan, and may be misread", "スキャンから読み取った数値で、誤読の可能性があります"},
	WhyImplied:      {"the source does not write this number", "この数は出典に明記されていません"},
	WhyMentioned:    {"the link was given, but not opened", "このリンクは記載があるだけで、開いていません"},
	WhyNotFetched:   {"the page could not be fetched", "ページを取得できませんでした"},
	WhyUnreadable:   {"the source is a picture or a scan, whose text is not known", "出典が画像かスキャンのため、文字を照合できません"},
	WhyJudgeFailed:  {"the judge could not run", "判定を実行できませんでした"},
	WhyNoMoney:      {"the spending cap left no money for the judge", "上限額に達したため判定できませんでした"},
}
