package main

import (
	"testing"

	"github.com/shirabe-agent/shirabe/internal/shared"
)

func TestCompare(t *testing.T) {
	for _, tt := range []struct {
		truth, got string
		want       score
	}{
		{"a b c d e", "a, b c d", score{1, 0.5}},
		{"a b c d", "a b c d a b c d", score{0.2, 1}},
		{"経費はＡＢ円", "経費はAB", score{1, 0.75}},
		{"a b c d", "", score{}},
	} {
		if got := compare(tt.truth, tt.got); got != tt.want {
			t.Errorf("compare(%q, %q) = %v, want %v", tt.truth, tt.got, got, tt.want)
		}
	}
}

func TestMainTextF1(t *testing.T) {
	pages, err := scorePages(t.Context(), shared.Path(t, "corpora", "pages"))
	if err != nil {
		t.Fatal(err)
	}
	var scores []score
	for _, page := range pages {
		scores = append(scores, page.score)
		if page.score.recall < 0.6 {
			t.Errorf("%s: recall %.3f (error: %v)", page.name, page.score.recall, page.refusal)
		}
	}
	if f1 := mean(scores).f1(); f1 < 0.96 {
		t.Errorf("F1 is %.3f, want 0.96 or more", f1)
	}
}

func TestPhrasesAreOnTheirPages(t *testing.T) {
	total, misses, err := checkPhrases(t.Context(), shared.Path(t, "corpora", "documents"))
	if err != nil || total == 0 {
		t.Fatalf("%d expectations, error %v", total, err)
	}
	for _, miss := range misses {
		t.Error(miss)
	}
}

func TestTableF1(t *testing.T) {
	scores, err := scoreTables(t.Context(), shared.Path(t, "corpora", "tables"))
	if err != nil || len(scores) == 0 {
		t.Fatalf("%d files, error %v", len(scores), err)
	}
	if f1 := mean(scores).f1(); f1 < 0.98 {
		t.Errorf("F1 is %.3f, want 0.98 or more", f1)
	}
}
