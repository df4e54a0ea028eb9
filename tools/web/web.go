// Package web is the web_fetch tool. It reads the main text of a page or a
// document, politely, and only from public addresses.
package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

const (
	maxRedirects  = 10
	maxTitleRunes = 200
)

// The reasons for which a URL is not requested at all.
var (
	ErrBadURL         = errors.New("only an http or https URL without a user name or password can be fetched")
	ErrPrivateAddress = errors.New("not a public address; the user can permit the host with --allow-host")
	ErrRobots         = errors.New("the site's robots.txt forbids fetching it")
)

// StatusError is a reply that holds no page, such as a 404 or a 429.
type StatusError struct {
	Code int
}

func (e *StatusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
}

// Options configure a [Fetcher]. The zero value is ready to use.
type Options struct {
	// AllowHosts are trusted on any port: they may have private addresses, and the
	// tool fetches any URL on them without approval. The trust extends neither to
	// their subdomains nor to where they redirect.
	AllowHosts []string
	// Encoding is that of text that is not UTF-8 and does not declare its own.
	Encoding string
}

// A Fetcher reads the web. It is safe for concurrent runs, which share its
// connections and its limit on requests to a host.
type Fetcher struct {
	encoding string
	guard    *guard
	limits   limits
	slots    hostSlots
}

// New returns a Fetcher that uses the proxy named by HTTPS_PROXY, HTTP_PROXY and
// NO_PROXY, if any.
func New(o Options) (*Fetcher, error) {
	if err := extract.CheckEncoding(o.Encoding); err != nil {
		return nil, err
	}
	g, err := newGuard(o.AllowHosts)
	if err != nil {
		return nil, err
	}
	return &Fetcher{encoding: o.Encoding, guard: g, limits: defaultLimits()}, nil
}

// Page is the text found at a URL.
type Page struct {
	URL   string   // after redirects
	Title string   // empty if it states none
	Date  string   // of publication, as YYYY-MM-DD, if it states one
	Pages []string // one element unless Paged
	Paged bool     // a PDF's pages, or slides or sheets; a blank one keeps its place

	Verbatim bool   // Pages are plain text and not Markdown
	Unread   string // which pages of a PDF are scans, if some are
}

// Read returns the text at a URL. It takes any public URL, so it is for code and
// never for a URL that a model wrote. Within a run, each URL is fetched once for
// Read and the tool together.
//
// A reply other than a page is a [*StatusError]. A login wall, a page that needs
// JavaScript, an image and a scanned PDF are errors too.
func (f *Fetcher) Read(ctx context.Context, url string) (Page, error) {
	doc, err := f.follow(ctx, url, nil)
	return Page{
		URL: doc.url, Title: doc.Title, Date: doc.Date, Paged: doc.Paged, Verbatim: doc.Verbatim, Unread: doc.Unread,
		Pages: slices.Clone(doc.Pages), // the cache keeps its own
	}, err
}

// Download returns the file at a URL as it is now, with no secret masked. It is for
// report.Options.Download, and has the address rule, the manners and the limits of
// [Fetcher.Read]. It follows no redirect, since a source's location is where they ended.
func (f *Fetcher) Download(ctx context.Context, url string) ([]byte, error) {
	u, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	if err := f.checkRobots(ctx, u); err != nil {
		return nil, fmt.Errorf("cannot download %.200s: %w", url, err)
	}
	r, err := f.get(ctx, u, f.limits.page)
	if err != nil {
		return nil, fmt.Errorf("cannot download %.200s: %w", url, err)
	}
	if r.next != nil {
		return nil, fmt.Errorf("cannot download %.200s: it has moved", url)
	}
	return r.body, nil
}

// A document is what was found at a URL, after redirects.
type document struct {
	extract.Document
	url string
}

// follow reads a URL through its redirects, each of which mayFollow can refuse
// if it is not nil. The document has its URL even if there is an error.
func (f *Fetcher) follow(ctx context.Context, raw string, mayFollow func(*url.URL) error) (document, error) {
	u, err := parseURL(raw)
	if err != nil {
		return document{}, err
	}
	// Kept as it was written, since percent-encoded Japanese is unreadable.
	location, _, _ := strings.Cut(strings.TrimSpace(raw), "#")
	for range maxRedirects + 1 {
		v, err := remember(ctx, f, u.String(), func() (visit, error) { return f.visit(ctx, u) })
		if err == nil && v.next != nil && mayFollow != nil {
			err = mayFollow(v.next)
		}
		if err != nil {
			return document{url: location}, fmt.Errorf("cannot read %.200s: %w", location, err)
		}
		if v.next == nil {
			return document{v.doc, location}, nil
		}
		u, location = v.next, v.next.String()
	}
	return document{url: location}, fmt.Errorf("cannot read %.200s: it redirects more than %d times", raw, maxRedirects)
}

// A visit is what one request found: a page, or where to go next. Redirects are
// remembered one by one, so that each caller applies its own rule to them.
type visit struct {
	doc  extract.Document
	next *url.URL
}

func (v visit) size() int {
	if v.next != nil {
		return len(v.next.String())
	}
	return v.doc.Size()
}

func (f *Fetcher) visit(ctx context.Context, u *url.URL) (visit, error) {
	if err := f.checkRobots(ctx, u); err != nil {
		return visit{}, err
	}
	r, err := f.get(ctx, u, f.limits.page)
	if err != nil || r.next != nil {
		return visit{next: r.next}, err
	}
	// An allowed host can be a private one, whose files are as secret as those on a disk.
	options := extract.Options{ContentType: r.contentType, URL: u, Encoding: f.encoding, Public: !f.guard.allows(u)}
	doc, err := extract.Read(ctx, bytes.NewReader(r.body), options)
	if forward, ok := errors.AsType[*extract.ForwardError](err); ok {
		next, err := redirectTo(u, forward.To)
		return visit{next: next}, err
	}
	doc.Title = fmt.Sprintf("%.*s", maxTitleRunes, doc.Title)
	return visit{doc: doc}, err
}
