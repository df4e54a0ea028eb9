// Package githubapi is a client for the few calls of GitHub's API that
// shirabe makes. It pages, waits out rate limits, and sends its token to one
// origin only.
package githubapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/pause"
)

const (
	apiVersion     = "2022-11-28"
	requestTimeout = time.Minute
	maxResponse    = 64 << 20
	maxRedirects   = 5
	maxPages       = 300
	// writeGap is the pause that GitHub asks for between writes.
	writeGap = time.Second
)

// Config is documented as the Config of package tools/github, which converts to it.
type Config struct {
	Token string
	URL   string
	Wait  func(ctx context.Context, d time.Duration) error
}

// Client calls one GitHub server. It is safe for concurrent use.
type Client struct {
	base  *url.URL
	token string
	wait  func(context.Context, time.Duration) error
	http  http.Client

	// writing is held for a whole write, so that the gap follows its last attempt.
	writing sync.Mutex
	wrote   bool
}

// New returns a client. Its error matches [shirabe.ErrInvalid].
func New(cfg Config) (*Client, error) {
	base, err := url.Parse(strings.TrimRight(cmp.Or(strings.TrimSpace(cfg.URL), "https://api.github.com"), "/"))
	if err != nil || base.Host == "" || base.User != nil || base.RawQuery != "" || base.Scheme != "https" && base.Scheme != "http" {
		// The value is not shown, since it may hold a password.
		return nil, shirabe.Invalid("GITHUB_API_URL must be a plain URL such as https://github.example.com/api/v3")
	}
	c := &Client{base: base, token: strings.TrimSpace(cfg.Token), wait: cfg.Wait}
	if c.wait == nil {
		c.wait = pause.For
	}
	c.http = http.Client{Timeout: requestTimeout, CheckRedirect: c.checkRedirect}
	return c, nil
}

var errElsewhere = errors.New("GitHub pointed to an address outside GITHUB_API_URL, which was not followed")

func (c *Client) owns(u *url.URL) bool {
	return u.Scheme == c.base.Scheme && strings.EqualFold(u.Host, c.base.Host) && u.User == nil
}

// checkRedirect lets a renamed repository be found. net/http alone would hand
// the token to a subdomain or another port, and turn a write into a read.
func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case !c.owns(next.URL):
		return errElsewhere
	case next.Method != via[0].Method || len(via) > maxRedirects:
		return errors.New("the repository has moved; give its new name")
	}
	return nil
}

func (c *Client) address(path string, query url.Values) string {
	u := c.base.JoinPath(path)
	u.RawQuery = query.Encode()
	return u.String()
}

func (c *Client) get(ctx context.Context, path string, query url.Values, out any) error {
	_, err := c.do(ctx, http.MethodGet, c.address(path, query), nil, out)
	return err
}

func (c *Client) post(ctx context.Context, path string, in, out any) error {
	return c.write(ctx, http.MethodPost, c.address(path, nil), in, out)
}

func (c *Client) write(ctx context.Context, method, address string, in, out any) error {
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.wrote {
		if err := c.wait(ctx, writeGap); err != nil {
			return err
		}
	}
	c.wrote = true
	_, err = c.do(ctx, method, address, body, out)
	return err
}

// do makes a call, again if [retryAfter] says so.
func (c *Client) do(ctx context.Context, method, address string, body []byte, out any) (http.Header, error) {
	for attempt := 0; ; attempt++ {
		res, data, err := c.send(ctx, method, address, body)
		if err != nil {
			return nil, fmt.Errorf("cannot reach GitHub at %s: %w", c.base.Host, err)
		}
		if res.StatusCode < http.StatusMultipleChoices {
			if err := json.Unmarshal(data, out); err != nil {
				return nil, fmt.Errorf("%s did not answer as GitHub's API does (%w); check GITHUB_API_URL", c.base.Host, err)
			}
			return res.Header, nil
		}
		failure := c.newError(res, data)
		pause, again := failure.retryAfter(method, attempt)
		if !again {
			return nil, failure
		}
		if err := c.wait(ctx, pause); err != nil {
			return nil, err
		}
	}
}

func (c *Client) newRequest(ctx context.Context, method, address string, body []byte) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("User-Agent", "shirabe")
	req.Header.Set("X-GitHub-Api-Version", apiVersion)
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return req, nil
}

func (c *Client) send(ctx context.Context, method, address string, body []byte) (*http.Response, []byte, error) {
	req, err := c.newRequest(ctx, method, address, body)
	if err != nil {
		return nil, nil, err
	}
	res, err := c.http.Do(req)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, nil, withURL.Err // a redirect's URL is the server's text
	} else if err != nil {
		return nil, nil, err
	}
	defer res.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, res.Body, maxResponse))
	if c.token != "" && (res.StatusCode >= http.StatusMultipleChoices || len(c.token) >= shortestToken) {
		data = bytes.ReplaceAll(data, []byte(c.token), []byte("[token]"))
	}
	return res, data, err
}

// shortestToken keeps a placeholder such as "x" from being cut out of issues. A
// real token that someone pasted into one is.
const shortestToken = 20

// list yields the items of every page. It follows the Link header, since GitHub
// refuses page numbers on large repositories.
func list[T any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		query.Set("per_page", "100")
		address := c.address(path, query)
		for range maxPages {
			var page []T
			header, err := c.do(ctx, http.MethodGet, address, nil, &page)
			if err != nil {
				yield(none, err)
				return
			}
			for _, item := range page {
				if !yield(item, nil) {
					return
				}
			}
			address = nextLink(header)
			if address == "" {
				return
			}
			if next, err := url.Parse(address); err != nil || !c.owns(next) {
				yield(none, errElsewhere)
				return
			}
		}
		yield(none, fmt.Errorf("GitHub's list goes on for over %d pages; narrow it", maxPages))
	}
}

func all[T any](ctx context.Context, c *Client, path string) (items []T, err error) {
	for item, err := range list[T](ctx, c, path, url.Values{}) {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// nextLink splits at brackets and not at commas, which a list of labels has too.
func nextLink(header http.Header) string {
	for link := range strings.SplitSeq(strings.Join(header.Values("Link"), ","), "<") {
		if address, params, _ := strings.Cut(link, ">"); strings.Contains(params, `rel="next"`) {
			return address
		}
	}
	return ""
}
