package wire_test

import (
	"slices"
	"strings"
	"testing"
)

func TestAllocationsOfATextDelta(t *testing.T) {
	allocations := func(deltas int) float64 {
		stream := sse(slices.Concat(
			[]string{messageStart, start(0, `{"type":"text","text":""}`)},
			slices.Repeat([]string{delta(0, "text", "text", `"経費の\"精算\"\n"`)}, deltas),
			[]string{stop(0), messageEnd, messageStop})...)
		return testing.AllocsPerRun(5, func() {
			if _, err := read(strings.NewReader(stream)); err != nil {
				t.Fatal(err)
			}
		})
	}
	const most = 3 // it takes 2
	each := (allocations(2000) - allocations(1000)) / 1000
	t.Logf("%.1f allocations for each delta", each)
	if each > most {
		t.Errorf("want at most %d", most)
	}
}
