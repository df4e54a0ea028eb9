package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/coverage"
)

// The readers of documents say in English why they could not read one, and that
// sentence is what a run stores. This file knows them by their wording.

// A problem is one reason why a document was not read.
type problem struct {
	english  *regexp.Regexp
	japanese string
}

// problems has the more exact wordings before the general ones.
var problems = sync.OnceValue(func() (all []problem) {
	for _, p := range [][2]string{
		{`with OCR|by OCR`, "一部のページは文字認識（OCR）で読み取ったため、誤りを含むことがあります"},
		{`(?:scans|pictures?|text layer).* not read: (\d[\d, –-]*)`, "スキャン画像など、文字データのないページ（${1}）は読み取れていません"},
		{`Unicode|font`, "フォントに文字の対応表がなく、文字を読み取れません"},
		{`no text layer|no text to extract`, "スキャンまたは画像で、文字データがありません"},
		{`frames`, "フレーム内の内容は読み取れていません"},
		{`a script fills in|only with JavaScript`, "JavaScript で表示される内容は読み取れません"},
		{`^(.+) was not read \(`, "含まれている「${1}」は読み取れていません"},
		{`encrypted`, "パスワードで保護されています。保護を外して保存し直してください"},
		{`--encoding`, "文字コードが不明か、バイナリファイルです。テキストであれば --encoding で shift_jis などを指定してください"},
		{`install LibreOffice`, "この形式を読むには LibreOffice が必要です"},
		{`too large to read`, "大きすぎるか、読み取りに時間がかかりすぎます"},
		{`damaged|not a valid PDF`, "ファイルが壊れています"},
		{`unsupported format`, "対応していない形式です"},
		{`has no text`, "文字が含まれていません"},
		{`check for bots`, "ボット対策の確認ページが返されました"},
		{`asks for a login`, "ログインが必要です"},
		{`robots\.txt`, "サイトの robots.txt により取得できません"},
		{`too slow`, "サイトの応答が遅すぎます"},
		{`not a public address`, "公開されていないアドレスです"},
		{`\b([45]\d\d) [A-Z]|HTTP ([45]\d\d)`, "サイトがエラー（${1}${2}）を返しました"},
		{`permission denied`, "読み取る権限がありません"},
		{`a link that leads out`, "フォルダの外を指すリンクです"},
	} {
		all = append(all, problem{regexp.MustCompile(p[0]), p[1]})
	}
	return all
})

// isFaultOfFile reports whether an error is about what a file holds.
func isFaultOfFile(text string) bool {
	return slices.ContainsFunc(problems(), func(p problem) bool { return p.english.MatchString(text) })
}

// problem returns the reason why a document was not read, in the report's language.
// One that is not known is quoted, so that it is not lost.
func (w *words) problem(reason string) string {
	if w.isEnglish() || Language(reason, "") == "ja" {
		return reason
	}
	rest, isPartial := strings.CutPrefix(reason, coverage.InPart)
	clauses := []string{rest}
	if isPartial {
		clauses = strings.Split(rest, "; ")
	}
	var translated []string
	for _, clause := range clauses {
		translated = addNew(translated, problemInJapanese(clause))
	}
	switch {
	case len(translated) == 0:
		return "読み取れませんでした（原文：" + reason + "）"
	case isPartial:
		return "一部のみ読み取りました。" + strings.Join(translated, w.period)
	}
	return translated[0]
}

// problemInJapanese returns "" for a wording that it does not know.
func problemInJapanese(text string) string {
	for _, p := range problems() {
		if m := p.english.FindStringSubmatchIndex(text); m != nil {
			return string(p.english.ExpandString(nil, p.japanese, text, m))
		}
	}
	return ""
}
