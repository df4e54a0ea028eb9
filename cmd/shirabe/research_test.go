package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

func TestDemoNeedsNoKeyAndPassesItsChecks(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the PDF reader")
	}
	t.Parallel()
	u := newUser(t).with("ANTHROPIC_API_KEY=")
	out := u.run(0, "demo")
	contains(t, out.stdout, "missed 31 crossings", "annual-report.pdf", "council-minutes.html", "Query of demo/missed.csv", "winter-notice.txt")
	contains(t, out.stderr, "scripted", "simulated", "asking for a repair", "missed 12 crossings", "the source has 31", "Open shirabe-demo.html")
	_, caught, _ := strings.Cut(u.read("shirabe-demo.html"), "Caught in the first draft")
	caught, _, _ = strings.Cut(caught, "</section>")
	contains(t, caught, "<mark>12</mark> crossings", `<img src="data:image/png`)

	kinds := map[shirabe.CheckKind]bool{}
	for _, check := range u.run(0, "demo", "--json", "-o", "demo.md").result().Checks {
		kinds[check.Kind] = true
		equal(t, "the check of "+check.Text, check.Status, shirabe.Found)
	}
	equal(t, "the kinds checked", fmt.Sprint(kinds), "map[citation:true claim:true figure:true quote:true]")
	equal(t, "the requests to the user's API", len(u.api.Requests()), 0)
	contains(t, u.read("demo.md"), "7.5 years")
	// The compiled PDF reader is all that it may leave.
	_ = filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() && !strings.Contains(path, "pdfium") {
			t.Errorf("the demo left %s in the home folder", path)
		}
		return nil
	})
}

func TestResearchReportAndFollowUp(t *testing.T) {
	t.Parallel()
	u := newUser(t,
		ct.Call("search_files", `{"query":"日当"}`), ct.Turn(ct.Cite("日当は3,000円です。", "3,000円")),
		ct.Turn(ct.Cite("国内出張の場合です。", "3,000円")))
	u.write("docs/旅費.md", "国内出張の日当は3,000円とする。")
	u.write("docs/broken.docx", "PK")
	out := u.run(0, "research", "--docs=docs", "--strict", "-o", "report.md", "出張の日当はいくらですか")
	contains(t, out.stdout, "日当は3,000円です。[^1]", "旅費.md", "broken.docx", "出典")
	contains(t, out.stderr, "broken.docx")
	saved := u.read("report.md")
	contains(t, saved, "# 出張の日当はいくらですか\n\n20", out.stdout)

	away := u.elsewhere()
	away.run(0, "show", "last", "-o", "again.md")
	equal(t, "the report written again", away.read("again.md"), saved)
	contains(t, away.run(0, "research", "--continue=last", "どんな場合ですか").stdout, "国内出張の場合です。[^1]", "旅費.md")
	equal(t, "the first file after a follow-up", u.read("report.md"), saved)

	for _, name := range []string{"all.md", "all.html"} {
		away.run(0, "show", "last", "--all", "-o", name)
		contains(t, away.read(name), "出張の日当はいくらですか", "日当は3,000円です。", "どんな場合ですか", "国内出張の場合です。")
	}
	contains(t, away.run(2, "show", "last", "--all").stderr, "add -o FILE")
}

func TestDeepResearchCitesTheOriginal(t *testing.T) {
	t.Parallel()
	cited := ct.Turn(ct.Cite("It costs 900 yen.", "900 yen"))
	u := newUser(t, ct.Call("research_files", `{"task":"Find the price of tea."}`), ct.Call("search_files", `{"query":"tea"}`), cited, cited)
	u.write("prices.txt", "The tea costs 900 yen.")
	contains(t, u.run(0, "research", "--docs=.", "--deep", "--strict", "What does tea cost?").stdout, "900 yen.[^1]", "prices.txt")
}

func TestStrictTripsOnAChangedFigure(t *testing.T) {
	t.Parallel()
	wrong := ct.Turn(ct.Cite("It costs 950 yen.", "900 yen"))
	u := newUser(t, ct.Call("search_files", `{"query":"tea"}`), wrong, wrong)
	u.write("prices.txt", "The tea costs 900 yen.")
	out := u.run(6, "research", "--docs=.", "--strict", "--json", "What does tea cost?")
	equal(t, "the status", out.result().Status, shirabe.StatusDone)
	contains(t, out.stderr, "repair", "--strict")
}

func TestTheJudgeCanBeChosenFailAndBeTurnedOff(t *testing.T) {
	t.Parallel()
	const judge = "claude-sonnet-4-6"
	u := userOf(t, ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return ct.Call("search_files", `{"query":"tea"}`)
		}
		return ct.Turn(ct.Cite("It costs 900 yen.", "900 yen"))
	}))
	u.write("prices.txt", "The tea costs 900 yen.")
	equal(t, "the task", u.run(0, "research", "--docs=.", "--json", "--judge", judge, "What does tea cost?").result().Task, "What does tea cost?")
	equal(t, "the model that screened", u.api.JudgeRequests()[0].Model, judge)

	u.api.Judge(func(*ct.Request) ct.Reply { return ct.Fail(http.StatusForbidden) })
	contains(t, u.run(6, "research", "--docs=.", "--strict", "What does tea cost?").stdout, "not checked")
	asked := len(u.api.JudgeRequests())
	contains(t, u.run(0, "research", "--docs=.", "--strict", "--no-judge", "What does tea cost?").stdout, "words were compared")
	equal(t, "the requests of the judge", len(u.api.JudgeRequests()), asked)
}

func pageServer(t *testing.T) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/tea" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `<!doctype html><title>Tea</title><article><p>Steep <a href="/sencha">sencha</a> for 60 seconds.</p></article>`)
	}))
	t.Cleanup(site.Close)
	return site.URL + "/tea"
}

func TestResearchOnTheWeb(t *testing.T) {
	t.Parallel()
	page := pageServer(t)
	u := newUser(t, ct.Call("web_fetch", fmt.Sprintf(`{"url":%q}`, page)), ct.Turn(ct.Cite("For 60 seconds.", "60 seconds")))
	contains(t, u.run(0, "research", "--strict", "--allow-host=127.0.0.1", "--lang=ja", "How long?").stdout, page, "出典")
	contains(t, fmt.Sprint(u.api.LastRequest().Tools), "web_search")
	equal(t, "the effort", u.api.LastRequest().Effort, "high")
}

func TestRead(t *testing.T) {
	t.Parallel()
	page := pageServer(t)
	u := newUser(t).with("ANTHROPIC_API_KEY=")
	contains(t, u.run(1, "read", page).stderr, "--allow-host")
	contains(t, u.run(0, "read", page, "--allow-host=127.0.0.1").stdout, "[sencha](http")
	equal(t, "the JSON", u.run(0, "read", page, "--allow-host=127.0.0.1", "--plain", "--json").stdout, `{"title":"Tea","pages":["Steep sencha for 60 seconds."]}`+"\n")
	u.write("old.txt", "\x8c\x6f\x94\xef")
	contains(t, u.run(2, "read", "old.txt").stderr, "old.txt", "--encoding")
	equal(t, "the text", u.run(0, "read", "old.txt", "--encoding=shift_jis").stdout, "経費\n")
}

type hit struct{ Source, Text string }

func TestSearch(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("ANTHROPIC_API_KEY=")
	u.write("a.md", "経費は月末に精算する。")
	u.write("b.md", "Tea is at three.")
	equal(t, "the hits", fmt.Sprint(decode[[]hit](u.run(0, "search", "--docs=.", "--json", "経費"))), "[{a.md 経費は月末に精算する。}]")
	equal(t, "no hits", u.run(0, "search", "--docs=.", "--json", "coffee").stdout, "[]\n")
}

// Each page is searched for by a line of its reference text. Claude cites the
// best passage, which must lead back to that page and no other.
func TestEachCitationLeadsToTheRightPage(t *testing.T) {
	t.Parallel()
	corpus := shared.Path(t, "corpora", "pages")
	var names []string
	var searches []ct.Block
	u := userOf(t, ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return ct.Turn(searches...)
		}
		var answer []ct.Block
		for _, result := range r.Messages[2].Content {
			answer = append(answer, ct.Cite("It says so.", bestPassage(result)), ct.Text("\n\n"))
		}
		return ct.Turn(answer...)
	}))
	packed, err := filepath.Glob(filepath.Join(corpus, "html", "*.html.gz"))
	if err != nil || len(packed) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	for _, path := range packed {
		name := strings.TrimSuffix(filepath.Base(path), ".html.gz")
		u.write(name+".html", gunzip(t, path))
		query, _ := json.Marshal(map[string]string{"query": longestLine(t, filepath.Join(corpus, "truth", name+".txt"))})
		names, searches = append(names, name+".html"), append(searches, ct.ToolUse("search_files", string(query)))
	}
	// Two of the pages are in EUC-JP and do not say so.
	res := u.run(0, "research", "--docs=.", "--encoding=euc-jp", "--strict", "--json", "--no-compact", "--max-cost=50", "What do they say?").result()
	if len(res.Citations) != len(names) {
		t.Fatalf("%d citations for %d pages", len(res.Citations), len(names))
	}
	for i, c := range res.Citations {
		equal(t, "the source of a citation", c.Location, names[i])
	}
	contains(t, u.run(0, "show", "last").stdout, names...)
}

// bestPassage is the longest of the first source in a tool result.
func bestPassage(result *ct.Content) (best string) {
	for _, source := range result.Content {
		for _, passage := range source.Content {
			if len(passage.Text) > len(best) {
				best = passage.Text
			}
		}
		if best != "" {
			break
		}
	}
	return best
}

func gunzip(t *testing.T, path string) string {
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func longestLine(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var longest []rune
	for line := range strings.Lines(string(data)) {
		if runes := []rune(strings.TrimSpace(line)); len(runes) > len(longest) {
			longest = runes
		}
	}
	return string(longest[:min(len(longest), 150)])
}

func TestMissingKeyIsReportedBeforeSlowWork(t *testing.T) {
	t.Parallel()
	u, _ := newUser(t).with("ANTHROPIC_API_KEY=").onGitHub()
	u.write("docs/broken.pdf", "not a PDF")
	for _, args := range [][]string{{"research", "--docs", "docs", "Why?"}, {"triage", "acme/absent"}} {
		out := u.run(2, args...)
		contains(t, out.stderr, "set ANTHROPIC_API_KEY")
		lacks(t, out.stderr, "broken.pdf")
	}
}
