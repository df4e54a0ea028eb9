package agents_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
)

// write makes a folder of files, given as names and texts in turn, and returns
// the path of the first.
func write(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(files[i+1]), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

func load(t *testing.T, files ...string) *agents.File {
	t.Helper()
	f, err := agents.Load(write(t, files...))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func asJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

const whole = `---
name: 経理
description: 経費に答える
model: claude-haiku-5-5
effort: low
tools: [calculate, think]
limits:
  max_cost: 0.5
  max_turns: 7
  max_tool_calls: 9
  max_tokens: 4000
  timeout: 2s
output:
  type: object
  properties:
    total: {type: number}
    day: {enum: [2026-04-01, "no"]}
  required: [total]
---

一行目
---
二行目
`

func TestAsPeopleSaveIt(t *testing.T) {
	const want = `{"name":"経理","description":"経費に答える","model":"claude-haiku-5-5","effort":"low","tools":["calculate","think"],` +
		`"limits":{"max_cost_usd":0.5,"max_turns":7,"max_tool_calls":9,"max_tokens":4000,"timeout_ns":2000000000},` +
		`"output":{"type":"object","properties":{"total":{"type":"number"},"day":{"enum":["2026-04-01","no"]}},"required":["total"]},"system":"一行目\n---\n二行目"}`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(whole)
	if err != nil {
		t.Fatal(err)
	}
	tools := func(list string) string { return strings.Replace(whole, "[calculate, think]", list, 1) }
	for name, text := range map[string]string{
		"clean":             whole,
		"BOM and CRLF":      "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"),
		"UTF-16":            utf16,
		"blank lines first": "\n \n" + strings.Replace(whole, "---", "--- ", 2),
		"commas":            tools("calculate,think, calculate,"),
		"Japanese commas":   tools("calculate、think"),
		"block list":        tools("\n  - calculate\n  - think"),
	} {
		if got := asJSON(t, load(t, "a.md", text)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestPathsAreRelativeToTheirFile(t *testing.T) {
	f := load(t,
		"lead.md", "---\nagents: team/a.md, team/b.md\n---\n",
		"team/a.md", "---\ndescription: A\nagents: [b.md]\ntools: none\n---\n",
		"team/b.md", "---\ndescription: B\noutput: ../out.json\n---\n",
		"out.json", "\ufeff{\"type\": \"object\", \"properties\": {\"n\": {\"type\": \"integer\"}}}")
	const b = `{"name":"b","description":"B","output":{"type":"object","properties":{"n":{"type":"integer"}}}}`
	if got, want := asJSON(t, f), `{"name":"lead","agents":[{"name":"a","description":"A","tools":[],"agents":[`+b+`]},`+b+`]}`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	sjis, _ := japanese.ShiftJIS.NewEncoder().String(whole)
	for _, tt := range []struct{ text, want string }{
		{"Just a prompt.", "a.md, line 1: an agent file starts with"},
		{"", "line 1: an agent file starts with"},
		{"---\nname: x\nPrompt", "does not end"},
		{"\n---\r\nname: x\r\ncolour: red\r\n---", `a.md, line 4: unknown key "colour"; use name, description`},
		{"---\nmax_turns: 3\n---", "line 2: unknown key \"max_turns\"; indent it under `limits:`"},
		{"---\nlimits:\n  max_cost: 1\n  turns: 3\n---", `line 4: unknown key "turns"; use max_cost`},
		{"---\nlimits:\n  max_cost: 0\n---", "line 3: max_cost: give dollars above zero"},
		{"---\nlimits: {max_turns: 1.5}\n---", "line 2: max_turns: give a whole number"},
		{"---\nlimits: {timeout: 30}\n---", "with its unit"},
		{"---\nlimits: 3\n---", "line 2: write a line of `key: value`"},
		{"---\nname: a\nname: b\n---", "line 3: name is given twice"},
		{"---\neffort: huge\n---", "line 2: effort: use one of low"},
		{"---\nmodel:\n---", "line 2: model: give some text"},
		{"---\nname: x\ndescription: use it when: asked\n---", "line 3: this is not YAML"},
		{"---\ntools: {a: b}\n---", "line 2: tools: give a list"},
		{"---\noutput: none.json\n---", "line 2: output: cannot read"},
		{"---\noutput: {type: 3}\n---", "line 2: output: not a JSON Schema"},
		{"---\noutput:\n  a: &x {}\n  b: *x\n---", "line 4: a schema cannot have a YAML alias"},
		{"---\nagents:\n  - ok.md\n  - gone.md\n---", "a.md, line 4: cannot read"},
		{"---\nagents: [a.md]\n---", "line 2: the sub-agents form a cycle (a.md -> a.md)"},
		{"---\nagents: [back.md]\n---", "back.md, line 3: the sub-agents form a cycle (a.md -> back.md -> a.md)"},
		{"---\nagents: [ok.md, ./ok.md]\n---", `two sub-agents are named "ok"`},
		{"---\nagents: [bare.md]\n---", "bare.md needs a description"},
		{"---\nagents: [経理.md]\n---", "ASCII letters"},
		{sjis, "not UTF-8"},
		{strings.Repeat("x", 4<<20+1), "larger than 4 MiB"},
	} {
		_, err := agents.Load(write(t, "a.md", tt.text, "ok.md", "---\ndescription: d\n---", "bare.md", "---\n---",
			"経理.md", "---\ndescription: d\n---", "back.md", "---\ndescription: d\nagents: [a.md]\n---"))
		if !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.60q: got %v, want %q", tt.text, err, tt.want)
		}
	}
}

func TestATreeThatDoublesIsRefused(t *testing.T) {
	var files []string
	for level := range 40 {
		text := fmt.Sprintf("---\ndescription: d\nagents: [a%d.md, b%[1]d.md]\n---", level+1)
		if level == 39 {
			text = "---\ndescription: d\n---"
		}
		files = append(files, fmt.Sprintf("a%d.md", level), text, fmt.Sprintf("b%d.md", level), text)
	}
	if _, err := agents.Load(write(t, files...)); err == nil || !strings.Contains(err.Error(), "more than 200 sub-agents") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(whole))
	f.Add([]byte("---\nname: a\ntools: a, b\n---"))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		if strings.ContainsAny(string(data), `/\`) {
			t.Skip("it could name a file outside the folder")
		}
		file, err := agents.Parse(data, dir)
		if err != nil {
			if _, ok := errors.AsType[*agents.Error](err); !ok {
				t.Fatalf("%T: %v", err, err)
			}
			return
		}
		var again agents.File
		stored := asJSON(t, file)
		if err := json.Unmarshal([]byte(stored), &again); err != nil || asJSON(t, again) != stored {
			t.Fatalf("%s does not survive storing: %v", stored, err)
		}
	})
}
