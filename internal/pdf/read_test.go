package pdf

import (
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

	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func firstWords(page Page) string { return page.Blocks[0].Lines[0].Spans[0].Text }

func wantLimit(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[LimitError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a LimitError with %q", err, want)
	}
}

func wantSlotsFree(t *testing.T) {
	t.Helper()
	if taken := cap(sandboxSlots.free) - len(sandboxSlots.free); taken > 0 {
		t.Errorf("%d sandboxes were not given back", taken)
	}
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
	wantSlotsFree(t)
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

	wantSlotsFree(t)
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

func TestBorrowedSlotIsWantedBack(t *testing.T) {
	s := newSlots(1)
	borrowed, ok := s.borrow()
	if _, again := s.borrow(); !ok || again || s.wanted() {
		t.Fatal("want one slot to borrow, and nobody waiting")
	}
	done := make(chan error)
	go func() {
		_, err := s.take(t.Context())
		done <- err
	}()
	for !s.wanted() {
		time.Sleep(time.Millisecond)
	}
	s.release(borrowed)
	if err := <-done; err != nil || s.wanted() || len(s.free) > 0 {
		t.Errorf("the waiter got %v, want it to hold the slot", err)
	}
}
