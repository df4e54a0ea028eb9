package shelf

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/tools/files"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A node stands for one process on a database.
type node struct {
	*Shelves
	t *testing.T
	// parsed counts the documents that it has parsed.
	parsed atomic.Int64
}

func (n *node) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("a document was read")) {
		n.parsed.Add(1)
	}
	return len(line), nil
}

func newNode(t *testing.T, dsn string, offers ...Offer) *node {
	db, err := store.Open(t.Context(), dsn)
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	n := &node{t: t}
	log := slog.New(slog.NewTextHandler(n, &slog.HandlerOptions{Level: slog.LevelDebug}))
	n.Shelves, err = New(t.Context(), Config{Parts: storage.Of(db), Offers: offers, Log: log})
	check(t, err)
	t.Cleanup(func() { check(t, n.Close()) })
	return n
}

// put stores a document, and tells no node of it.
func (n *node) put(tenant, collection, name, content string) storage.Document {
	n.t.Helper()
	c, err := n.parts.Collections.Create(n.t.Context(), tenant, collection)
	check(n.t, err)
	d, _, err := n.parts.Collections.Put(n.t.Context(), tenant, c, storage.NewDocument{Name: name, Content: []byte(content)}, 1<<30)
	check(n.t, err)
	return d
}

func (n *node) open(tenant string, collections ...string) (*files.Folder, func()) {
	n.t.Helper()
	var picked []spec.Collection
	for _, name := range collections {
		picked = append(picked, spec.Collection{Name: name})
	}
	folder, release, err := n.Open(n.t.Context(), tenant, nil, picked)
	check(n.t, err)
	return folder, release
}

// search returns the files that match, in a run of its own.
func (n *node) search(tenant, query string, collections ...string) string {
	folder, release := n.open(tenant, collections...)
	defer release()
	return n.searchIn(folder, query)
}

func (n *node) searchIn(folder *files.Folder, query string) string {
	hits, err := folder.Search(n.t.Context(), query, 10)
	if err != nil {
		n.t.Error(err)
	}
	var sources []string
	for _, hit := range hits {
		sources = append(sources, hit.Source)
	}
	return strings.Join(sources, " ")
}

func (n *node) held(tenant string) int {
	sh, giveBack := n.borrow(tenant)
	defer giveBack()
	return len(sh.shared.Held())
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEachContentIsParsedOnceForEachTenant(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		nodes := []*node{newNode(t, dsn), newNode(t, dsn)}
		parsed := func() int64 { return nodes[0].parsed.Load() + nodes[1].parsed.Load() }
		const page = "<p>The kettle is blue."
		nodes[0].put("acme", "one", "a.html", page)
		nodes[0].put("acme", "two", "a.html", page)
		nodes[0].put("acme", "two", "b.html", "<p>The kettle is red.")
		nodes[0].put("acme", "three", "copy.HTML", page)
		var runs sync.WaitGroup
		for i := range 10 {
			runs.Go(func() {
				want(t, "one", nodes[i%2].search("acme", "kettle", "one"), "one/a.html")
				want(t, "two", nodes[i%2].search("acme", "blue", "two"), "two/a.html")
				want(t, "three", nodes[i%2].search("acme", "kettle", "three"), "three/copy.HTML")
			})
		}
		runs.Wait()
		want(t, "documents parsed", parsed(), 2)
		want(t, "entries in the index", nodes[0].held("acme"), 3) // a name is searched too

		restarted := newNode(t, dsn)
		want(t, "a new node", restarted.search("acme", "red", "one", "two"), "two/b.html")
		want(t, "documents parsed by it", restarted.parsed.Load(), 0)

		theirs := nodes[0].put("globex", "one", "a.html", page)
		want(t, "what another tenant is told", theirs.Reading.Status, storage.StatusReading)
		want(t, "its search", nodes[0].search("globex", "red kettle", "one", "two"), "one/a.html")
		want(t, "documents parsed for both", parsed()+restarted.parsed.Load(), 3)
		_, err := nodes[0].parts.Documents.Content(t.Context(), "acme", theirs.Reading.Content)
		want(t, "another's content is refused", errors.Is(err, storage.ErrNoDocument), true)
		_, _, err = nodes[0].parts.Readings.Parsed(t.Context(), "acme", theirs.Reading.Num)
		want(t, "another's text is refused", errors.Is(err, storage.ErrNoDocument), true)
	})
}

// unnamedFilesHave reports whether a word is in any open file that has no name.
func unnamedFilesHave(t *testing.T, word string) bool {
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	check(t, err)
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); strings.HasSuffix(target, " (deleted)") {
			if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(word)) {
				return true
			}
		}
	}
	return false
}

func TestRemovalReachesEveryNode(t *testing.T) {
	t.Parallel()
	dsn := dbtest.SQLite(t)
	remover, idle, busy := newNode(t, dsn), newNode(t, dsn), newNode(t, dsn)
	// It is long enough to be written to the index's file, and kept in pieces.
	isLong := runtime.GOOS == "linux" && !testing.Short()
	lines := map[bool]int{true: 100_000, false: 10}[isLong]
	remover.put("acme", "notes", "plan.txt", strings.Repeat("The zanzibar plan is confidential.\n", lines))
	remover.put("acme", "notes", "sales.csv", "city,yen\nzanzibar,5\n")
	remover.put("acme", "notes", "menu.md", "Tea.")
	var erasures atomic.Int64
	idle.OnErase(func(string) { erasures.Add(1) })
	want(t, "found", strings.Contains(idle.search("acme", "confidential", "notes"), "plan.txt"), true)
	want(t, "the text is in an index's file", unnamedFilesHave(t, "zanzibar"), isLong)
	running, release := busy.open("acme", "notes")
	defer release()
	city := func() string {
		result, err := running.Query(t.Context(), "SELECT city FROM sales")
		check(t, err)
		return fmt.Sprint(result.Rows)
	}
	want(t, "the table", city(), "[[zanzibar]]")

	notes, err := remover.Find(t.Context(), "acme", "notes")
	check(t, err)
	check(t, remover.parts.Collections.Remove(t.Context(), "acme", notes, "plan.txt"))
	remover.put("acme", "notes", "sales.csv", "city,yen\nkyoto,7\n")
	check(t, remover.parts.Documents.Purge(t.Context()))

	eventually(t, "the running run sees the change", func() bool {
		return busy.searchIn(running, "zanzibar kyoto") == "notes/sales.csv" && city() == "[[kyoto]]"
	})
	eventually(t, "both have erased them", func() bool {
		return idle.held("acme") == 1 && busy.held("acme") == 2 && !unnamedFilesHave(t, "zanzibar")
	})
	want(t, "the idle node told of it", erasures.Load() > 0, true)
	want(t, "what is left", idle.search("acme", "tea", "notes"), "notes/menu.md")
	if runtime.GOOS == "linux" {
		// Another process reads them, since closing a file would drop SQLite's locks on it.
		want(t, "the database has the text", databaseHas(t, dsn, "zanzibar"), false)
		want(t, "the database has the new text", databaseHas(t, dsn, "kyoto"), true)
	}
}

func databaseHas(t *testing.T, path, word string) bool {
	data, err := exec.CommandContext(t.Context(), "cat", path, path+"-wal").Output()
	check(t, err)
	return bytes.Contains(data, []byte(word))
}

func TestAReadingOutlivesItsReader(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		n := newNode(t, dsn)
		// claimed returns a document that so many processes have died over.
		claimed := func(name string, deaths int) storage.Document {
			d := n.put("acme", "notes", name, "The kettle of "+name)
			check(t, n.parts.DB.Exec(t.Context(), "UPDATE shirabe_readings SET status = 'reading', edition = 0, holder = 'dead', attempts = $1, expires = "+
				n.parts.DB.Now()+" + 300 WHERE num = $2", deaths, d.Reading.Num))
			return d
		}
		once, always := claimed("once.md", 1), claimed("always.md", maxAttempts)
		outcome, err := n.Await(t.Context(), "acme", once)
		check(t, err)
		want(t, "after one death", outcome.Status, storage.StatusReady)
		outcome, err = n.Await(t.Context(), "acme", always)
		check(t, err)
		want(t, "after many", outcome.Status, storage.StatusUnread)

		// The deaths may have been another document's fault.
		want(t, "before it is sent again", n.search("acme", "always", "notes"), "")
		n.put("acme", "notes", "always.md", "The kettle of always.md")
		want(t, "after it is sent again", n.search("acme", "always", "notes"), "notes/always.md")
	})
}

func TestACopyThatDoesNotServeIsMadeAgain(t *testing.T) {
	t.Parallel()
	dsn := dbtest.SQLite(t)
	first := newNode(t, dsn)
	d := first.put("acme", "notes", "a.md", "The kettle.")
	file := first.reader.fileOf(storage.Collection{}, d)
	for _, tt := range []struct {
		change   string
		isParsed bool
	}{
		{"pages = 0", true}, // for the first time
		{"pages = 0", false},
		{"parsed = substr(parsed, 1, 40)", true},
		{fmt.Sprint("edition = ", extract.Edition-1), true},
		{"helpers = -1", false}, // it has been read whole
		{"helpers = -1, status = 'partial'", true},
		{"helpers = 99, status = 'partial'", false},
		{fmt.Sprint("edition = ", extract.Edition+1), false},
	} {
		before := first.parsed.Load()
		check(t, first.parts.DB.Exec(t.Context(), "UPDATE shirabe_readings SET "+tt.change))
		doc, err := first.reader.read(t.Context(), "acme", &file)
		check(t, err)
		want(t, "the text after "+tt.change, strings.TrimSpace(doc.Pages[0]), "The kettle.")
		if tt.isParsed {
			eventually(t, "it is parsed after "+tt.change, func() bool { return first.parsed.Load() == before+1 })
		}
		want(t, "parsed after "+tt.change, first.parsed.Load() > before, tt.isParsed)
	}
}

func TestADocumentThatHitALimitIsReadWhenItIsSentAgain(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		n := newNode(t, dsn)
		_, err := n.Await(t.Context(), "acme", n.put("acme", "notes", "a.md", "The kettle."))
		check(t, err)
		check(t, n.parts.DB.Exec(t.Context(), "UPDATE shirabe_readings SET status = 'unread', code = $1, problem = 'too slow'", codeTooLarge))
		want(t, "before", n.search("acme", "kettle", "notes"), "")
		n.put("acme", "notes", "a.md", "The kettle.")
		want(t, "after", n.search("acme", "kettle", "notes"), "notes/a.md")
	})
}

func TestAnOriginalsTextIsFetchedOnceAndErasedWithIt(t *testing.T) {
	t.Parallel()
	n := newNode(t, dbtest.SQLite(t))
	d := n.put("acme", "notes", "a.md", "The kettle.")
	notes, err := n.Find(t.Context(), "acme", "notes")
	check(t, err)
	pages := func() ([]string, error) {
		file, from := n.Original("acme", notes, d)
		doc, err := from.Read(t.Context(), file)
		return doc.Pages, err
	}
	first, err := pages()
	check(t, err)
	second, err := pages()
	check(t, err)
	want(t, "both have the same copy", &first[0] == &second[0], true)

	check(t, n.parts.Collections.Remove(t.Context(), "acme", notes, "a.md"))
	eventually(t, "it is gone", func() bool {
		_, err := pages()
		return errors.Is(err, stored.ErrGone)
	})
}

func TestARunFollowsACollectionThatIsMadeAgain(t *testing.T) {
	t.Parallel()
	n := newNode(t, dbtest.SQLite(t))
	n.put("acme", "notes", "old.md", "The kettle.")
	running, release := n.open("acme", "notes")
	defer release()
	notes, err := n.Find(t.Context(), "acme", "notes")
	check(t, err)
	check(t, n.parts.Collections.Delete(t.Context(), "acme", notes))
	n.put("globex", "notes", "theirs.md", "The kettle.")
	n.put("acme", "notes", "new.md", "The kettle.")
	want(t, "a new run", n.search("acme", "kettle", "notes"), "notes/new.md")
	want(t, "the run in progress", n.searchIn(running, "kettle"), "notes/new.md")
}

func TestIdleShelvesAreClosedAndBuiltAgain(t *testing.T) {
	t.Parallel()
	n := newNode(t, dbtest.SQLite(t))
	n.put("acme", "notes", "a.md", "The kettle.")
	n.put("globex", "notes", "b.md", "The kettle.")
	running, release := n.open("globex", "notes")
	defer release()
	want(t, "before", n.search("acme", "kettle", "notes"), "notes/a.md")
	for i := range maxShelves {
		n.search(fmt.Sprint(i), "kettle")
	}
	eventually(t, "the oldest idle shelf is closed", func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return len(n.byTenant) == maxShelves && n.byTenant["acme"] == nil
	})
	want(t, "after", n.search("acme", "kettle", "notes"), "notes/a.md")
	want(t, "the run in progress", n.searchIn(running, "kettle"), "notes/b.md")
	want(t, "documents parsed", n.parsed.Load(), 2)
}

func TestAWorkerThatLacksAnOfferSaysSo(t *testing.T) {
	t.Parallel()
	dsn := dbtest.SQLite(t)
	offering, other := newNode(t, dsn, Offer{Name: "Handbook", Dir: t.TempDir(), Tenants: []string{"acme"}}), newNode(t, dsn)
	_, _, err := other.Open(t.Context(), "acme", nil, []spec.Collection{{Name: "Handbook", Offered: true}})
	want(t, "the refusal", strings.Contains(fmt.Sprint(err), "not offered by the worker"), true)

	check(t, offering.Close())
	remaining := func() int {
		check(t, other.parts.Collections.Expire(t.Context()))
		all, err := other.parts.Collections.List(t.Context(), "acme")
		check(t, err)
		return len(all)
	}
	want(t, "collections after a moment", remaining(), 1)
	check(t, other.parts.DB.Exec(t.Context(), "UPDATE shirabe_collections SET seen = seen - $1", (25*time.Hour).Milliseconds()))
	want(t, "collections after a day", remaining(), 0)
}
