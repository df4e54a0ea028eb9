package server_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"mime"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/server/internal/original"
	"github.com/shirabe-agent/shirabe/store"
)

// citingSite has a Claude that takes a question of the form "TOOL;INPUT;WORDS". It
// calls the tool, and then cites the passage that has the words.
func citingSite(t *testing.T, agents ...server.Agent) *site {
	t.Helper()
	claude := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		question, _, _ := strings.Cut(r.Task(), "\n")
		parts := strings.Split(question, ";")
		if r.Turn() == 0 {
			return claudetest.Call(parts[0], parts[1])
		}
		return claudetest.Turn(claudetest.Cite("It says "+parts[2]+".", parts[2]))
	})
	t.Cleanup(claude.Close)
	return newSite(t, func(offer *server.CatalogConfig, _ *server.Config) {
		offer.Base.BaseURL = claude.URL
		offer.Agents = append(offer.Agents, agents...)
	})
}

// cite uploads a file, has it cited, and returns the path of the run.
func (u *user) cite(name, content, question string) string {
	u.t.Helper()
	body := fmt.Sprintf(`{"agent":"research","task":%q,"documents":[%q]}`, question, u.upload(name, content).documents()[0].ID)
	return "/v1/runs/" + u.post("/v1/runs?wait=5m", body).want(200, `"status":"done"`).run().ID
}

func searchFor(words string) string { return fmt.Sprintf(`search_files;{"query":%q};%s`, words, words) }

func (u *user) view(path string) original.View {
	u.t.Helper()
	return decode[original.View](u.get(path).want(200))
}

// markedIn returns the highlighted text of a view. A cell comes with its address.
func markedIn(v original.View) (marked []string) {
	for _, b := range v.Blocks {
		for _, run := range b.Runs {
			if run.IsMarked {
				marked = append(marked, run.Text)
			}
		}
		for _, row := range b.Rows {
			for i, cell := range row.Cells {
				if cell.IsMarked {
					marked = append(marked, fmt.Sprintf("%s%d=%s", b.Letters[i], row.Number, cell.Text))
				}
			}
		}
	}
	return marked
}

// inkIn counts the dark pixels of a picture within a box of thousandths.
func inkIn(t *testing.T, file string, box [4]int) (ink int) {
	t.Helper()
	picture, _, err := image.Decode(strings.NewReader(file))
	check(t, err)
	size := picture.Bounds().Size()
	for y := box[1] * size.Y / 1000; y < box[3]*size.Y/1000; y++ {
		for x := box[0] * size.X / 1000; x < box[2]*size.X/1000; x++ {
			if r, _, _, _ := picture.At(x, y).RGBA(); r < 0x8000 {
				ink++
			}
		}
	}
	return ink
}

func TestAPlaceOpensItsOwnTenantsPage(t *testing.T) {
	t.Parallel()
	s := citingSite(t)
	acme, globex := s.user("acme"), s.user("globex")
	// Both have a file of one name, with the sentence at another height.
	rules := func(y float64) string {
		return string(pdftest.Pages(pdftest.Lines("Travel rules"), pdftest.Text(50, y, "Crew may spend 150 crowns a night.")))
	}
	runs := map[*user]string{
		acme:   acme.cite("規程.pdf", rules(700), searchFor("150 crowns")),
		globex: globex.cite("規程.pdf", rules(200), searchFor("150 crowns")),
	}
	for range 2 { // the second time, the pictures are in the cache
		for u, run := range runs {
			v := u.view(run + "/places/1")
			if v.Page != 2 || v.Pages != 2 || !v.HasPicture || len(v.Boxes) != 1 {
				t.Fatalf("the view is %+v", v)
			}
			picture := u.get(run + "/places/1/picture").want(200).body
			if marked, all := inkIn(t, picture, v.Boxes[0]), inkIn(t, picture, [4]int{0, 0, 1000, 1000}); marked == 0 || marked < all*9/10 {
				t.Errorf("the box %v has %d of the page's %d pixels of print", v.Boxes[0], marked, all)
			}
		}
	}
	run := runs[acme]
	acme.get(run+"/places").want(200, `{"number":1,"source":"規程.pdf","page":2,"is_gone":false}`)
	if v := acme.view(run + "/places/1?page=1"); len(v.Boxes)+len(markedIn(v)) > 0 {
		t.Errorf("a page that was not cited has marks: %+v", v)
	}
	for _, missing := range []string{"/places/2", "/places/1?page=3", "/places/1/picture?page=3"} {
		acme.get(run + missing).want(404)
	}

	routes := []string{"/places", "/places/1", "/places/1/picture", "/places/1/file", "/report?format=embedded"}
	for _, route := range routes {
		if got := s.user("acme", store.RightRead).get(run + route).want(200).header.Get("Cache-Control"); got != "no-store" {
			t.Errorf("%s may be kept by a browser or a proxy: %q", route, got)
		}
		globex.get(run+route).want(404, "no such run")
	}
	acme.do(http.MethodDelete, run, "").want(204)
	for _, route := range routes {
		acme.get(run + route).want(404)
	}
}

func TestADownloadIsNeverAPage(t *testing.T) {
	t.Parallel()
	u := citingSite(t).user("acme")
	const name, page = "議事録 1;2.html", `<!doctype html><title>Minutes</title><p>The fare is 40 crowns.</p><script>alert(1)</script>`
	got := u.get(u.cite(name, page, searchFor("40 crowns")) + "/places/1/file").want(200)
	kind, params, err := mime.ParseMediaType(got.header.Get("Content-Disposition"))
	if err != nil || kind != "attachment" || params["filename"] != name || got.body != page {
		t.Errorf("it came as %s %v (%v): %s", kind, params, err, got.body)
	}
	for header, want := range map[string]string{
		"Content-Type": "application/octet-stream", "X-Content-Type-Options": "nosniff", "Content-Security-Policy": "default-src 'none'",
	} {
		if !strings.HasPrefix(got.header.Get(header), want) {
			t.Errorf("%s is %q, want %q", header, got.header.Get(header), want)
		}
	}
}

func TestASecretIsInNoPictureOrDownload(t *testing.T) {
	t.Parallel()
	u := citingSite(t).user("acme")
	file := pdftest.Pages(pdftest.Lines("The fare is 40 crowns."), pdftest.Lines("Sign in with "+secrettest.Token()))
	place := u.cite("runbook.pdf", string(file), searchFor("40 crowns")) + "/places/1"
	u.get(place).want(200, `"has_picture":true`, `"file_has_secret":true`)
	u.get(place + "/picture").want(200)
	u.get(place+"?page=2").want(200, `"has_picture":false`, `"page_has_secret":true`, "[masked]").lacks(secrettest.Token())
	u.get(place + "/picture?page=2").want(403)
	u.get(place + "/file").want(403)

	// No reader takes the text of this entry, so nothing was masked.
	unread := pdftest.File{Pages: []pdftest.Page{{Content: pdftest.Lines("The fare is 40 crowns.")}}, Catalog: "/Note(" + secrettest.Token() + ")"}
	u.get(u.cite("notes.pdf", string(unread.Bytes()), searchFor("40 crowns")) + "/places/1/file").want(403)
}

func TestASheetOpensAtItsCell(t *testing.T) {
	t.Parallel()
	const count = 3000
	var rows [][]string
	for i := range count {
		rows = append(rows, []string{fmt.Sprint("pier", i), "7", fmt.Sprint(500_000 + i)})
	}
	u := citingSite(t).user("acme")
	for _, format := range []table.Format{table.CSV, table.XLSX} {
		var file bytes.Buffer
		check(t, table.New([]string{"Pier", "Berths", "Passengers"}, rows).Write(&file, format))
		place := u.cite("piers."+string(format), file.String(), `search_files;{"query":"pier2501"};502501`) + "/places/1"
		v := u.view(place)
		if got := markedIn(v); !slices.Contains(got, "C2503=502501") || v.HasPicture || v.Previous == nil {
			t.Errorf("in the %s, the marks are %q", format, got)
		}
		if isWorkbook := format == table.XLSX; isWorkbook != (len(v.Sheets) == 1) {
			t.Errorf("the %s has the sheets %q", format, v.Sheets)
		}
		u.get(place + "/picture").want(404)

		// The windows have the header, and between them each row once.
		next := 2
		for from := new(0); from != nil; from = v.Next {
			v = u.view(fmt.Sprintf("%s?from=%d", place, *from))
			shown := v.Blocks[len(v.Blocks)-1].Rows
			if !shown[0].IsHeader || len(shown) > count/2 {
				t.Fatalf("a window has %d rows, and starts with %+v", len(shown), shown[0])
			}
			for _, row := range shown[1:] {
				if row.Number != next {
					t.Fatalf("row %d came in place of %d", row.Number, next)
				}
				next++
			}
		}
		if next != count+2 {
			t.Errorf("the windows ended before row %d", next)
		}
	}
}

func TestAQueryOpensItsFile(t *testing.T) {
	t.Parallel()
	u := citingSite(t).user("acme")
	run := u.cite("fares.csv", "route,crowns\nnorth,40\nsouth,35\n", `query_tables;{"sql":"SELECT sum(crowns) FROM fares"};75`)
	u.get(run+"/places/1").want(200, `"name":"fares.csv"`, "south", `"is_lost":false`, `"is_queried":true`).lacks("is_marked")
}

func TestAFileNamedLikeAQueryOpens(t *testing.T) {
	t.Parallel()
	u := citingSite(t).user("acme")
	run := u.cite("saved#query=1.md", "The toll is 9 crowns.", searchFor("9 crowns"))
	u.get(run+"/places/1").want(200, `"name":"saved#query=1.md"`, `"is_marked":true`)
}

func TestAnImageOrAScanShowsItsPicture(t *testing.T) {
	t.Parallel()
	u := citingSite(t).user("acme")
	var photo bytes.Buffer
	check(t, png.Encode(&photo, image.NewGray(image.Rect(0, 0, 30, 20))))
	const afterTheImage = "a remark in the file"
	place := u.cite("pier.png", photo.String()+afterTheImage, `view_page;{"path":"pier.png"};as a picture`) + "/places/1"
	u.get(place).want(200, `"pages":1,`, `"has_picture":true`)
	picture := u.get(place + "/picture").want(200)
	picture.lacks(afterTheImage)
	if ink := inkIn(t, picture.body, [4]int{0, 0, 1000, 1000}); ink != 30*20 {
		t.Errorf("the picture has %d black pixels", ink)
	}

	drawings := pdftest.Pages("0 0 10 10 re f", "0 0 300 800 re f")
	place = u.cite("plans.pdf", string(drawings), `view_page;{"path":"plans.pdf","page":2};as a picture`) + "/places/1"
	u.get(place).want(200, `"page":2,"pages":2,`, `"has_picture":true`)
	if inkIn(t, u.get(place+"/picture").want(200).body, [4]int{400, 0, 410, 10}) == 0 {
		t.Error("the picture is not of the second page")
	}
}

func TestASourceOfAnotherToolIsNotSaidToBeGone(t *testing.T) {
	t.Parallel()
	wiki := shirabe.NewTool("wiki", "Look up.", func(context.Context, struct{}) (shirabe.ToolResult, error) {
		return shirabe.ToolResult{Sources: []shirabe.Source{{Location: "places_test.go", Passages: []string{"The fare is 40 crowns."}}}}, nil
	})
	u := citingSite(t, server.Agent{Name: "wiki", New: func(r server.Request) (*shirabe.Agent, error) {
		r.Config.Tools = []shirabe.Tool{wiki}
		return shirabe.New(r.Config)
	}}).user("acme")
	run := "/v1/runs/" + u.post("/v1/runs?wait=5m", `{"agent":"wiki","task":"wiki;{};40 crowns"}`).want(200).run().ID
	u.get(run+"/report?format=html").want(200, "40 crowns").lacks("is gone")
	u.get(run+"/places/1/file").want(404, "does not hold")
}

func TestEachReportHasANameOfItsOwn(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	id := u.ask(`../日当は\"いくら\"?\r\nX: y`).ID
	wantName := func(query, want string) {
		t.Helper()
		_, params, err := mime.ParseMediaType(u.get("/v1/runs/" + id + "/report" + query).want(200).header.Get("Content-Disposition"))
		if err != nil || params["filename"] != want {
			t.Errorf("the report%s is named %q (%v), want %q", query, params["filename"], err, want)
		}
	}
	wantName("", "日当は-いくら-X-y_"+id+"_1.md")
	for _, number := range []string{"2", "3"} {
		u.post("/v1/runs/"+id+"/messages?wait=5m", `{"task":"Why?"}`).want(200)
		wantName("?format=html", "Why_"+id+"_"+number+".html")
	}
	wantName("?all=true", "Why_"+id+"_1-3.md")
}

func TestAnOriginalThatWasReplacedOrRemovedIsGone(t *testing.T) {
	t.Parallel()
	u := citingSite(t).user("acme")
	photo := func(width int) string {
		var file bytes.Buffer
		check(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 20))))
		return file.String()
	}
	fares := func(remark string) string {
		return string(pdftest.Pages(pdftest.Lines("The fare is 40 crowns.", remark)))
	}
	// Each second version still has the words that were cited.
	for _, tt := range []struct{ name, first, second, question string }{
		{"a.pdf", fares(""), fares("Revised."), searchFor("40 crowns")},
		{"b.md", "The toll is 9 crowns.", "The toll is 9 crowns. Revised.", searchFor("9 crowns")},
		{"c.csv", "route,crowns\nnorth,75\n", "route,crowns\nsouth,75\n", `query_tables;{"sql":"SELECT sum(crowns) FROM c"};75`},
		{"d.png", photo(30), photo(31), `view_page;{"path":"Desk/d.png"};as a picture`},
	} {
		t.Log(tt.name)
		u.fill("Desk", tt.name, tt.first)
		run := "/v1/runs/" + u.post("/v1/runs?wait=5m", asking(tt.question, "Desk")).want(200, `"status":"done"`).run().ID
		u.get(run+"/places/1/file").want(200, tt.first)
		u.get(run + "/places/1/picture") // which puts it in the cache, if there is one
		u.get(run + "/report").want(200).lacks("is gone")
		wantGone := func() {
			t.Helper()
			for _, route := range []string{"/places/1", "/places/1/picture", "/places/1/file"} {
				u.get(run+route).want(410, "original_gone")
			}
			u.get(run+"/places").want(200, `"is_gone":true`)
			for _, format := range []string{"markdown", "html", "embedded"} {
				u.get(run+"/report?format="+format).want(200, "The original of Desk/"+tt.name+" is gone")
			}
		}
		u.fill("Desk", tt.name, tt.second)
		wantGone()
		u.do(http.MethodDelete, collectionPath("Desk", tt.name), "").want(204)
		wantGone()
	}
}
