package lexical

import (
	"slices"
	"strings"
	"sync"
)

// So many of the best passages are read closely. Each thing that this finds adds a
// share of the weight of its terms.
const (
	closelyRead    = 40
	sentenceEffect = 0.35
	phraseEffect   = 0.45
	headingEffect  = 0.5
)

// Wording is what a passage says.
type Wording struct {
	Text string
	// Headings has one on each line.
	Headings string
}

// A closeReader scores what postings cannot tell: which terms stand together.
type closeReader struct {
	weights   map[Term]float32
	query     []Term
	tokenizer Tokenizer
}

func (r *closeReader) score(w Wording) float32 {
	score := sentenceEffect * r.bestSentence(w.Text)
	score += phraseEffect * r.phrases(w.Headings+"\n"+w.Text)
	return score + headingEffect*r.bestHeading(w.Headings)
}

var sentenceEnds = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("。", "\n\n", ". ", "\n\n", ".\n", "\n\n", "|\n", "\n\n")
})

// bestSentence returns the most weight of distinct query terms in any sentence.
func (r *closeReader) bestSentence(text string) (best float32) {
	for sentence := range strings.SplitSeq(sentenceEnds().Replace(text), "\n\n") {
		weight, _ := r.weigh(sentence)
		best = max(best, weight)
	}
	return best
}

// bestHeading favours a heading that says what the query says, and little else.
func (r *closeReader) bestHeading(headings string) (best float32) {
	for heading := range strings.Lines(headings) {
		weight, asked := r.weigh(heading)
		best = max(best, weight*asked)
	}
	return best
}

// weigh returns the weight of the distinct query terms in text, and the share of
// its terms that are in the query.
func (r *closeReader) weigh(text string) (weight, asked float32) {
	var seen []Term
	var all float32
	for term := range r.tokenizer.Terms(text) {
		all++
		termWeight, isAsked := r.weights[term]
		if !isAsked {
			continue
		}
		asked++
		if !slices.Contains(seen, term) {
			seen = append(seen, term)
			weight += termWeight
		}
	}
	return weight, asked / max(all, 1)
}

// phrases returns the weight of the query's neighbouring terms that are
// neighbours in text too.
func (r *closeReader) phrases(text string) (weight float32) {
	unmet := map[[2]Term]bool{}
	for i := 1; i < len(r.query); i++ {
		unmet[[2]Term{r.query[i-1], r.query[i]}] = true
	}
	var pair [2]Term
	for term := range r.tokenizer.Terms(text) {
		pair = [2]Term{pair[1], term}
		if unmet[pair] {
			delete(unmet, pair)
			weight += (r.weights[pair[0]] + r.weights[pair[1]]) / 2
		}
	}
	return weight
}
