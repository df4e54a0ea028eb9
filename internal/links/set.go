package links

import (
	"hash/maphash"
	"strings"
	"sync"
)

var seed = maphash.MakeSeed()

// Set is a set of URLs that remembers how each was spelled. It is safe for
// concurrent use, and the zero value is empty.
type Set struct {
	mu sync.Mutex
	// spelled holds each URL as it was added, less its fragment, and first the
	// earliest of them for each hash of a canonical form.
	spelled map[string]struct{}
	first   map[uint64]string
}

// Add adds one URL.
func (s *Set) Add(raw string) {
	canonical := Canonical(raw)
	if canonical == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spelled == nil {
		s.spelled, s.first = map[string]struct{}{}, map[uint64]string{}
	}
	raw = withoutFragment(raw)
	if _, ok := s.spelled[raw]; ok {
		return
	}
	raw = strings.Clone(raw) // or it would keep the whole page in memory
	s.spelled[raw] = struct{}{}
	if key := maphash.String(seed, canonical); s.first[key] == "" {
		s.first[key] = raw
	}
}

// AddFrom adds every URL in text.
func (s *Set) AddFrom(text string) {
	for long, short := range Find(text) {
		s.Add(long)
		if short != long {
			s.Add(short)
		}
	}
}

// Has reports whether the URL was added, in any spelling.
func (s *Set) Has(raw string) bool { return s.Spelling(raw) != "" }

// Spelling returns the URL as it was added, less its fragment, or "" if it was not.
// Of several spellings it returns raw's own if that is one, and otherwise the first.
func (s *Set) Spelling(raw string) string {
	raw = withoutFragment(raw)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.spelled[raw]; ok {
		return raw
	}
	return s.first[maphash.String(seed, Canonical(raw))]
}

func withoutFragment(raw string) string {
	raw, _, _ = strings.Cut(strings.TrimSpace(raw), "#")
	return raw
}
