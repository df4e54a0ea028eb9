package lexical

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// The constants of BM25, k1 and b, as Anserini sets them for short passages.
const (
	saturation   = 0.9
	lengthEffect = 0.4
)

// So many of the best passages are scored again by their best sentence, which
// counts about as much as the whole passage did.
const (
	closelyRead    = 20
	sentenceEffect = 0.5
)

// A Posting says how often a term occurs in a passage.
type Posting struct{ Passage, Count int }

// A Match is a passage that answers a query. Scores compare only within a query.
type Match struct {
	Passage int
	Score   float32
}

// Scorer adds up the BM25 scores of one query, a term at a time.
type Scorer struct {
	lengths    []int32
	passages   float64
	meanLength float32
	scores     []float32
	matched    []bool
	weights    map[Term]float32
}

// NewScorer takes the number of terms in each passage. A passage with none does
// not count, and must have no posting.
func NewScorer(lengths []int32) *Scorer {
	s := &Scorer{lengths: lengths, scores: make([]float32, len(lengths)), matched: make([]bool, len(lengths)), weights: map[Term]float32{}}
	var total float64
	for _, n := range lengths {
		if n > 0 {
			s.passages++
			total += float64(n)
		}
	}
	s.meanLength = float32(total / max(s.passages, 1))
	return s
}

// Add scores a term, given all of its postings.
func (s *Scorer) Add(term QueryTerm, postings []Posting) {
	n := float64(len(postings))
	weight := term.weight * float32(math.Log(1+(s.passages-n+0.5)/(n+0.5)))
	s.weights[term.Term] = weight
	for _, p := range postings {
		count, length := float32(p.Count), float32(s.lengths[p.Passage])/s.meanLength
		s.scores[p.Passage] += weight * count / (count + saturation*(1-lengthEffect+lengthEffect*length))
		if !term.supporting {
			s.matched[p.Passage] = true
		}
	}
}

// Top returns the best matches, at most limit of them. Equals keep their order.
// It asks for the text of the leading passages, to favour those that have the
// query's terms together in one sentence.
func (s *Scorer) Top(limit int, text func(passage int) string) []Match {
	top := s.leaders(max(limit, closelyRead))
	var t Tokenizer
	for i, m := range top[:min(len(top), closelyRead)] {
		top[i].Score += sentenceEffect * s.bestSentence(&t, text(m.Passage))
	}
	slices.SortFunc(top, byScore)
	return top[:min(len(top), max(limit, 0))]
}

// bestSentence returns the most weight of distinct query terms in any sentence.
func (s *Scorer) bestSentence(t *Tokenizer, text string) (best float32) {
	seen := map[Term]bool{}
	for sentence := range strings.SplitSeq(sentenceEnds().Replace(text), "\n\n") {
		clear(seen)
		var sum float32
		for term := range t.Terms(sentence) {
			if weight, ok := s.weights[term]; ok && !seen[term] {
				seen[term], sum = true, sum+weight
			}
		}
		best = max(best, sum)
	}
	return best
}

func sentenceEnds() *strings.Replacer {
	return strings.NewReplacer("。", "\n\n", ". ", "\n\n", ".\n", "\n\n", "|\n", "\n\n")
}

func byScore(a, b Match) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Passage, b.Passage))
}

// leaders returns the best matches by BM25 alone. limit must be positive.
func (s *Scorer) leaders(limit int) []Match {
	var top []Match
	var floor float32
	trim := func() {
		slices.SortFunc(top, byScore)
		if len(top) >= limit {
			top, floor = top[:limit], top[limit-1].Score
		}
	}
	for i, score := range s.scores {
		if score > floor && s.matched[i] {
			top = append(top, Match{i, score})
			if len(top)/2 > limit {
				trim()
			}
		}
	}
	trim()
	return top
}
