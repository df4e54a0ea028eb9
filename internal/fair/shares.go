package fair

import "maps"

// heldPerFree is how many places an owner may hold for each that it leaves free.
const heldPerFree = 10

// Shares counts places that are held for long, by work that waits somewhere else until
// it has one. It is not safe for concurrent use.
//
// No owner can hold them all. One who is alone gets ten in eleven, the next gets ten
// in eleven of the rest, and the last place is kept for an owner who holds none.
type Shares struct {
	free int
	held map[string]int
}

// NewShares returns so many places, all free.
func NewShares(places int) *Shares { return &Shares{free: places, held: map[string]int{}} }

// Clone returns a copy, on which to plan.
func (s *Shares) Clone() *Shares { return &Shares{free: s.free, held: maps.Clone(s.held)} }

// Free returns how many places nobody holds.
func (s *Shares) Free() int { return s.free }

// HasPlaceFor reports whether owner may take one more.
func (s *Shares) HasPlaceFor(owner string) bool {
	held := s.held[owner]
	if held == 0 {
		return s.free > 0
	}
	return s.free > 1 && held < heldPerFree*s.free
}

// HasPlaceForAll reports whether any owner may take one more.
func (s *Shares) HasPlaceForAll() bool {
	for owner := range s.held {
		if !s.HasPlaceFor(owner) {
			return false
		}
	}
	return s.free > 0
}

// Take counts a place as held by owner.
func (s *Shares) Take(owner string) {
	s.free--
	s.held[owner]++
}

// Release counts one of owner's places as free again.
func (s *Shares) Release(owner string) {
	s.free++
	s.held[owner]--
	if s.held[owner] == 0 {
		delete(s.held, owner)
	}
}
