package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

var errUnknownURL = errors.New("only a URL from the user, a search result or a fetched page can be fetched, exactly as it was given; search for the page")

type input struct {
	URL    string `json:"url"`
	Query  string `json:"query,omitempty" jsonschema:"keywords in the page's language, to get only the best passages"`
	Offset int    `json:"offset,omitempty"`
	Scan   int    `json:"scan,omitempty" jsonschema:"a scanned page to see"`
}

// Tool returns web_fetch. It takes only URLs that the run has been given or has
// seen on the web, which it requests as they were spelled there. It waits for
// approval once the run has read private text. Neither rule applies on [Options.AllowHosts].
func (f *Fetcher) Tool() shirabe.Tool {
	return shirabe.NewTool("web_fetch", "Read a web page or PDF whose URL came from the user, a search result or a fetched page.",
		f.fetch, shirabe.StartEarly(), shirabe.NeedsApprovalIf(f.held))
}

// held does not let an unknown URL through to its refusal: it could become known
// before the call starts.
func (f *Fetcher) held(ctx context.Context, in input) bool {
	u, err := parseURL(in.URL)
	return err == nil && shirabe.CallFrom(ctx).AfterPrivate && !f.guard.allows(u)
}

func (f *Fetcher) fetch(ctx context.Context, in input) (shirabe.ToolResult, error) {
	u, err := parseURL(in.URL)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	var mayFollow func(*url.URL) error
	if call := shirabe.CallFrom(ctx); f.guard.allows(u) {
		mayFollow = func(to *url.URL) error { return f.mayLeave(call, u, to) }
	} else {
		in.URL = call.KnownURL(in.URL)
		if in.URL == "" {
			return shirabe.ToolResult{}, errUnknownURL
		}
	}
	doc, err := f.follow(ctx, in.URL, mayFollow)
	if data := visual(err); data != nil {
		return attach(doc.url, data), nil
	}
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	if in.Scan != 0 {
		data, err := doc.Scan(ctx, in.Scan)
		if err != nil {
			return shirabe.ToolResult{}, fmt.Errorf("cannot show %.200s: %w", doc.url, err)
		}
		return attach(fmt.Sprintf("%s#page=%d", doc.url, in.Scan), data), nil
	}
	result, err := excerpt(doc, strings.TrimSpace(in.Query), in.Offset)
	result.Text = doc.WithScanNote(strings.TrimSpace(result.Text + " " + secret.Note(doc.Masked.Count)))
	if doc.Unread != "" {
		result.Record = coverage.Record{Unread: []coverage.Gap{{Path: doc.url, Reason: coverage.InPart + doc.Unread}}}.JSON()
	}
	return result, err
}

func attach(name string, data []byte) shirabe.ToolResult {
	return shirabe.ToolResult{Attachments: []shirabe.Attachment{{Name: name, Data: data}}}
}

// mayLeave applies to a redirect the rules that an allowed host was spared.
// Otherwise an open redirect there would carry the model's words anywhere.
func (f *Fetcher) mayLeave(call *shirabe.Call, from, to *url.URL) error {
	switch {
	case f.guard.allows(to):
		return nil
	case call.AfterPrivate && !call.Approved:
		return fmt.Errorf("it redirects to %.200s, which needs approval now that private text has been read", to)
	case !wasGiven(call, from) && !wasGiven(call, to):
		return fmt.Errorf("it redirects to %.200s, and %w", to.Host, errUnknownURL)
	}
	return nil
}

// wasGiven reports whether u is known in the very spelling that would be requested.
func wasGiven(call *shirabe.Call, u *url.URL) bool {
	given, err := parseURL(call.KnownURL(u.String()))
	return err == nil && given.String() == u.String()
}
