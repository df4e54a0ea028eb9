package fair

import (
	"slices"
	"testing"
)

func TestOwnersWhoTakeAllTheyMayLeaveSome(t *testing.T) {
	for places, want := range map[int][]int{1: {1, 0}, 2: {1, 1, 0}, 4: {3, 1, 0}, 100: {91, 8, 1, 0}, 1100: {1000, 91, 8, 1, 0}} {
		shares := NewShares(places)
		got := make([]int, len(want))
		for i := range got {
			for owner := string(rune('a' + i)); shares.HasPlaceFor(owner); got[i]++ {
				shares.Take(owner)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("of %d places, the owners got %v in turn, want %v", places, got, want)
		}

		for range got[0] {
			shares.Release("a")
		}
		if shares.Free() != want[0] || !shares.HasPlaceFor("a") {
			t.Errorf("of %d places, %d are free once the first owner has left", places, shares.Free())
		}
	}
}
