//go:build unix

package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/storage/storagetest"
	"github.com/shirabe-agent/shirabe/store"
)

// releasedUploads was written as [releasedDatabase] was, through TestWriteReleasedUploads.
const releasedUploads = "testdata/released/4480ca4-uploads.sqlite"

// oldPDF gives the allowance for a day of travel.
//
//go:embed testdata/released/rules.pdf
var oldPDF string

// oldUploads are those of its run "many:", in order.
var oldUploads = []struct{ name, content string }{
	{"rules.pdf", oldPDF},
	{"規程.md", "# 規程\n\n宿泊費は9,000円とする。"},
	{"規程.md", "# 規程\n\n交通費は実費とする。"},
	{"old.txt", "\x8c\x6f\x94\xef\x82\xcc\x98\x62"},
	{"sales.csv", "city,yen\nKyoto,40\nOsaka,2\n"},
}

// librarian calls the tool that the latest message has after a colon, with the input that
// follows, and cites the last source that it has been given.
func librarian(r *ct.Request) ct.Reply {
	if sources := r.SearchResults(); len(r.ToolResults()) > 0 {
		for len(sources) > 1 && strings.HasPrefix(sources[len(sources)-1].Title, "Not a source") {
			sources = sources[:len(sources)-1]
		}
		return ct.Turn(ct.Cite("So it says.", sources[len(sources)-1].Passages[0]))
	}
	var order string
	for _, m := range r.Messages {
		for line := range strings.Lines(m.Text()) {
			if _, rest, found := strings.Cut(line, ": "); found && m.Role == "user" && strings.Contains(rest, "{") {
				order = strings.TrimSpace(rest)
			}
		}
	}
	tool, input, _ := strings.Cut(order, " ")
	return ct.Call(tool, input)
}

func libraryOn(t *testing.T, dsn string) service {
	cache, _ := os.UserCacheDir() // The PDF reader is then compiled once, and not for each test.
	u := userOf(t, ct.NewServerFunc(librarian)).with("SHIRABE_DB="+dsn, "SHIRABE_TOKEN="+serverToken, "XDG_CACHE_HOME="+cache)
	return u.listening("serve")
}

func TestWriteReleasedUploads(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("it only writes a fixture; see -released")
	}
	if _, err := os.Stat(releasedUploads); err == nil {
		t.Fatal("the fixture exists")
	}
	binary = *releasedBinary
	database := dbtest.SQLite(t)
	writeOldUploads(t, database)
	copyFile(t, database, releasedUploads)
}

func writeOldUploads(t *testing.T, dsn string) {
	s := libraryOn(t, dsn)
	var ids []string
	for _, u := range oldUploads {
		ids = append(ids, s.upload(u.name, u.content))
	}
	ask := func(label string, ids ...string) {
		body := fmt.Sprintf(`{"agent":"research","task":%q,"documents":["%s"]}`, label+` search_files {"query":"allowance"}`, strings.Join(ids, `","`))
		equal(t, "the status", s.call(200, serverToken, "/v1/runs?wait=1m", body).result().Status, shirabe.StatusDone)
	}
	ask("many:", ids...)
	ask("shared:", ids[0])
	s.terminate()
}

func TestTheReleasedServersUploadsGoOn(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		storagetest.Restore(t, releasedUploads, dsn)
		checkOldUploads(t, dsn)
	})
}

// TestUpgradeFromTheReleasedBinary has no fixture in between, so it also covers what
// that binary writes to PostgreSQL.
func TestUpgradeFromTheReleasedBinary(t *testing.T) {
	if *releasedBinary == "" {
		t.Skip("it needs that binary; see -released")
	}
	for name, database := range dbtest.Kinds {
		t.Run(name, func(t *testing.T) {
			dsn, today := database(t), binary
			binary = *releasedBinary
			writeOldUploads(t, dsn)
			binary = today
			checkOldUploads(t, dsn)
		})
	}
}

func checkOldUploads(t *testing.T, dsn string) {
	s := libraryOn(t, dsn)
	get := func(path string) string { return s.call(200, serverToken, path, "").stdout }
	idOf := func(label string) string { return gjson.Get(get("/v1/runs?q="+label), "runs.0.id").Str }
	many, shared := idOf("many:"), idOf("shared:")
	followUp := func(id, order string) string {
		calls := s.call(200, serverToken, "/v1/runs/"+id+"/messages?wait=1m", fmt.Sprintf(`{"task":%q}`, "now: "+order)).result().ToolCalls
		return calls[len(calls)-1].Result
	}

	db, err := store.Open(t.Context(), dsn)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	parts := storage.Of(db)
	uploads := gjson.Get(get("/v1/runs/"+many), "documents").Array()
	equal(t, "the uploads", len(uploads), len(oldUploads))
	var size int64
	for i, old := range oldUploads {
		d, _ := parts.Uploads.Describe(t.Context(), "default", uploads[i].Get("id").Str)
		content, _ := parts.Documents.Content(t.Context(), "default", d.Reading.Content)
		equal(t, "the bytes of "+d.Name, string(content), old.content)
		size += d.Size
	}
	_, err = parts.Uploads.Add(t.Context(), "default", storage.NewDocument{Name: "x", Content: []byte("x")}, size)
	contains(t, fmt.Sprint(err), "would take more than")
	unread := get("/v1/uploads/" + uploads[3].Get("id").Str)
	contains(t, unread, `"status":"unread"`, `"warning_code":"encoding"`)

	report := get("/v1/runs/" + many + "/report")
	contains(t, report, "3,000 yen", "rules.pdf", "old.txt")
	lacks(t, report+unread, "--encoding", "removed or replaced")
	equal(t, "the original", get("/v1/runs/"+many+"/places/1/file"), oldUploads[0].content)
	contains(t, followUp(many, `read_file {"path":"規程 (2).md"}`), "交通費")
	contains(t, followUp(many, `query_tables {"sql":"SELECT sum(yen) FROM sales"}`), "42")

	// A document still goes with the last run that uses it.
	if _, err := db.Delete(t.Context(), store.Selection{ID: many}); err != nil {
		t.Fatal(err)
	}
	s.call(404, serverToken, "/v1/uploads/"+uploads[1].Get("id").Str, "")
	contains(t, followUp(shared, `grep_files {"pattern":"allowance"}`), "3,000 yen")
	s.terminate()
}

func TestAFolderIsOfferedByAFlag(t *testing.T) {
	t.Parallel()
	u := userOf(t, ct.NewServerFunc(librarian)).with("SHIRABE_TOKEN=" + serverToken)
	u.write("a=b/rules.md", "The allowance is 3,000 yen.")
	contains(t, u.run(2, "serve", "--collection", "Handbook=a=b").stderr, "default:Handbook=./handbook")
	contains(t, u.run(2, "worker", "--collection", "default:Handbook=nowhere").stderr, `no folder "nowhere"`)
	contains(t, u.run(2, "serve", "--collection", "default:A=a=b", "--collection", "default:a=a=b").stderr, "two collections named")
	contains(t, u.run(2, "serve", "--collection", "default:Home="+u.home).stderr, "has the database in it")

	const offer = "--collection=sales, default:社内 規程=a=b"
	scratch := t.TempDir()
	api, worker := u.listening("serve", "--no-worker", offer), u.with("TMPDIR="+scratch).listening("worker", offer)
	run := api.call(200, serverToken, "/v1/runs?wait=1m", `{"agent":"research","task":"now: search_files {\"query\":\"allowance\"}","collections":["社内　規程"]}`)
	equal(t, "the source", run.result().Citations[0].Location, "社内 規程/rules.md")
	api.terminate()

	if err := worker.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	worker.exits(-1)
	left, _ := filepath.Glob(filepath.Join(scratch, "*"))
	equal(t, "the files that a killed worker leaves", fmt.Sprint(left), "[]")
	api = u.listening("serve", "--no-worker")
	contains(t, api.call(200, serverToken, "/v1/collections", "").stdout, `"collections":[]`)
	api.terminate()
}
