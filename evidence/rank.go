package evidence

import "github.com/shirabe-agent/shirabe/evidence/internal/lexical"

// The limits of [Best]: a share of the text, and a size in bytes.
const (
	bestShare    = 0.2
	maxBestBytes = 12_000
)

// Rank returns the indexes of the passages that share a word with query, best
// first. The query is plain text, with no operators. Case, width, accents and
// English word endings do not matter, and Japanese needs no spaces.
func Rank(query string, passages []string) []int {
	wanted := map[lexical.Term]bool{}
	for _, q := range lexical.ParseQuery(query) {
		wanted[q.Term] = true
	}
	ranker := newRanker(passages, func(term lexical.Term) bool { return wanted[term] })
	return ranker.Top(query, len(passages))
}

// A Ranker is [Rank] for many queries on the same passages, which it reads only
// once. It is safe for concurrent use.
type Ranker struct {
	passages []string
	lengths  []int32
	postings map[lexical.Term][]lexical.Posting
}

// NewRanker reads the passages, which must not change afterwards.
func NewRanker(passages []string) *Ranker {
	return newRanker(passages, func(lexical.Term) bool { return true })
}

func newRanker(passages []string, wanted func(lexical.Term) bool) *Ranker {
	r := &Ranker{passages: passages, lengths: make([]int32, len(passages)), postings: map[lexical.Term][]lexical.Posting{}}
	var tokenizer lexical.Tokenizer
	for i, passage := range passages {
		for term := range tokenizer.Terms(passage) {
			r.lengths[i]++
			if !wanted(term) {
				continue
			}
			list := r.postings[term]
			if len(list) == 0 || list[len(list)-1].Passage != i {
				list = append(list, lexical.Posting{Passage: i})
				r.postings[term] = list
			}
			list[len(list)-1].Count++
		}
	}
	return r
}

// Top returns the first n indexes that [Rank] would.
func (r *Ranker) Top(query string, n int) []int {
	scorer := lexical.NewScorer(r.lengths, nil)
	for _, q := range lexical.ParseQuery(query) {
		scorer.Add(q, r.postings[q.Term])
	}
	var ranked []int
	for _, m := range scorer.Top(n, func(i int) lexical.Wording { return lexical.Wording{Text: r.passages[i]} }) {
		ranked = append(ranked, m.Passage)
	}
	return ranked
}

// Best returns the start of [Rank]: the passages worth sending to Claude in
// place of a whole page. They hold at most a fifth of the text and 12,000
// bytes, but the best match is always among them.
func Best(query string, passages []string) []int {
	total := 0
	for _, p := range passages {
		total += len(p)
	}
	room := min(int(bestShare*float64(total)), maxBestBytes)
	ranked := Rank(query, passages)
	for n, i := range ranked {
		room -= len(passages[i])
		if room < 0 && n > 0 {
			return ranked[:n]
		}
	}
	return ranked
}
