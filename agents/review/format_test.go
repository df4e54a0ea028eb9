package review

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/xeipuuv/gojsonschema"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"pgregory.net/rapid"
)

// sarifSchema is the OASIS schema, which go-sarif ships in an unexported constant.
// Its own Validate would check its copy of a log and not our bytes.
func sarifSchema(t *testing.T) *gojsonschema.Schema {
	t.Helper()
	dir, err := exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output()
	if err != nil {
		t.Skipf("skipped: the source of go-sarif, which has the schema, was not found: %v", err)
	}
	source := must(os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go")))
	return must(gojsonschema.NewSchema(gojsonschema.NewBytesLoader(source[bytes.IndexByte(source, '`')+1 : bytes.LastIndexByte(source, '`')])))
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	full := must((&Report{
		Findings: []Finding{
			{injection(), Exact},
			{Claim{Path: "経費 a#1.go", Line: 2, Severity: Low, Detail: "[here](https://example.com)"}, Corrected},
			{Claim{Path: "a:b", Line: -4, Severity: Medium}, Unlocated},
			{Claim{Severity: High}, Unlocated},
		},
		Unreviewed: []Skip{{"b.go", "Claude refused"}}, Skipped: []Skip{{"go.sum", "lock file"}},
	}).SARIF())
	for _, log := range [][]byte{full, must(new(Change).Report(nil).SARIF())} {
		if result := must(schema.Validate(gojsonschema.NewBytesLoader(log))); !result.Valid() {
			t.Errorf("%v in %s", result.Errors(), log)
		}
	}
	if must(schema.Validate(gojsonschema.NewBytesLoader(bytes.Replace(full, []byte("startLine"), []byte("line"), 1)))).Valid() {
		t.Error("the schema accepts a wrong field")
	}
	results := must(sarif.FromBytes(full)).Runs[0].Results
	if len(results) != 5 || *results[0].Locations[0].PhysicalLocation.Region.StartLine != 11 || results[2].Locations[0].PhysicalLocation.Region != nil {
		t.Errorf("another reader got other results from %s", full)
	}
	wantContains(t, string(full), "%E7%B5%8C%E8%B2%BB%20a%231.go", `\\[here\\](`)
}

func TestTextFromOthersStaysText(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"\n", "\r", " ", "`", "```", "~~~", `\`, "x", "@someone", "&#64;someone", "![a](https://example.com/a.png)", `<img src="//example.com/a">`,
		"[a]: //example.com", "::add-mask::x", "##[error]x", "\x1b[2J", "\u202e", "%0A", "<!--", fingerprint{"aa", []string{"bb"}}.marker(), stateMarker + "x" + markerEnd,
	})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(p []string) string { return strings.Join(p, "") })
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return text.Draw(t, "text") }
		f := Finding{Claim{draw(), 3, High, draw(), draw(), draw(), draw()}, rapid.SampledFrom([]Location{Exact, Unlocated}).Draw(t, "location")}
		r := &Report{Findings: []Finding{f}, Unreviewed: []Skip{{draw(), draw()}}, Skipped: []Skip{{draw(), draw()}}}

		for log, want := range map[string]int{r.Text(): 0, r.Annotations(): 2} {
			commands := 0
			for l := range strings.Lines(log) {
				if strings.HasPrefix(strings.TrimSpace(l), "::") {
					commands++
				}
			}
			if commands != want || strings.ContainsAny(log, "\x1b\r\u202e") || strings.Contains(log, "##[") {
				t.Fatalf("%d commands in %q", commands, log)
			}
		}

		body := r.compose(placeOnDiff(r.Findings, nil), true).Body
		var h history
		h.read(body)
		if len(h.findings) != 1 || strings.Count(body, "<!--") != 2 {
			t.Fatalf("a marker was forged in %q", body)
		}
		html, fences := 0, 0
		_ = ast.Walk(parser.New().Parse([]byte(body)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			switch kind := n.Kind(); {
			case !entering:
			case kind == ast.KindHTMLBlock:
				html++
			case kind == ast.KindCodeBlock:
				fences++
			case kind == ast.KindImage, kind == ast.KindLink, kind == ast.KindAutoLink, kind == ast.KindRawHTML:
				t.Fatalf("%v in %q", kind, body)
			}
			return ast.WalkContinue, nil
		})
		if html != 2 || fences == 0 || strings.Contains(prose(f.Detail), "@someone") {
			t.Fatalf("%d blocks of HTML and %d of code, or a mention, in %q", html, fences, body)
		}
	})
}
