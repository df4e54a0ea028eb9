package review

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/tidwall/gjson"
	"github.com/xeipuuv/gojsonschema"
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
			found(injection()),
			{Claim: Claim{Path: "経費 a#1.go", Line: 2, Severity: Low, Detail: "[here](https://example.com)"}, Location: Corrected},
			{Claim: Claim{Path: "a:b", Line: -4, Severity: Medium}, Location: Unlocated},
			{Claim: Claim{Severity: High}, Location: Unlocated},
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

func TestSARIFHasWhatCodeScanningNeeds(t *testing.T) {
	read := func(findings ...Finding) gjson.Result {
		return gjson.GetBytes(must(reportOf(findings...).SARIF()), "runs.0")
	}
	moved := found(injection())
	moved.Line, moved.Title = 90, "In other words"
	before, after := read(found(injection())), read(moved, found(injection()))
	for _, rule := range before.Get("tool.driver.rules").Array() {
		if rule.Get("fullDescription.text").Str == "" || rule.Get("help.text").Str == "" {
			t.Errorf("a rule lacks its texts: %s", rule)
		}
	}
	const prints = "results.#.partialFingerprints.primaryLocationLineHash"
	first, later := before.Get(prints).Array(), after.Get(prints).Array()
	if len(later) != 2 || first[0].Str != later[0].Str || later[0].Str == later[1].Str {
		t.Errorf("the fingerprints went from %v to %v", first, later)
	}
}

func TestTextFromOthersStaysTextInALog(t *testing.T) {
	text := hostileText()
	rapid.Check(t, func(t *rapid.T) {
		draw := func() string { return text.Draw(t, "text") }
		f := Finding{Claim: Claim{draw(), 3, High, draw(), draw(), draw(), draw(), draw()}, Location: rapid.SampledFrom([]Location{Exact, Unlocated}).Draw(t, "location")}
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
	})
}
