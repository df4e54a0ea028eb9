package lexical

import "slices"

const (
	// The scores of a passage's page and document count so much beside its own.
	pageEffect     = 0.7
	documentEffect = 3

	// A term in a document's name counts as 1. One in its opening counts as
	// openingShare, and one in at least a third of its passages as spreadShare.
	openingShare = 0.6
	spreadShare  = 0.4
	spreadGain   = 3

	// repeatEffect is what a match loses for each better one on its page.
	repeatEffect = 0.1
)

// openingPassages are those that say what a document is, as a cover does.
const openingPassages = 2

// A Place says where a passage stands. Pages and documents are numbered from 0
// across the whole index, and those of one follow each other. In a document
// without pages, a few neighbouring passages stand for one.
type Place struct{ Page, Document int32 }

// surroundings scores what is around a passage. Its page shows whether the rest
// of the query is nearby, and its document whether it is the one that is meant.
type surroundings struct {
	places    []Place
	pages     collection
	documents []documentScore
	// live counts the documents that have any terms.
	live float32
	// The weights are zero where each page is one passage, or each document one
	// page, since the same words would only be counted again.
	pageWeight, documentWeight float32
}

type documentScore struct {
	firstPassage, passages int32
	score                  float32
}

func newSurroundings(passages collection, places []Place) *surroundings {
	last := places[len(places)-1]
	s := &surroundings{places: places, documents: make([]documentScore, last.Document+1)}
	pageLengths := make([]int32, last.Page+1)
	for i, place := range places {
		if passages.lengths[i] == 0 {
			continue
		}
		pageLengths[place.Page] += passages.lengths[i]
		d := &s.documents[place.Document]
		if d.passages == 0 {
			d.firstPassage = int32(i)
			s.live++
		}
		d.passages++
	}
	s.pages = newCollection(pageLengths)
	s.pageWeight = pageEffect * (1 - s.pages.size/max(passages.size, 1))
	s.documentWeight = documentEffect * (1 - s.live/max(s.pages.size, 1))
	return s
}

func (s *surroundings) add(term QueryTerm, postings []Posting) {
	s.addToPages(term, postings)
	s.addToDocuments(term, postings)
}

// A share is how much of a term a page or a document has.
type share struct {
	member int32
	amount float32
}

func (s *surroundings) addToPages(term QueryTerm, postings []Posting) {
	var counts []share
	for _, p := range postings {
		page := s.places[p.Passage].Page
		if len(counts) == 0 || counts[len(counts)-1].member != page {
			counts = append(counts, share{member: page})
		}
		counts[len(counts)-1].amount += float32(max(p.Count, 1))
	}
	weight := term.weight * rarity(float32(len(counts)), s.pages.size)
	for _, c := range counts {
		s.pages.add(int(c.member), weight, c.amount)
	}
}

// addToDocuments credits each document as far as the term tells which one it is.
func (s *surroundings) addToDocuments(term QueryTerm, postings []Posting) {
	var shares []share
	var total float32
	for len(postings) > 0 {
		number, end := s.places[postings[0].Passage].Document, 1
		for end < len(postings) && s.places[postings[end].Passage].Document == number {
			end++
		}
		amount := s.documents[number].identifiedBy(postings[0], end)
		shares = append(shares, share{number, amount})
		total += amount
		postings = postings[end:]
	}
	weight := term.weight * rarity(total, s.live)
	for _, d := range shares {
		s.documents[d.member].score += weight * d.amount
	}
}

// identifiedBy returns, from 0 to 1, how far a term says what d is: wholly if it
// is in its name, and in part if it is in its opening or runs all through it.
func (d documentScore) identifiedBy(first Posting, passages int) float32 {
	if first.In&InName != 0 {
		return 1
	}
	amount := spreadShare * min(1, spreadGain*float32(passages)/float32(d.passages))
	if first.Passage < int(d.firstPassage)+openingPassages {
		return max(amount, openingShare)
	}
	return amount
}

func (s *surroundings) score(passage int) float32 {
	place := s.places[passage]
	return s.pageWeight*s.pages.scores[place.Page] + s.documentWeight*s.documents[place.Document].score
}

// spread lowers each further match on a page, so that one page does not crowd out
// the others. The matches are best first, before and after.
func (s *surroundings) spread(matches []Match) {
	earlier := map[int32]float32{}
	for i, m := range matches {
		page := s.places[m.Passage].Page
		matches[i].Score /= 1 + repeatEffect*earlier[page]
		earlier[page]++
	}
	slices.SortFunc(matches, byScore)
}
