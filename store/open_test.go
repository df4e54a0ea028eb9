package store

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	check(t, err)
	return b
}

func TestProcessesShareADatabaseFromItsFirstOpen(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		children := make([]child, 8)
		for i := range children {
			children[i] = startChild(t, "append", dsn, fmt.Sprint("run", i))
		}
		for _, c := range children {
			c.waitFor(t, "ready")
		}
		for _, c := range children {
			check(t, c.stdin.Close())
		}
		for _, c := range children {
			if c.lines.Scan() {
				t.Error(c.lines.Text())
			}
			check(t, c.Wait())
		}
		s := openStore(t, dsn)
		for i := range children {
			if n := len(entries(t, s, fmt.Sprint("run", i))); n != childSteps {
				t.Errorf("run %d has %d entries, want %d", i, n, childSteps)
			}
		}
	})
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	fresh, touched := filepath.Join(t.TempDir(), "調べ 100% #1?", "a&b=c.db"), dbtest.SQLite(t)
	check(t, os.WriteFile(touched, nil, 0o644))
	want := map[string]os.FileMode{filepath.Dir(fresh): 0o700}
	for _, path := range []string{fresh, touched} {
		create(t, openStore(t, path), info("a"))
		want[path], want[path+"-wal"], want[path+"-shm"] = 0o600, 0o600, 0o600
	}
	for path, mode := range want {
		info, err := os.Stat(path)
		check(t, err)
		if info.Mode().Perm() != mode {
			t.Errorf("%s has the mode %v, want %v", path, info.Mode().Perm(), mode)
		}
	}
}

// sqliteFiles returns the file and log that a script leaves if the process dies.
func sqliteFiles(t *testing.T, script string) (file, log []byte) {
	path := dbtest.SQLite(t)
	db, err := sql.Open("sqlite", path)
	check(t, err)
	defer db.Close()
	_, err = db.Exec(script)
	check(t, err)
	log, _ = os.ReadFile(path + "-wal")
	return readFile(t, path), log
}

func TestUnusableFilesAreLeftUntouched(t *testing.T) {
	t.Parallel()
	path := dbtest.SQLite(t)
	s := openStore(t, path)
	seed(t, s)
	check(t, s.Close())
	good := readFile(t, path)
	const page = 4096
	garbled := func(from int) []byte { return append(good[:from:from], bytes.Repeat([]byte{0xAB}, len(good)-from)...) }

	const wal, newer = "PRAGMA journal_mode = WAL;", "CREATE TABLE shirabe_schema (version); INSERT INTO shirabe_schema VALUES (999);"
	for name, tt := range map[string]struct {
		file   []byte
		script string
		want   error
	}{
		"one byte":             {file: []byte("\n"), want: ErrDamaged},
		"text":                 {file: bytes.Repeat([]byte("名前,金額\n"), 500), want: ErrDamaged},
		"cut short":            {file: good[:len(good)/2], want: ErrDamaged},
		"garbled schema":       {file: garbled(100), want: ErrDamaged},
		"garbled tables":       {file: garbled(2 * page), want: ErrDamaged},
		"foreign":              {script: "CREATE TABLE runs (x)", want: ErrForeign},
		"foreign in WAL mode":  {script: wal + "CREATE TABLE runs (x); PRAGMA wal_checkpoint(TRUNCATE)", want: ErrForeign},
		"foreign with its log": {script: wal + "CREATE TABLE runs (x)", want: ErrForeign},
		"newer":                {script: newer, want: ErrNewer},
		"newer with its log":   {script: wal + newer, want: ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			path, file, log := dbtest.SQLite(t), tt.file, []byte(nil)
			if tt.script != "" {
				file, log = sqliteFiles(t, tt.script)
			}
			check(t, os.WriteFile(path, file, 0o600))
			if len(log) > 0 {
				check(t, os.WriteFile(path+"-wal", log, 0o600))
			}
			s, err := Open(t.Context(), path)
			if err == nil { // damage past the schema shows on use
				_, err = s.Create(t.Context(), step(info("new"), 0))
				s.Close()
			}
			wantError(t, err, tt.want, path)
			logAfter, logErr := os.ReadFile(path + "-wal")
			if !bytes.Equal(readFile(t, path), file) || !bytes.Equal(logAfter, log) || logErr == nil && len(log) == 0 {
				t.Error("the file or its log was changed")
			}
		})
	}
}

func TestMigrations(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		s := openStore(t, dsn)
		create(t, s, info("a")).Release()
		later := append(storage.Migrations(), "CREATE TABLE shirabe_later (x {bytes})")
		wantError(t, s.db().Migrate(t.Context(), append(later, "NOT SQL")), nil, "upgrading")
		wantStatus(t, openStore(t, dsn), "a", shirabe.StatusInterrupted)

		check(t, s.db().Migrate(t.Context(), later))
		check(t, s.db().Migrate(t.Context(), later))
		exec(t, s, "DELETE FROM shirabe_later")
		_, err := Open(t.Context(), dsn)
		wantError(t, err, ErrNewer, s.db().Name)
	})
}

func TestOnlySyncCommitsWaitForTheDisk(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		query, off, on := "PRAGMA synchronous", "1", "2"
		if strings.HasPrefix(dsn, "postgres") {
			dsn, query, off, on = dsn+"&synchronous_commit=off", "SHOW synchronous_commit", "off", "on"
		}
		s := openStore(t, dsn)
		for _, want := range []string{off, on, off} {
			var got string
			check(t, s.db().Write(t.Context(), map[string]sqldb.Durability{off: sqldb.SurviveCrash, on: sqldb.SurvivePowerLoss}[want], func(ctx context.Context, tx *sql.Tx) error { return tx.QueryRowContext(ctx, query).Scan(&got) }))
			if got != want {
				t.Errorf("%s gives %s, want %s", query, got, want)
			}
		}
	})
}

func TestBadAddressesKeepTheirPasswords(t *testing.T) {
	t.Chdir(t.TempDir())
	hangsUp, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer hangsUp.Close()
	go func() {
		for c, err := hangsUp.Accept(); err == nil; c, err = hangsUp.Accept() {
			c.Close()
		}
	}()
	host := hangsUp.Addr().String()
	for dsn, want := range map[string]string{
		"":                                     "path of a SQLite file",
		":memory:":                             "path of a SQLite file",
		"~/runs.db":                            "path of a SQLite file",
		"file:runs.db?mode=ro":                 "path of a SQLite file",
		"mysql://kim:hunter2@" + host:          "path of a SQLite file",
		"kim:hunter2@" + host + "/db":          "path of a SQLite file",
		"user=kim password=hunter2":            "path of a SQLite file",
		".":                                    "not a file",
		"postgres://kim:hunter2%zz@" + host:    "percent-encode",
		"postgres://kim:a@hunter2@" + host:     "percent-encode",
		"postgres://kim:1/hunter2@" + host:     "percent-encode",
		"postgres://kim:hunter2@" + host + "x": "percent-encode",
		"postgres://kim:hunter2@" + host + "/db?sslmode=wrong": "its options",
		"postgres://kim:hunter2@" + host + "/db":               "PostgreSQL at " + host + "/db",
		"postgresql://" + host + "/db?password=hunter2":        "PostgreSQL at " + host + "/db",
	} {
		_, err := Open(t.Context(), dsn)
		wantError(t, err, nil, want)
		if strings.Contains(fmt.Sprintf("%+v", err), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
	if made, _ := os.ReadDir("."); len(made) > 0 {
		t.Errorf("%v was created", made)
	}
}

func TestRefusedLoginKeepsItsPassword(t *testing.T) {
	u, err := url.Parse(dbtest.Postgres(t))
	check(t, err)
	u.User = url.UserPassword("shirabe_nobody", "hunter2@/")
	_, err = Open(t.Context(), u.String())
	wantError(t, err, nil, "shirabe_nobody")
	if strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the password is in %q", err)
	}
}

func TestDefaultPath(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the folders are those of Linux")
	}
	t.Setenv("HOME", "/home/kim")
	for dir, want := range map[string]string{"/data": "/data/shirabe/runs.db", "": "/home/kim/.local/share/shirabe/runs.db", "relative": "/home/kim/.local/share/shirabe/runs.db"} {
		t.Setenv("XDG_DATA_HOME", dir)
		got, err := DefaultPath()
		check(t, err)
		if got != want {
			t.Errorf("with XDG_DATA_HOME=%s the path is %s, want %s", dir, got, want)
		}
	}
	t.Setenv("HOME", "")
	t.Setenv("XDG_DATA_HOME", "")
	_, err := DefaultPath()
	wantError(t, err, nil, "$HOME")
}
