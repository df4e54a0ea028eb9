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
		{`^(?:in .+?, )?the (?:attachment|attached file|embedded object|large picture) (?:of type )?(.+?) was not read`, "含まれている「${1}」は読み取れていません"},
		{`the text of the mail was not read`, "メールの本文は読み取れていません"},
		{`mail (\d+) was not read`, "${1}通目のメールは読み取れていません"},
		{`the mail is damaged`, "メールが壊れているか途中で切れており、一部を読み取れていません"},
		{`the XFA form`, "XFA フォームは読み取れていません。新しい PDF に印刷し直してください"},
		{`sections or fields are hidden`, "非表示のセクションやフィールドを、ほかの部分と区別できていません"},
		{`its equations were not read`, "数式は読み取れていません。LibreOffice Math が必要な場合があります"},
		{`the old Equation Editor`, "旧形式の数式は読み取れていません。Office で変換してください"},
		{`it holds only pictures`, "画像だけの文書で、画像は読み取れていません"},
		{`the damaged comments on slide (\d+)`, "スライド${1}のコメントは壊れており、読み取れていません"},
		{`the damaged .+ of the sheet (.+) were not read`, "シート「${1}」の付属情報は壊れており、読み取れていません"},
		{`the choice in a list on the sheet (.+) was not read`, "シート「${1}」のリストの選択値は読み取れていません"},
		{`has no saved figures`, "数値が保存されていないグラフは読み取れていません"},
		{`a damaged diagram`, "壊れた図は読み取れていません"},
		{`a damaged form control`, "壊れたフォームコントロールは読み取れていません"},
		{`an ActiveX control`, "ActiveX コントロールの値は読み取れていません"},
		{`handwriting was not read`, "手書きの部分は読み取れていません"},
		{`symbols of no known meaning`, "意味の分からない記号は読み取れていません"},
		{`text that the page hides`, "ページ上で非表示の文字は読み取れていません"},
		{`no text was read on these pages: (\d(?:[\d, -]*\d)?)`, "文字を読み取れなかったページ（${1}）があります"},
		{`with OCR|by OCR`, "一部のページは文字認識（OCR）で読み取ったため、誤りを含むことがあります"},
		{`(?:scans|pictures?|text layer).* not read: (\d[\d, –-]*)`, "スキャン画像など、文字データのないページ（${1}）は読み取れていません"},
		{`Unicode|font`, "フォントに文字の対応表がなく、文字を読み取れません"},
		{`no text layer|no text to extract`, "スキャンまたは画像で、文字データがありません"},
		{`frames`, "フレーム内の内容は読み取れていません"},
		{`a script fills in|only with JavaScript`, "JavaScript で表示される内容は読み取れません"},
		{`^(.+) was not read \(`, "含まれている「${1}」は読み取れていません"},
		{`encrypted`, "パスワードで保護されています。保護を外して保存し直してください"},
		{`choose the text's encoding|needs the encoding`, "文字コードが不明か、バイナリファイルです。テキストであれば shift_jis などの文字コードを選んでください"},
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
		{`not a regular file`, "通常のファイルではありません"},
		{`its name has control characters`, "ファイル名に制御文字があるか、UTF-8 ではありません。名前を変更してください"},
		{`replaced while being opened`, "開いている間にファイルが置き換えられました"},
		{`install Tesseract`, "スキャンを読むには Tesseract（日本語と英語のデータ）が必要です"},
		{`only an http or https URL`, "取得できない形式の URL です"},
		{`it redirects more than`, "リダイレクトが多すぎます"},
		{`no such host`, "サイトが見つかりません"},
		{`connection refused|connection reset`, "サイトに接続できません"},
		{`x509: `, "サイトの証明書を確認できません"},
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
		japanese := problemInJapanese(clause)
		// Other clauses only advise, but one that names a loss must not be dropped.
		if japanese == "" && isPartial && strings.Contains(clause, "not read") {
			japanese = "読み取れていない部分があります（原文：" + clause + "）"
		}
		translated = addNew(translated, japanese)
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
