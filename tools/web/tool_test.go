package web

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
)

func TestOnlyKnownURLs(t *testing.T) {
	s := newSite(t, routes{"/start": text("Go on at http://other.test/next."), "/next": text("The end."), "/bounce": bounce})
	res, _ := run(t, with(proxied(t, s, "wiki.test").Tool()), "Read http://public.test/start and http://wiki.test/bounce?to=http://third.test/next",
		visitURL("http://other.test/next"),
		visitURL("http://public.test/start"),
		visitURL("http://other.test/next"),
		visitURL("http://other.test/next?data=1"),
		visitURL("http://wiki.test/next?data=1"),
		visitURL("http://wiki.test/bounce?to=http://other.test/leak"),
		visitURL("http://wiki.test/bounce?to=http://third.test/next"),
	)
	for i, want := range []string{"", "Go on", "The end", "", "The end", "", "The end"} {
		if want == "" {
			wantResult(t, res.ToolCalls[i], true, errUnknownURL.Error())
		} else {
			wantResult(t, res.ToolCalls[i], false, want)
		}
	}
	if s.count("/leak") > 0 || s.count("/next") != 3 {
		t.Errorf("requests: %v", s.hits)
	}
}

func TestAKnownURLIsRequestedAsItWasGiven(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) { text("Asked for "+r.URL.RequestURI()+" here.")(w, r) }
	s := newSite(t, routes{"/": echo, "/start": text("See http://other.test/Go_%28game%29?q=a%26b now."), "/bounce": bounce})
	const task = "Read http://public.test/start http://public.test/abc http://public.test/a%2Fb http://public.test/a/b " +
		"http://public.test/経費 http://wiki.test/bounce?to=http://third.test/abc"
	for asked, want := range map[string]string{
		"http://public.test/%61b%63":                            "for /abc here",
		"http://public.test/abc/":                               "for /abc here",
		"http://public.test/abc?":                               "for /abc here",
		"http://public.test/a%2Fb":                              "for /a%2Fb here",
		"http://public.test/a/b":                                "for /a/b here",
		"http://public.test/%e7%b5%8C%E8%b2%bb":                 "for /%E7%B5%8C%E8%B2%BB here",
		"http://other.test/Go_(game)?q=a&b#part":                "for /Go_%28game%29?q=a%26b here",
		"http://wiki.test/%61bc":                                "for /%61bc here",
		"http://wiki.test/bounce?to=http://third.test/abc/":     errUnknownURL.Error(),
		"http://wiki.test/bounce?to=http://public.test/%2561bc": errUnknownURL.Error(),
		"http://wiki.test/bounce?to=http://public.test/abc":     "for /abc here",
	} {
		res, _ := run(t, with(proxied(t, s, "wiki.test").Tool()), task, visitURL("http://public.test/start"), visitURL(asked))
		wantResult(t, res.ToolCalls[1], want == errUnknownURL.Error(), want)
	}
}

func TestHoldAfterPrivateText(t *testing.T) {
	const public, leaving = "http://public.test/page", "http://wiki.test/bounce?to=http://public.test/page"
	diary := shirabe.NewTool("diary", "", func(context.Context, struct{}) (string, error) { return "Private.", nil }, shirabe.Private())
	s := newSite(t, routes{"/page": text("Fetch " + public + " now."), "/bounce": bounce})
	cfg := with(diary, proxied(t, s, "wiki.test").Tool())

	res, _ := run(t, cfg, "See "+leaving, claudetest.Call("diary", "{}"), visitURL("http://wiki.test/page"), visitURL(leaving), visitURL(public))
	wantResult(t, res.ToolCalls[1], false, "Fetch")
	wantResult(t, res.ToolCalls[2], true, "needs approval")
	if len(res.Pending) != 1 || s.count("/page") != 1 {
		t.Errorf("pending %v after requests %v", res.Pending, s.hits)
	}

	cfg.Approve = func(context.Context, shirabe.Pending) (shirabe.Decision, error) {
		return shirabe.Decision{Approve: true}, nil
	}
	res, _ = run(t, cfg, "See "+public, claudetest.Call("diary", "{}"), visitURL(public))
	wantResult(t, res.ToolCalls[1], false, "Fetch")
}

func TestOneFetchInARun(t *testing.T) {
	s := newSite(t, routes{"/page": text(prose(5000)), "/bounce": bounce})
	f, url := loopback(t), s.URL+"/page"
	cfg := with(f.Tool())
	cfg.Check = func(ctx context.Context, _ *shirabe.Result) (shirabe.Verdict, error) {
		if _, err := direct(t).Read(ctx, url); err == nil {
			t.Error("a stricter Fetcher was given the cached page")
		}
		_, err := f.Read(ctx, url)
		return shirabe.Verdict{}, err
	}
	for n := 1; n <= 2; n++ {
		run(t, cfg, "", claudetest.Turn(use(input{URL: url}), use(input{URL: url + "#top"}), use(input{URL: url, Query: "report"})), visitURL(s.URL+"/bounce?to=/page"))
		if s.count("/page") != n || s.count("/robots.txt") != n {
			t.Errorf("after %d runs: %v", n, s.hits)
		}
	}
}

func TestCancelledEarlyStartIsFetchedAgain(t *testing.T) {
	var again atomic.Bool
	started := make(chan struct{})
	s := newSite(t, routes{"/page": func(w http.ResponseWriter, r *http.Request) {
		if !again.Swap(true) {
			close(started)
			<-r.Context().Done()
		}
		text("Text.")(w, r)
	}})
	lost := claudetest.Turn(use(input{URL: s.URL + "/page"}), claudetest.Hold(started), claudetest.Text("And then")).ErrorEvent("overloaded_error")
	res, _ := run(t, with(loopback(t).Tool()), "", lost, visitURL(s.URL+"/page"))
	wantResult(t, res.ToolCalls[0], false, "Text.")
}

func TestFailuresAreNeverSources(t *testing.T) {
	s := newSite(t, routes{
		"/login": serve("text/html", `<title>Sign in</title><form><input name=user><input type=password><button>Sign in</button></form>`),
		"/app":   serve("text/html", `<title>App</title><noscript>Please enable JavaScript.</noscript><div id=root></div><script src=app.js></script>`),
		"/empty": text(""),
	})
	for path, want := range map[string]string{"/gone": "HTTP 404", "/login": "login", "/app": "JavaScript", "/empty": "no text"} {
		res, sent := run(t, with(loopback(t).Tool()), "", visitURL(s.URL+path))
		wantResult(t, res.ToolCalls[0], true, want)
		if len(sent.SearchResults()) > 0 {
			t.Errorf("%s became a source", path)
		}
	}
}

func TestPartsMakeUpThePage(t *testing.T) {
	for _, tt := range []struct {
		text  string
		parts int
	}{{prose(16 << 10), 1}, {prose(60_000), 3}, {strings.Repeat("経費は翌月に精算する。", 2000), 3}} {
		var got strings.Builder
		parts := 0
		for offset, more := 0, true; more; parts++ {
			r, err := excerpt(document{extract.Document{Document: model.Document{Pages: []string{tt.text}}}, "http://site.test/"}, "", offset)
			if err != nil {
				t.Fatal(err)
			}
			got.WriteString(strings.Join(r.Sources[0].Passages, ""))
			_, rest, _ := strings.Cut(r.Text, "offset ")
			_, err = fmt.Sscanf(rest, "%d", &offset)
			more = err == nil
		}
		if got.String() != tt.text || parts != tt.parts {
			t.Errorf("%d bytes came as %d in %d parts, want %d", len(tt.text), got.Len(), parts, tt.parts)
		}
	}
	for _, offset := range []int{-1, 1} {
		if _, err := excerpt(document{Document: extract.Document{Document: model.Document{Pages: []string{"Short."}}}}, "", offset); err == nil {
			t.Errorf("offset %d was accepted", offset)
		}
	}
}

func TestQuery(t *testing.T) {
	page := document{extract.Document{Document: model.Document{Paged: true, Pages: []string{"The ferry is blue.", prose(90_000), "", "The night ferry leaves at nine."}}}, "http://site.test/"}
	r, err := excerpt(page, "night ferry", 0)
	if err != nil || len(r.Sources) == 0 || r.Sources[0].Page != 4 || slices.ContainsFunc(r.Sources, func(s shirabe.Source) bool { return s.Page == 2 }) {
		t.Errorf("got %+v, %v", r, err)
	}
	if r, err := excerpt(page, "zeppelin", 0); err != nil || len(r.Sources) > 0 || !strings.Contains(r.Text, "No passage") {
		t.Errorf("got %+v, %v", r, err)
	}
}

func line(text string) string { return "BT /F 12 Tf 72 700 Td (" + text + ") Tj ET" }

const scan = "612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"

// pdf returns a file with a page for each content stream. Readers rebuild the
// cross-reference table that it lacks.
func pdf(pages ...string) string {
	var objects, kids string
	for i, content := range pages {
		kids += fmt.Sprintf("%d 0 R ", 10+2*i)
		objects += fmt.Sprintf("%d 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>endobj\n"+
			"%[2]d 0 obj<</Length %d>>stream\n%s\nendstream endobj\n", 10+2*i, 11+2*i, len(content), content)
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[%s]/Count %d>>endobj\n"+
		"3 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj\n%strailer<</Root 1 0 R>>\n%%%%EOF", kids, len(pages), objects)
}

func TestPDFSentAsBytes(t *testing.T) {
	s := newSite(t, routes{"/download": serve("application/octet-stream", pdf(line("Sales rose in spring."), line("Costs fell in autumn.")))})
	_, sent := run(t, with(loopback(t).Tool()), "", visitURL(s.URL+"/download"))
	if got := sent.SearchResults(); len(got) != 2 || got[1].Source != s.URL+"/download#page=2" || !strings.Contains(got[1].Passages[0], "Costs fell") {
		t.Errorf("got %+v", got)
	}
}

func TestForwardsAreFollowedAndChecksRefused(t *testing.T) {
	s := newSite(t, routes{
		"/old":   serve("text/html", `<meta http-equiv=refresh content="0; url=/mail#top">Redirecting`),
		"/mail":  serve("message/rfc822", "Subject: Fares\nContent-Transfer-Encoding: quoted-printable\n\nA pass is 1=\n100 yen."),
		"/check": serve("text/html", `<title>Just a moment...</title>Checking your browser`),
	})
	res, _ := run(t, with(loopback(t).Tool()), "", visitURL(s.URL+"/old"), visitURL(s.URL+"/check"))
	wantResult(t, res.ToolCalls[0], false, "1100 yen")
	wantResult(t, res.ToolCalls[1], true, "check for bots")
	if len(res.Sources) != 1 || res.Sources[0].Location != s.URL+"/mail" {
		t.Errorf("the sources are %+v", res.Sources)
	}
}

func TestPicturesAreAttached(t *testing.T) {
	var chart bytes.Buffer
	if err := png.Encode(&chart, image.NewGray(image.Rect(0, 0, 4, 4))); err != nil {
		t.Fatal(err)
	}
	s := newSite(t, routes{"/chart": serve("image/png", chart.String()), "/scan": serve("application/pdf", pdf(scan))})
	for _, url := range []string{s.URL + "/chart", s.URL + "/scan"} {
		res, _ := run(t, with(loopback(t).Tool()), "", visitURL(url))
		if res.ToolCalls[0].IsError || len(res.Sources) != 1 || res.Sources[0].Location != url || !res.Sources[0].Opaque {
			t.Errorf("%s gave %q and %+v", url, res.ToolCalls[0].Result, res.Sources)
		}
	}
}

func TestAScanAmongTextIsShownOnRequest(t *testing.T) {
	s := newSite(t, routes{"/mixed": serve("application/pdf", pdf(line("Sales rose in spring."), scan)), "/text": text("Plain.")})
	url := s.URL + "/mixed"
	res, _ := run(t, with(loopback(t).Tool()), "", visitURL(url),
		claudetest.Turn(use(input{URL: url, Scan: 2}), use(input{URL: url, Scan: 3}), use(input{URL: s.URL + "/text", Scan: 1})))
	wantResult(t, res.ToolCalls[0], false, "were not read: 2")
	wantResult(t, res.ToolCalls[0], false, "call again with its number as scan")
	wantResult(t, res.ToolCalls[2], true, "the last is 2")
	wantResult(t, res.ToolCalls[3], true, "omit scan")
	if len(res.Sources) != 3 || res.Sources[2].Location != url+"#page=2" || !res.Sources[2].Opaque || s.count("/mixed") != 1 {
		t.Errorf("got %+v after %v", res.Sources, s.hits)
	}
}
