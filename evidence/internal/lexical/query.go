package lexical

import "unicode"

// A QueryTerm is a term to look for.
type QueryTerm struct {
	Term   Term
	weight float32
	// A supporting term adds to the score of a passage, but cannot make it
	// match: 経費 must not find every passage that has 経.
	supporting bool
	// A naming term counts only in the name of a document.
	naming bool
}

// maxQueryTerms bounds the work of a search. Later terms are ignored.
const maxQueryTerms = 512

// The weights of query terms, where a word has 1.
const (
	grammarWeight   = 0.3 // English function words, and hiragana
	characterWeight = 0.8 // a character that is part of a longer word
)

// functionWords say little about a subject. Those that ask a question are also
// rare in documents, so rarity alone would overrate them.
const functionWords = `a about an and are as at be by can could did do does for from had has have how i in is it
	many much of on or s should that the there this to was we were what when where which who whom whose why will with would you`

// ParseQuery returns the distinct terms of query, which is plain text.
func ParseQuery(query string) []QueryTerm {
	var t Tokenizer
	grammar := map[Term]bool{}
	for term := range t.Terms(functionWords) {
		grammar[term] = true
	}
	var terms []Term
	for term := range t.Terms(query) {
		terms = append(terms, term)
		if len(terms) == maxQueryTerms {
			break
		}
	}
	var parsed []QueryTerm
	place := map[Term]int{}
	for i, term := range terms {
		q := QueryTerm{Term: term, weight: 1}
		first, last := term.characters()
		if first == 0 && last != 0 && !standsAlone(terms, i) {
			if isHiragana(last) {
				continue // it is in nearly every passage, so it costs much and tells nothing
			}
			q.weight, q.supporting = characterWeight, true
		}
		if grammar[term] || isHiragana(last) && (first == 0 || isHiragana(first)) {
			q.weight *= grammarWeight
		}
		if at, seen := place[term]; !seen {
			place[term] = len(parsed)
			parsed = append(parsed, q)
		} else if !q.supporting {
			parsed[at] = q
		}
	}
	for term := range t.Terms(nameForms(query)) {
		if _, seen := place[term]; !seen && len(parsed) < maxQueryTerms {
			place[term] = len(parsed)
			parsed = append(parsed, QueryTerm{Term: term, weight: 1, naming: true})
		}
	}
	return parsed
}

// standsAlone reports whether the character at terms[i] is a word by itself: it
// has no neighbour, or is a kanji between hiragana, as both are in 猫の餌.
func standsAlone(terms []Term, i int) bool {
	_, self := terms[i].characters()
	joins := func(neighbour rune) bool { return !isHiragana(neighbour) || isHiragana(self) }
	// A character is followed by its pair with the one before, if there is one.
	next := i + 1
	if before := pairStart(terms, next); before != 0 {
		if joins(before) {
			return false
		}
		next++
	}
	if pairStart(terms, next+1) == 0 {
		return true
	}
	_, after := terms[next].characters()
	return !joins(after)
}

// pairStart returns the first character of terms[i] if that is a pair, else 0.
func pairStart(terms []Term, i int) (first rune) {
	if i < len(terms) {
		first, _ = terms[i].characters()
	}
	return first
}

// characters returns two runes for a pair, only last for a single character,
// and neither for a word.
func (t Term) characters() (first, last rune) {
	if t&wordBit != 0 {
		return 0, 0
	}
	return rune(t >> runeBits), rune(t & (1<<runeBits - 1))
}

func isHiragana(r rune) bool { return unicode.Is(unicode.Hiragana, r) }
