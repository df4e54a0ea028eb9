package index

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"sort"

	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
)

// A Query is what to search for, and where.
type Query struct {
	// Text is plain text, with no operators.
	Text string
	// Within, unless it is nil, names the only documents to search. They are
	// ranked as if the index held no others.
	Within []string
	// Limit is the most hits to return.
	Limit int
}

// A Hit is a passage that matches a query, with its document's details.
type Hit struct {
	Name, Title, Date string
	Stamp             int64
	Passage
	// Score compares the hits of one query.
	Score float32
}

// Search returns the best hits, best first.
func (x *Index) Search(ctx context.Context, q Query) ([]Hit, error) {
	tx, err := x.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	wanted, err := documentIDs(tx, q.Within)
	if err != nil {
		return nil, err
	}
	s := searcher{tx: tx}
	if err := s.readSegments(wanted); err != nil {
		return nil, err
	}
	scorer, err := s.score(ctx, q.Text)
	if err != nil {
		return nil, err
	}
	return s.readHits(scorer, q.Limit)
}

// documentIDs returns nil for nil names, which stand for all documents.
func documentIDs(tx *sql.Tx, names []string) (map[int64]bool, error) {
	if names == nil {
		return nil, nil
	}
	const manyNames = 500 // one pass over all is then quicker than a look-up for each
	if len(names) > manyNames {
		return scanDocumentIDs(tx, names)
	}
	find, err := tx.Prepare(`SELECT coalesce((SELECT id FROM documents WHERE name = ?), 0)`)
	if err != nil {
		return nil, err
	}
	ids := map[int64]bool{}
	for _, name := range names {
		var id int64
		if err := find.QueryRow(name).Scan(&id); err != nil {
			return nil, err
		}
		ids[id] = true
	}
	return ids, nil
}

func scanDocumentIDs(tx *sql.Tx, names []string) (map[int64]bool, error) {
	isWanted := make(map[string]bool, len(names))
	for _, name := range names {
		isWanted[name] = true
	}
	rows, err := tx.Query(`SELECT id, name FROM documents`)
	if err != nil {
		return nil, err
	}
	ids := make(map[int64]bool, len(names))
	var id int64
	var name sql.RawBytes
	return ids, scanEach(rows, []any{&id, &name}, func() error {
		ids[id] = isWanted[string(name)]
		return nil
	})
}

// searcher is one search. It numbers the passages of its segments in one sequence.
type searcher struct {
	tx       *sql.Tx
	segments []segment
	// lengths is zero for a passage that is removed or not wanted.
	lengths []int32
	places  []lexical.Place
}

// segment places a stored segment's passages at [start, end) of the sequence.
type segment struct {
	id         int64
	blocks     int
	start, end int
}

// readSegments reads those that have a wanted document.
func (s *searcher) readSegments(wanted map[int64]bool) error {
	rows, err := s.tx.Query(`SELECT id, blocks, roster FROM segments ORDER BY id`)
	if err != nil {
		return err
	}
	var (
		current  segment
		sealed   sql.RawBytes
		roster   []rosterEntry
		document int64
		place    = lexical.Place{Page: -1, Document: -1}
	)
	isWanted := func(e rosterEntry) bool { return wanted == nil || wanted[e.document] }
	return scanEach(rows, []any{&current.id, &current.blocks, &sealed}, func() error {
		roster, err = unpackRoster(roster[:0], sealed)
		if err != nil || current.blocks <= 0 {
			return errDamaged
		}
		if !slices.ContainsFunc(roster, isWanted) {
			return nil
		}
		current.start = len(s.lengths)
		for _, e := range roster {
			if e.startsPage || e.document != document {
				place.Page++
			}
			if e.document != document {
				document = e.document
				place.Document++
			}
			if !isWanted(e) {
				e.length = 0
			}
			s.lengths = append(s.lengths, e.length)
			s.places = append(s.places, place)
		}
		current.end = len(s.lengths)
		s.segments = append(s.segments, current)
		return nil
	})
}

func (s *searcher) score(ctx context.Context, query string) (*lexical.Scorer, error) {
	readBlock, err := s.tx.Prepare(`SELECT postings FROM blocks WHERE id = ?`)
	if err != nil {
		return nil, err
	}
	scorer := lexical.NewScorer(s.lengths, s.places)
	var postings []lexical.Posting
	for _, term := range lexical.ParseQuery(query) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		postings = postings[:0]
		for _, segment := range s.segments {
			var block []byte
			if err := readBlock.QueryRow(rowID(segment.id, blockOf(term.Term, segment.blocks))).Scan(&block); err != nil {
				return nil, err
			}
			block, err = unseal(block)
			if err != nil {
				return nil, err
			}
			postings, err = appendPostings(postings, block, term.Term, segment.start, s.lengths[segment.start:segment.end])
			if err != nil {
				return nil, err
			}
		}
		scorer.Add(term, postings)
	}
	return scorer, nil
}

func (s *searcher) readHits(scorer *lexical.Scorer, limit int) ([]Hit, error) {
	stmt, err := s.tx.Prepare(`SELECT name, title, date, stamp, ` + passageColumns + `
		FROM passages p JOIN documents d ON d.id = document WHERE p.id = ?`)
	if err != nil {
		return nil, err
	}
	var failure error
	known := map[int]Hit{}
	read := func(passage int) Hit {
		h, isKnown := known[passage]
		if isKnown || failure != nil {
			return h
		}
		segment := s.segments[sort.Search(len(s.segments), func(i int) bool { return passage < s.segments[i].end })]
		var row passageRow
		failure = stmt.QueryRow(rowID(segment.id, passage-segment.start)).Scan(row.after(&h.Name, &h.Title, &h.Date, &h.Stamp)...)
		if failure == nil {
			h.Passage, failure = row.passage()
		}
		known[passage] = h
		return h
	}
	wording := func(passage int) lexical.Wording {
		h := read(passage)
		return lexical.Wording{Text: h.Text, Headings: h.Headings}
	}
	var hits []Hit
	for _, m := range scorer.Top(limit, wording) {
		h := read(m.Passage)
		h.Score = m.Score
		hits = append(hits, h)
	}
	if failure != nil {
		return nil, failure
	}
	// Equals go by name, so that the order in which files were indexed does not show.
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name)) })
	return hits, nil
}
