package lexical

import (
	"cmp"
	"math"
	"slices"
)

// The constants of BM25, k1 and b, as Anserini sets them for short passages.
const (
	saturation   = 0.9
	lengthEffect = 0.4
)

// A term in a passage's headings, or in its document's name, counts as so many in
// its text. A name counts so much that to repeat it in the text adds next to nothing.
const (
	headingCount = 2
	nameCount    = 8
)

// A Posting says how a term bears on a passage.
type Posting struct {
	Passage int
	// Count is how often it occurs in the passage's text.
	Count int
	In    Fields
}

// Fields is a set of the places, other than a passage's text, that have a term.
type Fields uint8

// The fields, and the bits that they take.
const (
	InHeadings Fields = 1 << iota
	InName

	FieldBits = iota
)

// A Match is a passage that answers a query. Scores compare only within a query.
type Match struct {
	Passage int
	Score   float32
}

// Scorer adds up the scores of one query, a term at a time.
type Scorer struct {
	passages collection
	matched  []bool
	weights  map[Term]float32
	// query holds the terms in their order.
	query []Term
	// around is nil if the passages stand alone.
	around *surroundings
}

// NewScorer takes the number of terms in each passage. A passage with none does
// not count, and must have no posting. With a place for each, a passage also gains
// from its page and its document.
func NewScorer(lengths []int32, places []Place) *Scorer {
	s := &Scorer{passages: newCollection(lengths), matched: make([]bool, len(lengths)), weights: map[Term]float32{}}
	if len(places) > 0 {
		s.around = newSurroundings(s.passages, places)
	}
	return s
}

// Add scores a term, given all of its postings in order. It may change them.
func (s *Scorer) Add(term QueryTerm, postings []Posting) {
	if term.naming {
		postings = slices.DeleteFunc(postings, func(p Posting) bool { return p.In&InName == 0 })
	}
	weight := term.weight * rarity(float32(len(postings)), s.passages.size)
	if !term.naming {
		s.weights[term.Term] = weight
		s.query = append(s.query, term.Term)
	}
	for _, p := range postings {
		count := float32(p.Count)
		if p.In&InHeadings != 0 {
			count += headingCount
		}
		if p.In&InName != 0 {
			count += nameCount
		}
		s.passages.add(p.Passage, weight, count)
		if !term.supporting {
			s.matched[p.Passage] = true
		}
	}
	if s.around != nil {
		s.around.add(term, postings)
	}
}

// Top returns the best matches, at most limit of them. Equals keep their order.
// It asks for the wording of the leading passages, to read them closely.
func (s *Scorer) Top(limit int, wording func(passage int) Wording) []Match {
	top := s.leaders(max(limit, closelyRead))
	reader := closeReader{weights: s.weights, query: s.query}
	for i, m := range top[:min(len(top), closelyRead)] {
		top[i].Score += reader.score(wording(m.Passage))
	}
	slices.SortFunc(top, byScore)
	if s.around != nil {
		s.around.spread(top)
	}
	return top[:min(len(top), max(limit, 0))]
}

func byScore(a, b Match) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Passage, b.Passage))
}

// leaders returns the best matches by the postings alone. limit must be positive.
func (s *Scorer) leaders(limit int) []Match {
	var top []Match
	var floor float32
	trim := func() {
		slices.SortFunc(top, byScore)
		if len(top) >= limit {
			top, floor = top[:limit], top[limit-1].Score
		}
	}
	for i, score := range s.passages.scores {
		if !s.matched[i] {
			continue
		}
		if s.around != nil {
			score += s.around.score(i)
		}
		if score > floor {
			top = append(top, Match{i, score})
			if len(top)/2 > limit {
				trim()
			}
		}
	}
	trim()
	return top
}

// collection holds the BM25 scores of passages, or of pages.
type collection struct {
	lengths []int32
	scores  []float32
	// size counts those that have any terms.
	size, meanLength float32
}

func newCollection(lengths []int32) collection {
	var size, total int
	for _, n := range lengths {
		if n > 0 {
			size++
			total += int(n)
		}
	}
	return collection{lengths, make([]float32, len(lengths)), float32(size), float32(total) / float32(max(size, 1))}
}

func (c *collection) add(member int, weight, count float32) {
	length := float32(c.lengths[member]) / c.meanLength
	c.scores[member] += weight * count / (count + saturation*(1-lengthEffect+lengthEffect*length))
}

// rarity is the weight of a term that so many of all members have.
func rarity(having, all float32) float32 {
	return float32(math.Log(float64(1 + (all-having+0.5)/(having+0.5))))
}
