package files

import (
	"bytes"
	"errors"
	"image"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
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
