package input

import (
	"slices"
	"testing"
)

func TestBulletsAreNoPartOfALabel(t *testing.T) {
	const list = "- billing: Charges\n* shipping\n•\taccount\n・返品\n●　解約\n-1\n+\n*starred\n"
	labels, err := parseLabels(t.Context(), "labels.md", []byte(list), "")
	var names []string
	for _, label := range labels {
		names = append(names, label.Name)
	}
	if want := []string{"billing", "shipping", "account", "返品", "解約", "-1", "+", "*starred"}; err != nil || !slices.Equal(names, want) {
		t.Errorf("got %q (%v), want %q", names, err, want)
	}
}
