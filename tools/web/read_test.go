package web

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

func TestRead(t *testing.T) {
	s := newSite(t, routes{
		"/bounce": bounce,
		"/news/": serve("text/html", `<title>Rates</title><meta property="article:published_time" content="2026-03-04T10:00:00Z">
			<nav><a href="/">Home</a></nav><article><p>`+prose(600)+`<p>See <a href="minutes">the minutes</a> for the vote.</article>`),
		"/sjis": serve("text/plain; charset=shift_jis", "\x8c\x6f\x94\xef"),
		"/echo": func(w http.ResponseWriter, r *http.Request) { text(r.URL.RawQuery+" "+r.UserAgent())(w, r) },
	})
	f := loopback(t)
	page, err := f.Read(t.Context(), s.URL+"/bounce?to=/news/#top")
	if err != nil {
		t.Fatal(err)
	}
	if page.URL != s.URL+"/news/" || page.Title != "Rates" || page.Date != "2026-03-04" || page.Paged ||
		!strings.Contains(page.Pages[0], s.URL+"/news/minutes") || strings.Contains(page.Pages[0], "Home") {
		t.Errorf("got %+v", page)
	}
	for path, want := range map[string]string{"/sjis": "経費", "/echo?q=経 費": "q=%E7%B5%8C%20%E8%B2%BB " + userAgent} {
		if page, err := f.Read(t.Context(), s.URL+path); err != nil || page.Pages[0] != want || page.URL != s.URL+path {
			t.Errorf("%s: %+v, %v; want %q", path, page, err, want)
		}
	}
}

func TestStatusError(t *testing.T) {
	for _, code := range []int{202, 302, 401, 404, 429, 503} {
		_, err := loopback(t).Read(t.Context(), newSite(t, routes{"/page": status(code)}).URL+"/page")
		if got, ok := errors.AsType[*StatusError](err); !ok || got.Code != code {
			t.Errorf("%d gave %v", code, err)
		}
	}
}

// forever writes chunk again and again.
func forever(chunk string, gap time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		for r.Context().Err() == nil {
			_, _ = io.WriteString(w, chunk)
			w.(http.Flusher).Flush()
			time.Sleep(gap)
		}
	}
}

func TestLimits(t *testing.T) {
	s := newSite(t, routes{
		"/endless": forever(prose(1<<16), 0),
		"/steady":  forever(prose(2*progressBytes), 5*time.Millisecond),
		"/trickle": forever("x", time.Millisecond),
		"/silent":  func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"/loop":    http.RedirectHandler("/loop", http.StatusFound).ServeHTTP,
		"/cut": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9000")
			text(strings.Repeat("x", progressBytes))(w, r)
		},
		"/bomb": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			for zeros := make([]byte, 1<<20); r.Context().Err() == nil; {
				_, _ = z.Write(zeros)
			}
		},
	})
	const soon = 100 * time.Millisecond
	for _, tt := range []struct {
		path, want string
		shorten    func(*limits)
	}{
		{"/endless", "the limit is 16 MiB", func(*limits) {}},
		{"/bomb", "the limit is 2 MiB", func(l *limits) { l.file.bytes = 2 << 20 }},
		{"/steady", "did not end in 100ms", func(l *limits) { l.text.time = soon }},
		{"/trickle", "almost nothing came in 100ms", func(l *limits) { l.stall = soon }},
		{"/silent", "no reply in 100ms", func(l *limits) { l.reply = soon }},
		{"/loop", "more than 10 times", func(*limits) {}},
		{"/cut", "unexpected EOF", func(*limits) {}},
	} {
		f := loopback(t)
		tt.shorten(&f.limits)
		if _, err := f.Read(t.Context(), s.URL+tt.path); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%s: %v, want %q", tt.path, err, tt.want)
		}
	}
}

func TestPageAtTheSizeLimit(t *testing.T) {
	for _, limit := range []int64{progressBytes, progressBytes + 10} {
		f := loopback(t)
		f.limits.text.bytes = limit
		s := newSite(t, routes{"/at": text(strings.Repeat("x", int(limit))), "/over": text(strings.Repeat("x", int(limit)+1))})
		_, at := f.Read(t.Context(), s.URL+"/at")
		if _, over := f.Read(t.Context(), s.URL+"/over"); at != nil || !errors.Is(over, extract.ErrTooLarge) {
			t.Errorf("at the limit: %v; over it: %v", at, over)
		}
	}
}

func TestFourRequestsToAHostAtOnce(t *testing.T) {
	var active, most atomic.Int32
	full := make(chan struct{})
	open := sync.OnceFunc(func() { time.AfterFunc(20*time.Millisecond, func() { close(full) }) })
	s := newSite(t, routes{"/page": func(w http.ResponseWriter, r *http.Request) {
		if n := active.Add(1); n >= maxPerHost {
			most.Store(max(n, most.Load()))
			open()
		}
		<-full
		active.Add(-1)
		text("Text.")(w, r)
	}})
	f := loopback(t)
	var readers sync.WaitGroup
	for range 12 {
		readers.Go(func() {
			if _, err := f.Read(t.Context(), s.URL+"/page"); err != nil {
				t.Error(err)
			}
		})
	}
	readers.Wait()
	if most.Load() != maxPerHost || len(f.slots.hosts) > 0 {
		t.Errorf("%d requests at once, and %d hosts remembered", most.Load(), len(f.slots.hosts))
	}
}

func TestRobotsRules(t *testing.T) {
	const all = "User-agent: *\n"
	for _, tt := range []struct{ file, allowed, forbidden string }{
		{all + "Disallow: /a\nAllow: /a/b", "/a/b/c", "/a/c"},
		{all + "Disallow: /\n\nUser-agent: Shirabe/1.0\nDisallow: /a", "/b", "/a"},
		{"User-agent: other\nDisallow:\n\n" + all + "Disallow: /a", "/b", "/a"},
		{all + "Disallow: /*.pdf$", "/a.pdf.html", "/x/a.pdf"},
		{all + "Disallow: /\nAllow: /$", "/", "/a/"},
		{all + "Disallow: /a*b", "/x/a-b", "/a-b"},
		{all + "Disallow: /*?sort=", "/list", "/list?sort=up"},
		{all + "Disallow: /社内", "/社外", "/社内/規程"},
		{"\ufeffUSER-AGENT : * # all\r\nCrawl-delay: soon\r\ndisallow:/a # why\r\n", "/b", "/a"},
		{"Disallow: /b\n" + all + "Disallow: /a", "/b", "/a"},
	} {
		allowed, _ := parseURL("http://site.test" + tt.allowed)
		forbidden, _ := parseURL("http://site.test" + tt.forbidden)
		if rules := parseRobots([]byte(tt.file)); !rules.allow(allowed) || rules.allow(forbidden) {
			t.Errorf("%q should allow %s and forbid %s", tt.file, tt.allowed, tt.forbidden)
		}
	}
}

func TestRobotsFile(t *testing.T) {
	const forbid = "User-agent: *\nDisallow: /page\n"
	for name, tt := range map[string]struct {
		robots http.HandlerFunc
		want   string
	}{
		"missing":    {status(404), ""},
		"closed":     {status(403), ""},
		"a web page": {serve("text/html", "<html><p>Not found</html>"), ""},
		"looping":    {http.RedirectHandler("/robots.txt", http.StatusFound).ServeHTTP, ""},
		"forbidding": {text(forbid), "forbids"},
		"moved":      {http.RedirectHandler("/rules", http.StatusMovedPermanently).ServeHTTP, "forbids"},
		"endless":    {forever(forbid, 0), "forbids"},
		"failing":    {status(503), "robots.txt gives HTTP 503"},
	} {
		s := newSite(t, routes{"/robots.txt": tt.robots, "/rules": text(forbid), "/page": text("Text."), "/bounce": bounce})
		_, err := loopback(t).Read(t.Context(), s.URL+"/bounce?to=/page")
		if (err == nil) != (tt.want == "") || err != nil && (!strings.Contains(err.Error(), tt.want) || s.count("/page") > 0) {
			t.Errorf("%s: %v after %d requests, want %q", name, err, s.count("/page"), tt.want)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for name, bytes := range map[string]int{"16KB": 16 << 10, "160KB": 160 << 10, "1600KB": 1600 << 10} {
		b.Run(name, func(b *testing.B) {
			s, f := newSite(b, routes{"/page": text(prose(bytes))}), loopback(b)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := f.fetch(b.Context(), input{URL: s.URL + "/page"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
