package files

import (
	"bytes"
	"errors"
	"image"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

// sizeOfOnly returns the size of a result's one picture.
func sizeOfOnly(t *testing.T, result shirabe.ToolResult, err error) image.Point {
	t.Helper()
	if err != nil || len(result.Attachments) != 1 {
		t.Fatalf("got %d pictures and %v", len(result.Attachments), err)
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(result.Attachments[0].Data))
	must(t, err)
	return image.Pt(config.Width, config.Height)
}

func TestViewAPage(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{
		"plan.pdf": pdfOf("Cover", "Sign in with "+secrettest.Token(), "A page with text"), "a.txt": "Words",
	}))
	for _, in := range []viewInput{{"plan.pdf", 3}, {Path: "plan.pdf#page=3"}} {
		result, err := f.view(t.Context(), in)
		if size := sizeOfOnly(t, result, err); size.Y != pageSide || result.Attachments[0].Name != "plan.pdf#page=3" {
			t.Errorf("%+v: got %s at %v", in, result.Attachments[0].Name, size)
		}
	}
	if _, err := f.read(t.Context(), readInput{Path: "plan.pdf", Scan: 2}); !errors.Is(err, errPageHasSecret) {
		t.Errorf("a page with a token: %v, want a refusal", err)
	}
	for in, want := range map[viewInput]string{{"plan.pdf", 4}: "the last is 3", {"plan.pdf", -1}: "no page -1", {"a.txt", 1}: "no picture", {".", 1}: "folder"} {
		if _, err := f.view(t.Context(), in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", in, err, want)
		}
	}
}

func TestViewThePicturesOfOfficeFiles(t *testing.T) {
	dir := shared.Path(t, "corpora", "documents")
	f := open(t, Options{}, filepath.Join(dir, "paper.docx"))
	_, note := read(t, f, readInput{Path: "paper.docx"})
	wantContains(t, note, "view_page shows the pictures here, as page 1.")
	result, err := f.view(t.Context(), viewInput{"paper.docx", 1})
	sizeOfOnly(t, result, err)
	if _, err := f.view(t.Context(), viewInput{"paper.docx", 2}); err == nil || !strings.Contains(err.Error(), "those that have are 1") {
		t.Errorf("a second picture: %v", err)
	}
}

func TestAClaimCanRestOnAPicture(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{"claim.pdf": string(pdftest.Pages(pdftest.Lines("The receipt follows."), pdftest.Scan))}))
	agent, _ := converse(t, shirabe.Config{Tools: f.Tools(), Check: check.Checker{}.Check},
		ct.Turn(ct.ToolUse("view_page", `{"path":"claim.pdf","page":2}`), ct.ToolUse("read_file", `{"path":"claim.pdf"}`)),
		ct.Turn(ct.Cite("There is a receipt.", "receipt follows"), ct.Cite(" It is for tea.", "Page 2, as a picture")))
	res, err := agent.Run(t.Context(), "What was bought?")
	must(t, err)
	wantContains(t, res.ToolCalls[1].Result, "were not read: 2")
	if c := res.Checks; len(c) != 2 || c[0].Status != shirabe.Found || c[1].Status != shirabe.Unchecked {
		t.Errorf("the checks are %+v", c)
	}
	if c := res.Citations; len(c) != 2 || c[1].Location != "claim.pdf" || c[1].Page != 2 {
		t.Errorf("the citations are %+v; want the picture's on page 2", c)
	}
}
