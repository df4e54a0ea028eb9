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
	terms := lexical.ParseQuery(query)
	postings := make(map[lexical.Term][]lexical.Posting, len(terms))
	for _, q := range terms {
		postings[q.Term] = nil
	}
	var tokenizer lexical.Tokenizer
	lengths := make([]int32, len(passages))
	for i, passage := range passages {
		for term := range tokenizer.Terms(passage) {
			lengths[i]++
			if list, wanted := postings[term]; wanted {
				if len(list) == 0 || list[len(list)-1].Passage != i {
					list = append(list, lexical.Posting{Passage: i})
					postings[term] = list
				}
				list[len(list)-1].Count++
			}
		}
	}
	scorer := lexical.NewScorer(lengths, nil)
	for _, q := range terms {
		scorer.Add(q, postings[q.Term])
	}
	var ranked []int
	for _, m := range scorer.Top(len(passages), func(i int) lexical.Wording { return lexical.Wording{Text: passages[i]} }) {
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
