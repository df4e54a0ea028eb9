package report

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The warnings on a query are stored as Claude read them: in English, inside the
// passages of its result. So each kind is known by the very format that wrote it.
// If a format is reworded, its old entry stays for the runs that are stored.

// A phrase is one kind of warning, or a part of one.
type phrase struct {
	// format is the English, as it is given to fmt.Sprintf.
	format string
	// japanese has {1} for the first argument as it is, and <1> for it translated.
	japanese string
}

// queryPhrases has the more exact formats before the general ones.
var queryPhrases = []phrase{
	// Whole sentences.
	{"Table %s: its unit is %s.", "表 {1}：単位は {2} です。"},
	{"Table %s: %s.", "表 {1}：<2>。"},
	{`Column "%s" of "%s": %s.`, `表 "{2}" の列 "{1}"：<3>。`},
	{"Column %s: %s.", "列 {1}：<2>。"},
	{"NULL stands for %s with only a dash.", "ダッシュだけの<1>は NULL としています。"},
	{"There are %s more; select fewer columns to see them.", "ほかに<1>があります。列を減らすと表示されます。"},
	{"In the query, %s is a number; write %s for the column.", "クエリ中の {1} は数値として扱われます。列を指すには {2} と書きます。"},
	{"Only the first %d digits of a number as large as these are exact.", "これほど大きな数値は、先頭の{1}桁だけが正確です。"},
	{"No rows match.", "該当する行はありません。"},
	{"There are more rows than these. Aggregate them, or go on with LIMIT and OFFSET.", "結果にはこのほかにも行があります。"},
	{"1 secret (a key, token or password) is masked.", "機密情報（鍵、トークン、パスワード）1件を伏せています。"},
	{"%d secrets (keys, tokens or passwords) are masked.", "機密情報（鍵、トークン、パスワード）{1}件を伏せています。"},

	// What is said of a table.
	{"it has every row as it is written, with any totals and notes", "合計や注記も含め、すべての行を記載のまま含みます"},
	{"it has no header, so its first row, %s, is read as data", "見出しがないため、先頭行 {1} をデータとして読んでいます"},
	{"its header goes on to %s", "見出しは<1>まで続きます"},
	{"its header is %s, and what is above that is left out", "見出しは<1>で、それより上は除いています"},
	{"its header, %s, has fewer cells than its rows; if a figure has a comma and no quotes, its parts are in different columns", "見出し {1} のセルがデータ行より少なくなっています。引用符のないカンマ付きの数値は、複数の列に分かれています"},
	{"its first row, %s, is read as the header though it holds figures; if it is data, it is not counted", "先頭行 {1} は数値を含みますが、見出しとして読んでいます。データであれば集計から漏れています"},
	{"line %d is the header; what is above it is left out", "見出しは{1}行目で、それより上は除いています"},
	{"line %d has more cells than the header (rows like it: %d); they are kept in unnamed columns, but check for a missing pair of quotes", "{1}行目は見出しよりセルが多く（同様の行は計{2}行）、余りは名前のない列に入れています。引用符の抜けがないか確認してください"},
	{"it is only the largest table of %s, which also has %s", "{1} の中で最大の表だけを対象としています。ほかに <2> があります"},
	{"it is hidden in its file", "ファイル内で非表示になっています"},
	{"it was recognised in a picture, so digits may be misread", "画像から文字認識したため、数字を読み誤っていることがあります"},
	{"in its file, %s", "ファイルに読み取れていない部分があります"},
	{"it leaves out %s, which %s has", "<1>を除いています。これらは {2} にあります"},
	{"it leaves out %s", "<1>を除いています"},
	{"it includes %s, which a sum would count twice; they have %s = 1", "<1>を含むため、合計すると二重に数えられます。これらの行は {2} = 1 です"},
	{"it includes %s; if so, keep them out of a sum by rowid, which is that number", "<1>を含みます。合計行であれば、その行番号を rowid に指定して集計から除く必要があります"},
	{"it includes %s", "<1>を含みます"},

	// What is said of a column.
	{"NULL stands for %s; %s has them as written", "<1>は NULL としています。元の記載は {2} にあります"},
	{"it has times of day, so compare date(column) with a day", "時刻を含むため、日付との比較には date(列) が必要です"},
	{"it mixes figures in %s, which must not be added together", "単位の異なる数値（<1>）が混在しており、合算できません"},
	{"it mixes percentages, where 12%% is 0.12, with plain numbers", "百分率（12% は 0.12）と通常の数値が混在しています"},
	{"its percentages are fractions: 12%% is 0.12", "百分率は小数で表しています（12% は 0.12）"},
	{"it has %s, which SQL takes to be different", "<1>があり、SQL では別の値として扱われます"},
	{"it is text, though it has figures such as %s; use to_number(column) to compare or calculate with them", "{1} などの数値を含みますが、文字列の列です。比較や計算には to_number(列) が必要です"},
	{"it is left as text, since the order of day, month and year in %s is unclear; read it with to_date(column, 'dmy'), 'mdy' or 'ymd'", "{1} の年月日の順序が不明なため、文字列のままです。日付として読むには to_date(列, 'dmy') のように順序を指定します"},
	{"its numbers, such as %s, are read as dates", "{1} などの数値を日付として読んでいます"},
	{"below its name, its header says %s", "見出しの列名の下に {1} と記載されています"},
	{"the decimal mark is unclear, and %s is read as %v; for the other reading use to_number(column, '%c') on the _raw table", "小数点の記号が不明なため、{1} を {2} と読んでいます。もう一方の読み方には、_raw の表で to_number(列, '{3}') を使います"},
}

// countedPhrases are the things that a warning counts, most with examples. Each also
// fits its singular.
var countedPhrases = []phrase{
	{"%d total rows (%s)", "合計行{1}行（<2>）"},
	{"%d rows that may add up other rows (%s)", "他の行の合計かもしれない{1}行（<2>）"},
	{"%d cells that the sheet does not show (%s)", "シートで表示されない{1}個のセル（<2>）"},
	{"%d rows that the sheet hides (%s)", "シートで非表示の{1}行（<2>）"},
	{"%d rows of notes or repeated headers (%s)", "注記や見出しの繰り返し{1}行（<2>）"},
	{"%d cells that could not be read as a number (%s)", "数値として読めないセル{1}個（<2>）"},
	{"%d cells that could not be read as a date (%s)", "日付として読めないセル{1}個（<2>）"},
	{"%d cells that could not be read as a boolean (%s)", "真偽値として読めないセル{1}個（<2>）"},
	{"%d values spelt in two ways (%s)", "表記ゆれのある値{1}件（<2>）"},
	{"%d cells", "セル{1}個"},
	{"%d warnings", "警告{1}件"},
}

// phrasePatterns holds what each format can write.
var phrasePatterns = sync.OnceValue(func() map[string]*regexp.Regexp {
	verbs := strings.NewReplacer("%%", "%", "%d", `(\d+)`, "%s", "(.+?)", "%v", "(.+?)", "%c", "(.)")
	compile := func(quoted string) *regexp.Regexp { return regexp.MustCompile("^" + verbs.Replace(quoted) + "$") }
	patterns := map[string]*regexp.Regexp{}
	for _, p := range queryPhrases {
		patterns[p.format] = compile(regexp.QuoteMeta(p.format))
	}
	for _, p := range countedPhrases {
		patterns[p.format] = compile(strings.Replace(regexp.QuoteMeta(p.format), "s", "s?", 1)) // the first s ends the noun
	}
	return patterns
})

var (
	argumentMark = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\d\}|<\d>`) })
	// listWords finds the English in a list of examples. It matches a quoted cell
	// too, so that nothing inside one is taken for such a word.
	listWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|(?:row|line) (\d+)(?: on page (\d+))?|the first row| and (\d+) more| and `)
	})
)

// remark returns a remark on the result of a query, in the report's language. One
// that is not known is left as it is, so that it is not lost.
func (w *words) remark(text string) string {
	if w.isEnglish() {
		return text
	}
	japanese, isKnown := translate(queryPhrases, text)
	if !isKnown {
		return text
	}
	return japanese
}

// translate words a text by the first of the phrases that could have written it.
func translate(phrases []phrase, text string) (japanese string, isKnown bool) {
	for _, p := range phrases {
		arguments := phrasePatterns()[p.format].FindStringSubmatch(text)
		if arguments == nil {
			continue
		}
		return argumentMark().ReplaceAllStringFunc(p.japanese, func(mark string) string {
			number, _ := strconv.Atoi(mark[1:2]) // the pattern allows only a digit
			if mark[0] == '{' {
				return arguments[number]
			}
			return argumentInJapanese(arguments[number])
		}), true
	}
	return "", false
}

// argumentInJapanese takes a clause, a count or a list of examples.
func argumentInJapanese(text string) string {
	for _, phrases := range [][]phrase{queryPhrases, countedPhrases} {
		if japanese, isKnown := translate(phrases, text); isKnown {
			return japanese
		}
	}
	return listWords().ReplaceAllStringFunc(text, listWordInJapanese)
}

func listWordInJapanese(word string) string {
	parts := listWords().FindStringSubmatch(word)
	row, page, more := parts[1], parts[2], parts[3]
	switch {
	case page != "":
		return page + "ページの" + row + "行目"
	case row != "":
		return row + "行目"
	case more != "":
		return " ほか" + more + "件"
	case word == "the first row":
		return "先頭行"
	case word == " and ":
		return " と "
	}
	return word
}
