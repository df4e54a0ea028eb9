package report

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// A judgement makes the checks of an answer by hand, so that these tests depend on
// what a check holds and not on how it was reached.
type judgement struct {
	t   testing.TB
	res *shirabe.Result
}

// answered returns a result with no checks, in which text between { and } cites the passage.
func answered(t testing.TB, text, passage string) judgement {
	res := &shirabe.Result{Status: shirabe.StatusDone, Task: "How are sales?", Sources: []shirabe.Source{
		{Location: pageURL, Title: "Report", Date: "2026-03-01", Page: 3, Passages: []string{passage, "An uncited secret."}},
	}}
	for {
		before, rest, ok := strings.Cut(text, "{")
		res.Text += before
		if !ok {
			return judgement{t, res}
		}
		var claim string
		claim, text, _ = strings.Cut(rest, "}")
		res.Citations = append(res.Citations, shirabe.Citation{Start: len(res.Text), End: len(res.Text) + len(claim), Location: pageURL, Page: 3, Quote: passage})
		res.Text += claim
	}
}

// add checks the first place in the answer that has c.Text.
func (j judgement) add(c shirabe.Check) judgement {
	j.t.Helper()
	c.Start = strings.Index(j.res.Text, c.Text)
	if c.Start < 0 {
		j.t.Fatalf("%q is not in the answer", c.Text)
	}
	c.End = c.Start + len(c.Text)
	j.res.Checks = append(j.res.Checks, c)
	return j
}

// cite finds the next citation that has no check.
func (j judgement) cite(evidence ...shirabe.Evidence) judgement {
	done := 0
	for _, c := range j.res.Checks {
		if c.Kind == shirabe.CheckCitation {
			done++
		}
	}
	c := j.res.Citations[done]
	j.res.Checks = append(j.res.Checks, shirabe.Check{
		Kind: shirabe.CheckCitation, Text: c.Quote, Source: c.Location, Status: shirabe.Found, Start: c.Start, End: c.End, Evidence: evidence,
	})
	return j
}

func (j judgement) supported(sentence string, evidence ...shirabe.Evidence) judgement {
	return j.add(shirabe.Check{Kind: shirabe.CheckClaim, Text: sentence, Status: shirabe.Found, Verdict: shirabe.Supported, Evidence: evidence})
}

// faulted gives a sentence a verdict and, if figure is not empty, blames that.
func (j judgement) faulted(verdict shirabe.ClaimVerdict, sentence, figure, reason string, evidence ...shirabe.Evidence) judgement {
	c := shirabe.Check{Kind: shirabe.CheckClaim, Text: sentence, Status: shirabe.NotFound, Verdict: verdict, Reason: reason, Evidence: evidence}
	j.add(c)
	if figure != "" {
		c.Kind, c.Text, c.Verdict = shirabe.CheckFigure, figure, ""
		j.add(c)
	}
	return j
}

func (j judgement) calculated(figure string, working shirabe.Evidence) judgement {
	return j.add(shirabe.Check{Kind: shirabe.CheckFigure, Text: figure, Status: shirabe.Found, Evidence: []shirabe.Evidence{working}})
}

// cell returns the evidence for the first cell in the sources that has some text.
func (j judgement) cell(text string) shirabe.Evidence {
	j.t.Helper()
	for _, s := range j.res.Sources {
		if s.Layout == nil {
			continue
		}
		for _, table := range s.Layout.Tables {
			for i, row := range table.Rows {
				if column := slices.IndexFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, text) }); column >= 0 {
					box := table.CellBox(i, column)
					table.Rows = []shirabe.Row{row}
					return shirabe.Evidence{Source: s.Location, Page: s.Page, Text: row.Cells[column], Table: &table, Column: column, Boxes: []shirabe.Box{box}}
				}
			}
		}
	}
	j.t.Fatalf("no cell has %q in %+v", text, j.res.Sources)
	return shirabe.Evidence{}
}

// sentence returns the evidence for a sentence in the sources, with a part highlighted.
func (j judgement) sentence(text, part string) shirabe.Evidence {
	j.t.Helper()
	for _, s := range j.res.Sources {
		for i, passage := range s.Passages {
			start := strings.Index(passage, text)
			if start < 0 {
				continue
			}
			e := shirabe.Evidence{Source: s.Location, Page: s.Page, Text: text, Start: strings.Index(text, part)}
			e.End = e.Start + len(part)
			if s.Layout == nil {
				return e
			}
			for _, line := range s.Layout.Lines {
				if line.At.Passage == i && line.At.Start < start+len(text) && start < line.At.End {
					e.Boxes = append(e.Boxes, line.Box)
				}
			}
			return e
		}
	}
	j.t.Fatalf("no passage has %q in %+v", text, j.res.Sources)
	return shirabe.Evidence{}
}

// A desk is a folder that runs read through the real file tools.
type desk struct {
	t      testing.TB
	dir    string
	folder *files.Folder
}

func newDesk(t testing.TB) *desk {
	t.Helper()
	d := &desk{t: t, dir: t.TempDir()}
	folder, err := files.Open([]string{d.dir}, files.Options{CacheDir: t.TempDir(), Unrooted: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = folder.Close() })
	d.folder = folder
	return d
}

func (d *desk) write(name string, data []byte) {
	d.t.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), data, 0o600); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) options() Options { return Options{Original: d.folder.Original} }

// ask plays the replies, and returns the run as a later process would read it.
func (d *desk) ask(question string, replies ...claudetest.Reply) judgement {
	d.t.Helper()
	srv := claudetest.NewServer(replies...)
	defer srv.Close()
	journal := shirabe.NewMemoryJournal()
	agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, Tools: d.folder.Tools(), Journal: journal})
	if err != nil {
		d.t.Fatal(err)
	}
	res, err := agent.Run(context.Background(), question)
	if err != nil {
		d.t.Fatal(err)
	}
	res, err = shirabe.ReadResult(context.Background(), journal, res.ID)
	if err != nil {
		d.t.Fatal(err)
	}
	return judgement{d.t, res}
}

func pageOf(t testing.TB, res *shirabe.Result, o Options) string {
	t.Helper()
	page, err := HTML(res, o)
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// has checks that a text has all of want, or with a leading ! lacks it.
func has(t *testing.T, text string, want ...string) {
	t.Helper()
	for _, w := range want {
		if w, absent := strings.CutPrefix(w, "!"); strings.Contains(text, w) == absent {
			t.Errorf("contains %q: %t, in\n%.6000s", w, absent, text)
		}
	}
}
