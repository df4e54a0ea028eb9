package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

// inspectCode visits all the code but the tests, at or below paths in the module.
func inspectCode(t *testing.T, visit func(ast.Node), paths ...string) {
	t.Helper()
	inspectFile := func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			visit(node)
		}
		return nil
	}
	for _, path := range paths {
		if err := filepath.WalkDir(filepath.Join("..", "..", path), inspectFile); err != nil {
			t.Fatal(err)
		}
	}
}

// nameOf returns the last part of a name such as r.warn, or "".
func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

// formatOf returns the text that an expression makes, with %s for what is not literal.
func formatOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text
	case *ast.BinaryExpr:
		return formatOf(e.X) + formatOf(e.Y)
	case *ast.CallExpr:
		if slices.Contains([]string{"Sprintf", "TrimSpace", "New"}, nameOf(e.Fun)) {
			return formatOf(e.Args[0])
		}
	}
	return "%s"
}

func TestEveryWarningOfAQueryHasJapanese(t *testing.T) {
	var formats, counts []string
	inspectCode(t, func(node ast.Node) {
		if function, ok := node.(*ast.FuncDecl); ok && function.Name.Name == "chooseMark" {
			last := function.Body.List[len(function.Body.List)-1].(*ast.ReturnStmt)
			formats = append(formats, formatOf(last.Results[0]))
		}
		call, ok := node.(*ast.CallExpr)
		if !ok {
			return
		}
		switch name := nameOf(call.Fun); {
		case name == "warn" || name == "notice":
			formats = append(formats, formatOf(call.Args[0]))
		case name == "append" && len(call.Args) == 2 && isListOfWarnings(call.Args[0]):
			formats = append(formats, formatOf(call.Args[1]))
		case name == "of" && len(call.Args) == 2:
			counts = append(counts, strings.TrimSpace("2 "+formatOf(call.Args[0])+"s "+formatOf(call.Args[1]))+" (row 1)")
		}
	}, "internal/query", "internal/table/header.go", "tools/files/query.go")
	if len(formats) < 30 || len(counts) < 6 {
		t.Fatalf("only %d warnings and %d counts were found in the code", len(formats), len(counts))
	}
	for _, format := range formats {
		if format != "%s" && phrasePatterns()[format] == nil {
			t.Errorf("queryPhrases lacks %q", format)
		}
	}
	for _, count := range counts {
		if _, isKnown := translate(countedPhrases, strings.ReplaceAll(count, "%s", "number")); !isKnown {
			t.Errorf("countedPhrases lacks %q", count)
		}
	}
	// A mark for an argument that the format lacks would panic.
	sample := strings.NewReplacer("%%", "%", "%d", "2", "%s", "甲", "%v", "2", "%c", ",")
	for _, p := range slices.Concat(queryPhrases, countedPhrases) {
		if got := argumentInJapanese(sample.Replace(p.format)); englishWords.MatchString(got) {
			t.Errorf("%q gives %q", p.format, got)
		}
	}
}

func isListOfWarnings(e ast.Expr) bool {
	if part, ok := e.(*ast.SliceExpr); ok {
		e = part.X
	}
	return strings.HasSuffix(strings.ToLower(nameOf(e)), "warnings")
}

var englishWords = regexp.MustCompile(`[A-Za-z]+ [a-z]+\b`)

func TestEveryReasonOfAReaderHasJapanese(t *testing.T) {
	// These never reach a report as they are.
	internal := []string{"ErrTimeLimit", "ErrStale"}
	var reasons []string
	inspectCode(t, func(node ast.Node) {
		switch node := node.(type) {
		case *ast.CallExpr:
			if name := nameOf(node.Fun); name == "AddUnread" || name == "unreadPiece" {
				reasons = append(reasons, formatOf(node.Args[0]))
			}
		case *ast.ValueSpec:
			name := node.Names[0].Name
			isReason := strings.HasPrefix(name, "Err") || name == "unknownSymbols"
			if isReason && len(node.Values) == 1 && !slices.Contains(internal, name) {
				reasons = append(reasons, formatOf(node.Values[0]))
			}
		}
	}, "internal/extract", "internal/document/errors.go", "internal/pdf/errors.go", "tools/web")
	if len(reasons) < 40 {
		t.Fatalf("only %d reasons were found in the code", len(reasons))
	}
	verbs := regexp.MustCompile(`%[a-z]`)
	for _, format := range reasons {
		// A reason that starts with a name is about a file inside another.
		reason := verbs.ReplaceAllString(strings.Replace("^"+format, "^%s ", "^the attachment 7 ", 1), "7")[1:]
		if format != "%s" && problemInJapanese(reason) == "" {
			t.Errorf("problems lacks %q", format)
		}
	}
}

func TestAnUnknownLossIsKeptBesideAKnownOne(t *testing.T) {
	got := japanese().problem(coverage.InPart + "the attachment font.zip was not read (unsupported format); the margin was not read")
	has(t, got, "含まれている「font.zip」は", "（原文：the margin was not read）")
}

func TestRemarksKeepWhatTheyQuote(t *testing.T) {
	for english, want := range map[string]string{
		`Table "t": it leaves out 1 total row (row 9 on page 2 "row 1 and 2"), which "t_all" has.`:                `表 "t"：合計行1行（2ページの9行目 "row 1 and 2"）を除いています。これらは "t_all" にあります。`,
		`Column "a" of "t": it has 2 values spelt in two ways ("A" and "a", …), which SQL takes to be different.`: `表 "t" の列 "a"：表記ゆれのある値2件（"A" と "a", …）があり、SQL では別の値として扱われます。`,
		secret.Note(1):     "機密情報（鍵、トークン、パスワード）1件を伏せています。",
		secret.Note(3):     "機密情報（鍵、トークン、パスワード）3件を伏せています。",
		"Of another kind.": "Of another kind.",
	} {
		if got := japanese().remark(english); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestTheWarningsOfAStoredQueryAreInTheReportsLanguage(t *testing.T) {
	d := newDesk(t)
	d.write("sales.csv", []byte("地域,売上\n東,700\n西,444\n南,-\n合計,1144\n"))
	query := claudetest.Call("query_tables", `{"sql":"SELECT sum(売上) AS 計 FROM sales"}`)
	res := d.ask("売上の合計は？", query, claudetest.Turn(claudetest.Cite("合計は1144です。", "1144"))).res
	both(t, res, Options{}, "合計行1行（5行目", "ダッシュだけのセル1個は NULL としています。", "!leaves out", "!stands for")
	both(t, res, Options{Lang: "en"}, "it leaves out 1 total row (line 5", "NULL stands for 1 cell with only a dash.")
}
