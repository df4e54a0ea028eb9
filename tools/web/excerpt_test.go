package web

import (
	"strings"
	"testing"
)

func TestAQueryDropsNothingInSilence(t *testing.T) {
	paragraph := strings.Repeat("The ferry runs in winter. ", 35) + "\n\n"
	for paragraphs, want := range map[int]struct {
		passages int
		note     string
	}{6: {6, ""}, 20: {4, "Only the best 4 of the page's 20 passages are shown."}} {
		doc := document{url: "https://example.com/"}
		doc.Pages = []string{strings.Repeat(paragraph, paragraphs)}
		got, err := excerpt(doc, "ferry", 0)
		if err != nil || len(got.Sources[0].Passages) != want.passages || !strings.HasPrefix(got.Text, want.note) || want.note == "" && got.Text != "" {
			t.Errorf("of %d passages it sent %d, with %q (%v)", paragraphs, len(got.Sources[0].Passages), got.Text, err)
		}
	}
}
