package main

import (
	"testing"

	"github.com/shirabe-agent/shirabe/bench/retrieval/corpus"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

// The floors are just under the figures in docs/measurements.md.
func TestQualityHolds(t *testing.T) {
	for lang, floor := range map[string]float64{"en": 0.86, "ja": 0.92} {
		t.Run(lang, func(t *testing.T) {
			t.Parallel()
			c, err := corpus.Read(shared.Path(t, "corpora"), lang)
			if err != nil {
				t.Fatal(err)
			}
			folder, err := scoreFolder(t.Context(), c)
			if err != nil {
				t.Fatal(err)
			}
			if folder.mrr < floor {
				t.Errorf("MRR@10 = %.3f, want at least %.3f", folder.mrr, floor)
			}
			if pages := scorePages(c); pages.queries < 100 || pages.kept < 0.95 || pages.maxShare > 0.25 {
				t.Errorf("long pages: %+v, want 95%% of answers kept in a quarter of the tokens", pages)
			}
		})
	}
}
