package index

import (
	"context"
	"database/sql"
	"errors"

	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
	"github.com/shirabe-agent/shirabe/internal/sqlitefile"
)

// Many small segments slow a query, so they are merged once there are more than
// maxSmallSegments of them.
const (
	smallSegment     = 1000 // passages
	maxSmallSegments = 8
)

// Update stores documents, each in place of any with its name, and removes the
// documents named in remove. It does all of that or none. A few megabytes of
// text at a time is fastest.
func (x *Index) Update(ctx context.Context, documents []Document, remove []string) error {
	return x.write(ctx, documents, remove, false)
}

// Erase removes documents and every trace of them. After [Index.Update], a removed
// document's text is gone but its terms stay until their segment is next written.
func (x *Index) Erase(ctx context.Context, names []string) error {
	return x.write(ctx, nil, names, true)
}

func (x *Index) write(ctx context.Context, documents []Document, remove []string, thorough bool) error {
	// The transaction is not tied to ctx, whose end could close the connection.
	tx, err := x.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after Commit
	w := writer{tx: tx, prepared: map[string]*sql.Stmt{}, removed: map[int64][]int{}}
	for _, name := range remove {
		if err := w.remove(name); err != nil {
			return err
		}
	}
	for _, d := range documents {
		if err := w.put(ctx, d); err != nil {
			return err
		}
	}
	if err := w.finish(ctx, thorough); err != nil {
		return err
	}
	if thorough && len(remove) > 0 {
		if err := wipe(context.WithoutCancel(ctx), tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// wipe removes the copies that SQLite has left of rows which it moved.
func wipe(ctx context.Context, tx *sql.Tx) error {
	pages, err := sqlitefile.TreePages(ctx, tx)
	if err != nil {
		return err
	}
	_, err = sqlitefile.Wipe(ctx, tx, pages)
	return err
}

// writer is one transaction.
type writer struct {
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	removed  map[int64][]int // numbers of passages, by segment

	segment int64 // the one being built, or zero
	builder builder
}

func (w *writer) prepare(query string) (stmt *sql.Stmt, err error) {
	stmt = w.prepared[query]
	if stmt == nil {
		stmt, err = w.tx.Prepare(query)
		w.prepared[query] = stmt
	}
	return stmt, err
}

// exec runs a statement and returns the id of the row that it inserted, if any.
func (w *writer) exec(query string, args ...any) (int64, error) {
	stmt, err := w.prepare(query)
	if err != nil {
		return 0, err
	}
	res, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return res.LastInsertId()
}

// ids runs a query that returns one column of integers.
func (w *writer) ids(query string, args ...any) (ids []int64, err error) {
	stmt, err := w.prepare(query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return nil, err
	}
	var id int64
	err = scanEach(rows, []any{&id}, func() error {
		ids = append(ids, id)
		return nil
	})
	return ids, err
}

func (w *writer) remove(name string) error {
	document, err := w.ids(`SELECT id FROM documents WHERE name = ?`, name)
	if len(document) == 0 {
		return err
	}
	passages, err := w.ids(`DELETE FROM passages WHERE document = ? RETURNING id`, document[0])
	if err != nil {
		return err
	}
	for _, id := range passages {
		segment, number := splitRowID(id)
		w.removed[segment] = append(w.removed[segment], number)
	}
	_, err = w.exec(`DELETE FROM documents WHERE id = ?`, document[0])
	return err
}

func (w *writer) put(ctx context.Context, d Document) error {
	if err := w.remove(d.Name); err != nil {
		return err
	}
	identity := lexical.NameParts(d.Identity)
	id, err := w.exec(`INSERT INTO documents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)`, d.Name, d.Stamp, d.Problem, d.Title, d.Pages, d.Masked, d.Date, identity)
	if err != nil {
		return err
	}
	for _, p := range d.Passages {
		if err := w.add(ctx, id, identity, p); err != nil {
			return err
		}
	}
	return nil
}

// add puts a passage in the segment being built.
func (w *writer) add(ctx context.Context, document int64, identity string, p Passage) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if w.segment == 0 {
		w.segment, err = w.exec(`INSERT INTO segments VALUES (NULL, 0, 0, 0, x'')`)
		if err != nil {
			return err
		}
	}
	id := rowID(w.segment, len(w.builder.roster))
	if _, err := w.exec(`INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?)`, id, document, p.Page, p.Line, p.Start, p.StartsPage, p.wording()); err != nil {
		return err
	}
	w.builder.add(document, identity, p)
	if w.builder.textBytes >= segmentBytes {
		return w.flush()
	}
	return nil
}

// flush completes the segment being built.
func (w *writer) flush() error {
	if w.segment == 0 {
		return nil
	}
	blocks := w.builder.blocks()
	for i, block := range blocks {
		if _, err := w.exec(`INSERT INTO blocks VALUES (?, ?)`, rowID(w.segment, i), seal(block)); err != nil {
			return err
		}
	}
	_, err := w.exec(`UPDATE segments SET blocks = ?1, size = ?2, live = ?2, roster = ?3 WHERE id = ?4`,
		len(blocks), len(w.builder.roster), packRoster(w.builder.roster), w.segment)
	w.segment, w.builder = 0, builder{}
	return err
}

// finish writes what is pending, and rewrites the segments that have become
// wasteful: those that are half removed, and the small ones if they are many. If
// it is to be thorough, any removed passage makes a segment so.
func (w *writer) finish(ctx context.Context, thorough bool) error {
	if err := w.flush(); err != nil {
		return err
	}
	for segment, numbers := range w.removed {
		if err := w.markRemoved(segment, numbers); err != nil {
			return err
		}
	}
	wasteful, err := w.ids(`SELECT id FROM segments WHERE 2*live <= size OR ?3 AND live < size
		OR live < ?1 AND (SELECT count(*) FROM segments WHERE live < ?1) > ?2 ORDER BY id`, smallSegment, maxSmallSegments, thorough)
	if err != nil {
		return err
	}
	for _, segment := range wasteful {
		if err := w.rewrite(ctx, segment); err != nil {
			return err
		}
	}
	return w.flush()
}

func (w *writer) markRemoved(segment int64, numbers []int) error {
	var sealed []byte
	if err := w.tx.QueryRow(`SELECT roster FROM segments WHERE id = ?`, segment).Scan(&sealed); err != nil {
		return err
	}
	roster, err := unpackRoster(nil, sealed)
	if err != nil {
		return err
	}
	for _, n := range numbers {
		if n >= len(roster) {
			return errDamaged
		}
		roster[n].length = 0
	}
	_, err = w.exec(`UPDATE segments SET live = live - ?, roster = ? WHERE id = ?`, len(numbers), packRoster(roster), segment)
	return err
}

// rewrite moves the passages of a segment to the one being built, and drops it.
func (w *writer) rewrite(ctx context.Context, segment int64) error {
	first, last := rowID(segment, 0), rowID(segment+1, 0)-1
	rows, err := w.tx.Query(`SELECT document, identity, `+passageColumns+` FROM passages p JOIN documents d ON d.id = document
		WHERE p.id BETWEEN ? AND ? ORDER BY p.id`, first, last)
	if err != nil {
		return err
	}
	var (
		document int64
		identity string
		row      passageRow
	)
	err = scanEach(rows, row.after(&document, &identity), func() error {
		p, err := row.passage()
		if err != nil {
			return err
		}
		return w.add(ctx, document, identity, p)
	})
	if err != nil {
		return err
	}
	_, passagesErr := w.exec(`DELETE FROM passages WHERE id BETWEEN ? AND ?`, first, last)
	_, blocksErr := w.exec(`DELETE FROM blocks WHERE id BETWEEN ? AND ?`, first, last)
	_, err = w.exec(`DELETE FROM segments WHERE id = ?`, segment)
	return errors.Join(passagesErr, blocksErr, err)
}
