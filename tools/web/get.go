package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

const (
	agentName = "shirabe"
	userAgent = "Mozilla/5.0 (compatible; " + agentName + "; +https://github.com/shirabe-agent/shirabe)"

	// progressBytes must arrive in each period of limits.stall.
	progressBytes = 4 << 10
)

var errTooSlow = errors.New("the site is too slow")

// A limit bounds the body of a reply. Bytes are counted after decompression.
type limit struct {
	bytes int64
	time  time.Duration
}

type limits struct {
	reply, stall       time.Duration
	text, file, robots limit
}

func defaultLimits() limits {
	return limits{
		reply:  20 * time.Second,
		stall:  10 * time.Second,
		text:   limit{16 << 20, 20 * time.Second},
		file:   limit{32 << 20, 90 * time.Second},
		robots: limit{500 << 10, 10 * time.Second},
	}
}

func (l limits) page(contentType string) limit {
	kind, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	if strings.HasPrefix(kind, "text/") || strings.HasSuffix(kind, "json") || strings.HasSuffix(kind, "xml") {
		return l.text
	}
	return l.file
}

// A reply is a body or a redirect.
type reply struct {
	body        []byte
	contentType string
	next        *url.URL
}

// get makes one request. If the body breaks a limit, the reply holds its start.
func (f *Fetcher) get(ctx context.Context, u *url.URL, limitFor func(contentType string) limit) (reply, error) {
	release, err := f.slots.take(ctx, u.Hostname())
	if err != nil {
		return reply{}, err
	}
	defer release()

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	giveUp := func(after time.Duration, why string) *time.Timer {
		return time.AfterFunc(after, func() { cancel(fmt.Errorf("%w: %s %v", errTooSlow, why, after)) })
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return reply{}, ErrBadURL
	}
	req.Header.Set("User-Agent", userAgent)
	req.Header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	waiting := giveUp(f.limits.reply, "no reply in")
	res, err := f.guard.RoundTrip(req)
	waiting.Stop()
	if errors.Is(err, ErrPrivateAddress) {
		return reply{}, ErrPrivateAddress // without the address that the name has here
	}
	if err != nil {
		return reply{}, cmp.Or(context.Cause(ctx), err)
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK && res.StatusCode != http.StatusNonAuthoritativeInfo {
		next, err := redirect(u, res)
		return reply{next: next}, err
	}

	r := reply{contentType: res.Header.Get("Content-Type")}
	l := limitFor(r.contentType)
	stall := giveUp(f.limits.stall, "almost nothing came in")
	defer stall.Stop()
	defer giveUp(l.time, "the page did not end in").Stop()
	r.body, err = readBody(res, l.bytes, func() { stall.Reset(f.limits.stall) })
	if err != nil {
		return r, cmp.Or(context.Cause(ctx), err)
	}
	return r, nil
}

// redirect returns where a reply leads, or its status as an error.
func redirect(from *url.URL, res *http.Response) (*url.URL, error) {
	location := res.Header.Get("Location")
	if res.StatusCode/100 != 3 || location == "" || location[0] == '#' {
		return nil, &StatusError{Code: res.StatusCode}
	}
	return redirectTo(from, location)
}

// redirectTo returns where a redirect, or a page that only forwards, leads.
func redirectTo(from *url.URL, location string) (*url.URL, error) {
	location, _, _ = strings.Cut(location, "#")
	to, err := from.Parse(location)
	if err == nil {
		to, err = parseURL(to.String())
	}
	if err != nil {
		return nil, fmt.Errorf("it redirects, and %w", ErrBadURL)
	}
	return to, nil
}

func readBody(res *http.Response, maxBytes int64, progress func()) ([]byte, error) {
	var body bytes.Buffer
	for int64(body.Len()) <= maxBytes {
		// Not io.CopyN, which hides an error that comes with the last bytes.
		n, err := body.ReadFrom(io.LimitReader(res.Body, progressBytes))
		if err != nil || n < progressBytes && int64(body.Len()) <= maxBytes {
			return body.Bytes(), err
		}
		progress()
	}
	return body.Bytes(), fmt.Errorf("%w: the limit is %d MiB", extract.ErrTooLarge, maxBytes>>20)
}
