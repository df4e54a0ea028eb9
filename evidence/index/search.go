package index

import (
	"cmp"
	"context"
	"database/sql"
	"sort"

	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
)

// A Hit is a passage that matches a query, with its document's details.
type Hit struct {
	Name, Title, Date string
	Stamp             int64
	Passage
	// Score compares the hits of one query.
	Score float32
}

// segment places a stored segment's passages at [start, end) of all passages.
type segment struct {
	id         int64
	blocks     int
	start, end int
}

// Search returns at most limit hits, best first. The query is plain text.
func (x *Index) Search(ctx context.Context, query string, limit int) ([]Hit, error) {
	tx, err := x.db.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	segments, lengths, err := readSegments(tx)
	if err != nil {
		return nil, err
	}
	readBlock, err := tx.Prepare(`SELECT postings FROM blocks WHERE id = ?`)
	if err != nil {
		return nil, err
	}
	scorer := lexical.NewScorer(lengths)
	var postings []lexical.Posting
	for _, term := range lexical.ParseQuery(query) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		postings = postings[:0]
		for _, s := range segments {
			var block []byte
			if err := readBlock.QueryRow(rowID(s.id, blockOf(term.Term, s.blocks))).Scan(&block); err != nil {
				return nil, err
			}
			block, err = unseal(block)
			if err != nil {
				return nil, err
			}
			postings, err = appendPostings(postings, block, term.Term, s.start, lengths[s.start:s.end])
			if err != nil {
				return nil, err
			}
		}
		scorer.Add(term, postings)
	}
	return readHits(tx, segments, scorer, limit)
}

// readSegments also returns the lengths of all their passages.
func readSegments(tx *sql.Tx) (segments []segment, lengths []int32, err error) {
	rows, err := tx.Query(`SELECT id, blocks, lengths FROM segments ORDER BY id`)
	if err != nil {
		return nil, nil, err
	}
	var s segment
	var sealed sql.RawBytes
	err = scanEach(rows, []any{&s.id, &s.blocks, &sealed}, func() (err error) {
		if s.blocks <= 0 {
			return errDamaged
		}
		lengths, err = appendLengths(lengths, sealed)
		s.start, s.end = s.end, len(lengths)
		segments = append(segments, s)
		return err
	})
	return segments, lengths, err
}

func readHits(tx *sql.Tx, segments []segment, scorer *lexical.Scorer, limit int) ([]Hit, error) {
	stmt, err := tx.Prepare(`SELECT name, title, date, stamp, page, line, text
		FROM passages p JOIN documents d ON d.id = document WHERE p.id = ?`)
	if err != nil {
		return nil, err
	}
	var failure error
	read := func(passage int) (h Hit) {
		s := segments[sort.Search(len(segments), func(i int) bool { return passage < segments[i].end })]
		var sealed []byte
		scanErr := stmt.QueryRow(rowID(s.id, passage-s.start)).Scan(&h.Name, &h.Title, &h.Date, &h.Stamp, &h.Page, &h.Line, &sealed)
		text, err := unseal(sealed)
		h.Text, failure = string(text), cmp.Or(failure, scanErr, err)
		return h
	}
	var hits []Hit
	for _, m := range scorer.Top(limit, func(passage int) string { return read(passage).Text }) {
		h := read(m.Passage)
		h.Score = m.Score
		hits = append(hits, h)
	}
	if failure != nil {
		return nil, failure
	}
	return hits, nil
}
