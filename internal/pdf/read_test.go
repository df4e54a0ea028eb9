package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klippa-app/go-pdfium/requests"

	"github.com/shirabe-agent/shirabe/internal/fair"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func firstWords(page Page) string { return page.Blocks[0].Lines[0].Spans[0].Text }

func wantLimit(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[LimitError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a LimitError with %q", err, want)
	}
}

// takeAllBut holds all places among the sandboxes but some, each for an owner of its own.
func takeAllBut(t *testing.T, left int) (release func()) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var places []*fair.Place
	for i := range sandboxes.Size() - left {
		place, err := sandboxes.Take(fair.WithOwner(ctx, fmt.Sprint("holder ", i)))
		if err != nil {
			t.Fatalf("a sandbox was not given back: %v", err)
		}
		places = append(places, place)
	}
	return func() {
		for _, place := range places {
			place.Release()
		}
	}
}

func wantSandboxesFree(t *testing.T) {
	t.Helper()
	takeAllBut(t, 0)()
}

func TestLongPDFKeepsItsPagesInOrder(t *testing.T) {
	var contents []string
	for i := range 10 * pagesPerSandbox {
		contents = append(contents, pdftest.Text(50, 400, fmt.Sprint("Sheet ", i*i)))
	}
	doc, err := Read(t.Context(), pdftest.Pages(contents...))
	if err != nil {
		t.Fatal(err)
	}
	for i, page := range doc.Pages {
		if got, want := firstWords(page), fmt.Sprint("Sheet ", i*i); got != want {
			t.Fatalf("page %d reads %q, want %q", i+1, got, want)
		}
	}
	wantSandboxesFree(t)
}

func TestRunawayPageIsStopped(t *testing.T) {
	// The page is late in a long file, so that any of the sandboxes may meet it.
	slow := pdftest.Pages(append(slices.Repeat([]string{""}, 4*pagesPerSandbox), "/Slow Do")...)
	for _, limits := range []timeLimits{{step: 50 * time.Millisecond, whole: time.Hour}, {step: time.Hour, whole: 50 * time.Millisecond}} {
		_, err := read(t.Context(), slow, limits)
		wantLimit(t, err, "time limit")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Read(ctx, slow); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	ctx, cancel = context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Render(ctx, pdftest.Pages("/Slow Do"), 1, 100); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("drawing gave %v, want the context's error", err)
	}

	wantSandboxesFree(t)
	doc, err := Read(t.Context(), pdftest.Pages(pdftest.Lines("next")))
	if err != nil || firstWords(doc.Pages[0]) != "next" {
		t.Errorf("the next PDF gave %+v and %v", doc, err)
	}
}

func TestSandboxMemoryIsBounded(t *testing.T) {
	err := withSandbox(t.Context(), textEngine, pdftest.Pages(""), defaultLimits, func(s *sandbox) error {
		if s.allocate(1<<20) == 0 {
			t.Error("the sandbox has no room for a megabyte")
		}
		s.allocate(maxMemory)
		return nil
	})
	wantLimit(t, err, "512 MiB")
}

func TestSandboxSeesNoFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.pdf")
	if err := os.WriteFile(path, pdftest.Pages(""), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, e := range []*engine{textEngine, imageEngine} {
		err := withSandbox(t.Context(), e, pdftest.Pages(""), defaultLimits, func(s *sandbox) error {
			for _, name := range []string{path, "/usr/share/fonts/../../.." + path} {
				if _, err := s.instance.OpenDocument(&requests.OpenDocument{FilePath: &name}); err == nil {
					t.Errorf("PDFium opened %s", name)
				}
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestPDFiumHasEveryFunction(t *testing.T) {
	err := withSandbox(t.Context(), textEngine, pdftest.Pages(""), defaultLimits, func(s *sandbox) error {
		for f := range functionCount {
			if s.find(f) == nil {
				t.Errorf("there is no function %d, %q", f, functionNames[f])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLongPDFYieldsToAnotherOwner(t *testing.T) {
	defer takeAllBut(t, 1)()
	last, err := sandboxes.Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	awaitWaiting := func(count int) {
		for sandboxes.Waiting() < count {
			time.Sleep(time.Millisecond)
		}
	}

	// The long PDF is first in line for the one place, and another owner is second.
	long := reading{file: pdftest.Pages(slices.Repeat([]string{pdftest.Lines("page")}, 3*pagesPerSandbox)...), limits: defaultLimits}
	done := make(chan error)
	go func() { done <- long.run(fair.WithOwner(t.Context(), "long")) }()
	awaitWaiting(1)
	go func() {
		awaitWaiting(2)
		last.Release()
	}()
	place, err := sandboxes.Take(fair.WithOwner(t.Context(), "short"))
	if err != nil {
		t.Fatal(err)
	}
	if read := long.next.Load(); read != pagesPerSandbox {
		t.Errorf("the other owner waited for %d pages, want %d", read, pagesPerSandbox)
	}
	place.Release()

	if err := <-done; err != nil {
		t.Fatal(err)
	}
	for i, page := range long.document.Pages {
		if page.Glyphs == 0 {
			t.Errorf("page %d was not read", i+1)
		}
	}
}

// A piece is some text that begins so many points from the left.
type piece struct {
	x    float64
	text string
}

// letterByLetter draws as browsers do, with an object for each letter and none for a space.
func letterByLetter(pieces []piece) string {
	const usualWidth = 5.56
	widths := map[rune]float64{',': 2.78, 'f': 2.78, 'i': 2.22, 'v': 5, 'r': 3.33}
	var content strings.Builder
	for _, p := range pieces {
		for _, letter := range p.text {
			content.WriteString(pdftest.Text(p.x, 400, string(letter)))
			p.x += cmp.Or(widths[letter], usualWidth)
		}
	}
	return content.String()
}

func TestFiguresThatAreSetTooClose(t *testing.T) {
	for want, pieces := range map[string][]piece{
		"2022, 3,350": {{50, "2022,"}, {71, "3,350"}},
		"for $86":     {{50, "for"}, {64.2, "$"}, {63, "86"}},
		"and $174":    {{50, "and"}, {68, "$174"}},
		"ends":        {{50, "end"}, {68, "s"}},
		"and five":    {{50, "and"}, {68, "five"}},
	} {
		doc, err := Read(t.Context(), pdftest.Pages(letterByLetter(pieces)))
		if err != nil {
			t.Fatal(err)
		}
		if got := firstWords(doc.Pages[0]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATitleThatAProgramMadeUpIsNone(t *testing.T) {
	for title, isPlaceholder := range map[string]bool{
		"Untitled-1": true, "Document": true, "0000078003-22-000027": true, "Microsoft Word - F20_final": true, "ch4.indd": true,
		"Documentation": false, "Form 10-K 2022": false, "情報通信白書": false, "Microsoft Annual Report": false,
	} {
		if placeholderTitle().MatchString(title) != isPlaceholder {
			t.Errorf("%q is a placeholder: %v", title, !isPlaceholder)
		}
	}
}
