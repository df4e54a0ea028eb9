package storage

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// A content, or a parsed copy of one, can have tens of megabytes, and SQLite has one
// writer for all tenants. So all but its first piece is a blob, which is written and
// erased a piece at a time. A blob that belongs to no row is erased by [purgeBlobs].

const (
	pieceBytes = 1 << 20
	// stagedLife is how long a new blob is spared, for its row to be written.
	stagedLife = 15 * time.Minute
)

// staged is a value that is ready to be stored in a row.
type staged struct {
	// head goes in the row itself.
	head []byte
	// blob has the rest. It is zero if there is none.
	blob int64
}

// stage writes all but the head of a value. The caller must [staged.settle] it, also
// after an error.
func stage(ctx context.Context, db *sqldb.DB, value []byte) (s staged, err error) {
	s.head = value[:min(len(value), pieceBytes)]
	rest := value[len(s.head):]
	if len(rest) == 0 {
		return s, nil
	}
	err = db.Write(ctx, sqldb.SurviveCrash, func(ctx context.Context, tx *sql.Tx) error {
		until := time.Now().Add(stagedLife).UnixMilli()
		return tx.QueryRowContext(ctx, "INSERT INTO shirabe_blobs (spared) VALUES ($1) RETURNING num", until).Scan(&s.blob)
	})
	if err != nil {
		return s, err
	}
	for seq, piece := range slices.Collect(slices.Chunk(rest, pieceBytes)) {
		if err := db.Exec(ctx, "INSERT INTO shirabe_pieces (blob, seq, bytes) VALUES ($1, $2, $3)", s.blob, seq, piece); err != nil {
			return s, err
		}
	}
	return s, nil
}

// The columns by which a blob belongs to a row.
const (
	ofContent = "content"
	ofReading = "reading"
)

// attach gives the blob to the row that has the head.
func attach[ID string | int64](ctx context.Context, tx *sql.Tx, s staged, column string, row ID) error {
	if s.blob == 0 {
		return nil
	}
	query := sqldb.Bind("UPDATE shirabe_blobs SET "+column+" = $1, spared = 0 WHERE num = $2 AND spared > $3 RETURNING num", row, s.blob, time.Now().UnixMilli())
	attached, err := sqldb.Numbers(ctx, tx, query)
	if err == nil && len(attached) == 0 {
		return errors.New("a document took too long to write")
	}
	return err
}

// settle erases the blob unless it has been attached. If that fails, it is erased
// when it is no longer spared.
func (s staged) settle(ctx context.Context, db *sqldb.DB) {
	if s.blob == 0 {
		return
	}
	ctx = context.WithoutCancel(ctx)
	if db.Exec(ctx, "UPDATE shirabe_blobs SET spared = 0 WHERE num = $1", s.blob) == nil {
		_ = purgeBlobs(ctx, db) // the next purge does what is left
	}
}

// appendBlob appends to the head of a value the rest of it.
func appendBlob[ID string | int64](ctx context.Context, tx *sql.Tx, head []byte, column string, row ID) ([]byte, error) {
	if len(head) != pieceBytes {
		return head, nil
	}
	itsPieces := "FROM shirabe_pieces WHERE blob = (SELECT num FROM shirabe_blobs WHERE " + column + " = $1)"
	var count int
	if err := tx.QueryRowContext(ctx, "SELECT count(*) "+itsPieces, row).Scan(&count); err != nil {
		return nil, err
	}
	value := slices.Grow(head, count*pieceBytes)
	err := sqldb.Each(ctx, tx, sqldb.Bind("SELECT bytes "+itsPieces+" ORDER BY seq", row), func(rows *sql.Rows) error {
		var piece sql.RawBytes
		err := rows.Scan(&piece)
		value = append(value, piece...)
		return err
	})
	return value, err
}

// purgeBlobs erases the blobs that belong to no row.
func purgeBlobs(ctx context.Context, db *sqldb.DB) error {
	type orphan struct {
		num    int64
		pieces int
	}
	query := sqldb.Bind(`
		SELECT num, (SELECT coalesce(max(seq) + 1, 0) FROM shirabe_pieces WHERE blob = num) FROM shirabe_blobs
		WHERE content IS NULL AND reading IS NULL AND spared < $1`, time.Now().UnixMilli())
	var orphans []orphan
	err := db.Read(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		orphans, err = sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, o *orphan) error { return rows.Scan(&o.num, &o.pieces) })
		return err
	})
	if err != nil {
		return err
	}
	for _, o := range orphans {
		for seq := range o.pieces {
			if err := db.Exec(ctx, "DELETE FROM shirabe_pieces WHERE blob = $1 AND seq = $2", o.num, seq); err != nil {
				return err
			}
		}
		if err := db.Exec(ctx, "DELETE FROM shirabe_blobs WHERE num = $1", o.num); err != nil {
			return err
		}
	}
	return nil
}
