package sqlitefile

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWipeRemovesDeletedRowsAndNothingElse(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "a.db")
	db, err := sql.Open("sqlite", URI(path)+"?_pragma=secure_delete(1)&_pragma=synchronous(off)&_pragma=page_size(1024)")
	check(t, err)
	defer db.Close()
	inTransaction := func(work func(*sql.Tx)) {
		tx, err := db.BeginTx(ctx, nil)
		check(t, err)
		work(tx)
		check(t, tx.Commit())
	}
	value := func(query string) (text string) {
		check(t, db.QueryRowContext(ctx, query).Scan(&text))
		return text
	}
	traces := func() int {
		file, err := os.ReadFile(path)
		check(t, err)
		return bytes.Count(file, []byte("secret0"))
	}
	// Rows in no order, of all lengths, are moved between pages again and again.
	inTransaction(func(tx *sql.Tx) {
		_, err := tx.ExecContext(ctx, "CREATE TABLE t (id INTEGER PRIMARY KEY, owner, text); CREATE INDEX by_text ON t (text)")
		check(t, err)
		random := rand.New(rand.NewPCG(1, 2))
		for _, id := range random.Perm(3000) {
			owner := random.IntN(3)
			_, err := tx.ExecContext(ctx, "INSERT INTO t VALUES (?, ?, ?)", id, owner, strings.Repeat(fmt.Sprint("secret", owner), 1<<random.IntN(9)))
			check(t, err)
		}
		_, err = tx.ExecContext(ctx, "DELETE FROM t WHERE owner = 0")
		check(t, err)
	})
	const allRows = "SELECT group_concat(id || text) FROM t"
	before := value(allRows)
	if traces() == 0 {
		t.Fatal("secure_delete has left no trace, so this test shows nothing")
	}

	var pages []uint32
	inTransaction(func(tx *sql.Tx) {
		pages, err = TreePages(ctx, tx)
		check(t, err)
		// Every page is offered, since any may have changed its use since it was listed.
		everyPage := make([]uint32, 5000)
		for i := range everyPage {
			everyPage[i] = uint32(i + 1)
		}
		traced, err := WithTraces(ctx, tx, everyPage)
		check(t, err)
		if slices.ContainsFunc(traced, func(number uint32) bool { return !slices.Contains(pages, number) }) {
			t.Error("a page that is of no tree was taken for one")
		}
		_, err = Wipe(ctx, tx, pages)
		check(t, err)
	})
	if want := value("SELECT count(*) FROM dbstat WHERE pagetype != 'overflow' AND pageno > 1"); fmt.Sprint(len(pages)) != want {
		t.Errorf("%d pages were listed, and SQLite counts %s", len(pages), want)
	}
	if left := traces(); left > 0 {
		t.Errorf("%d traces are left", left)
	}
	if verdict := value("PRAGMA integrity_check"); verdict != "ok" || value(allRows) != before {
		t.Errorf("the rows have changed, or the file is damaged: %s", verdict)
	}
}

func FuzzPage(f *testing.F) {
	f.Add([]byte{interiorTable, 0, 0, 0, 1, 0, 16, 0, 0, 0, 0, 3, 0, 16, 7, 7, 0, 0, 0, 2})
	f.Fuzz(func(_ *testing.T, data []byte) {
		p := page(data)
		p.hasTraces()
		if p.headerSize() == interiorHeader {
			p.children()
		}
	})
}
