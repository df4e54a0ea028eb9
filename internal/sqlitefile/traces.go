package sqlitefile

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"slices"
)

// With secure_delete, SQLite zeroes a row that is deleted and a page that is freed. But
// when it moves rows between pages, it leaves old copies in the unused middle of each.
// The functions here zero that middle, which SQLite never reads. Unlike VACUUM, they can
// work a few pages at a time. The layout is at https://sqlite.org/fileformat.html.

// The first byte of a page of a table or an index.
const (
	interiorIndex = 2
	interiorTable = 5
	leafIndex     = 10
	leafTable     = 13
)

// maxPages keeps the first byte of any other page, which begins with the number of a
// page, below those.
const maxPages = interiorIndex << 24

// ErrNotWiped is for a file in which another page could be taken for one of a table.
var ErrNotWiped = errors.New("the file has auto_vacuum set or is over 128 GiB, so only VACUUM can remove the traces of deleted rows")

// TreePages returns the numbers of the pages of all tables and indexes. They leave out
// the pages that hold the rest of a long row, which are never moved.
func TreePages(ctx context.Context, tx *sql.Tx) (pages []uint32, err error) {
	count, err := countWipeable(ctx, tx)
	if err != nil {
		return nil, err
	}
	roots, err := rootPages(ctx, tx)
	if err != nil {
		return nil, err
	}
	p, err := newPager(ctx, tx)
	if err != nil {
		return nil, err
	}
	defer p.close()
	for _, root := range roots {
		for level := []uint32{root}; len(level) > 0; {
			pages = append(pages, level...)
			if len(pages) > count {
				return nil, errors.New("the file is damaged: its pages refer to each other in a circle")
			}
			level, err = p.levelBelow(ctx, level)
			if err != nil {
				return nil, err
			}
		}
	}
	slices.Sort(pages)
	return pages, nil
}

// countWipeable returns how many pages the file has, or [ErrNotWiped].
func countWipeable(ctx context.Context, tx *sql.Tx) (count int, err error) {
	var autoVacuum int
	err = tx.QueryRowContext(ctx, "SELECT auto_vacuum, page_count FROM pragma_auto_vacuum, pragma_page_count").Scan(&autoVacuum, &count)
	if err == nil && (autoVacuum != 0 || count >= maxPages) {
		return 0, ErrNotWiped
	}
	return count, err
}

func rootPages(ctx context.Context, tx *sql.Tx) (roots []uint32, err error) {
	rows, err := tx.QueryContext(ctx, "SELECT rootpage FROM sqlite_schema WHERE rootpage > 1")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var root uint32
		if err := rows.Scan(&root); err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, rows.Err()
}

// WithTraces returns those of some pages that have anything in their unused middle.
func WithTraces(ctx context.Context, tx *sql.Tx, pages []uint32) (traced []uint32, err error) {
	p, err := newPager(ctx, tx)
	if err != nil {
		return nil, err
	}
	defer p.close()
	for _, number := range pages {
		page, err := p.read(ctx, number)
		if err != nil {
			return nil, err
		}
		if page.hasTraces() {
			traced = append(traced, number)
		}
	}
	return traced, nil
}

// Wipe zeroes the unused middle of some pages, and returns how many had anything there.
// The numbers may be from an earlier transaction.
func Wipe(ctx context.Context, tx *sql.Tx, pages []uint32) (wiped int, err error) {
	if _, err := countWipeable(ctx, tx); err != nil {
		return 0, err
	}
	p, err := newPager(ctx, tx)
	if err != nil {
		return 0, err
	}
	defer p.close()
	for _, number := range pages {
		page, err := p.read(ctx, number)
		if err != nil {
			return 0, err
		}
		if !page.hasTraces() {
			continue
		}
		clear(page.unused())
		if _, err := tx.ExecContext(ctx, "UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", []byte(page), number); err != nil {
			return 0, err
		}
		wiped++
	}
	return wiped, nil
}

// A pager reads the pages of a file, within a transaction.
type pager struct{ statement *sql.Stmt }

func newPager(ctx context.Context, tx *sql.Tx) (pager, error) {
	statement, err := tx.PrepareContext(ctx, "SELECT data FROM sqlite_dbpage WHERE pgno = ?")
	return pager{statement}, err
}

func (p pager) close() { _ = p.statement.Close() } // it has only read

// read returns nil for a page past the end of the file.
func (p pager) read(ctx context.Context, number uint32) (page, error) {
	var data []byte
	err := p.statement.QueryRowContext(ctx, number).Scan(&data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return data, err
}

// levelBelow returns the children of one level of a tree. All of a tree's leaves are
// on one level, so only the first of them is read.
func (p pager) levelBelow(ctx context.Context, level []uint32) (below []uint32, err error) {
	for _, number := range level {
		page, err := p.read(ctx, number)
		if err != nil || page.headerSize() != interiorHeader {
			return below, err
		}
		below = append(below, page.children()...)
	}
	return below, nil
}

// A page of a tree has a header, two bytes for the place of each cell, an unused middle,
// and the cells.
type page []byte

const leafHeader, interiorHeader = 8, 12

// headerSize is zero for a page that is not of a tree.
func (p page) headerSize() int {
	switch {
	case len(p) < interiorHeader:
		return 0
	case p[0] == leafTable, p[0] == leafIndex:
		return leafHeader
	case p[0] == interiorTable, p[0] == interiorIndex:
		return interiorHeader
	}
	return 0
}

func (p page) number16(at int) int { return int(binary.BigEndian.Uint16(p[at:])) }

func (p page) cellCount() int { return p.number16(3) }

// unused is empty for a page that is not of a tree, or is damaged.
func (p page) unused() []byte {
	if p.headerSize() == 0 {
		return nil
	}
	start, end := p.headerSize()+2*p.cellCount(), p.number16(5)
	if end == 0 {
		end = 1 << 16
	}
	if start > end || end > len(p) {
		return nil
	}
	return p[start:end]
}

func (p page) hasTraces() bool {
	return slices.ContainsFunc(p.unused(), func(b byte) bool { return b != 0 })
}

// children is for an interior page. Each cell begins with the number of a child, and
// the header ends with that of the last.
func (p page) children() []uint32 {
	const numberSize = 4
	children := []uint32{binary.BigEndian.Uint32(p[interiorHeader-numberSize:])}
	for i := range min(p.cellCount(), (len(p)-interiorHeader)/2) {
		if cell := p.number16(interiorHeader + 2*i); cell+numberSize <= len(p) {
			children = append(children, binary.BigEndian.Uint32(p[cell:]))
		}
	}
	return children
}
