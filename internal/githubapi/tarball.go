package githubapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

const downloadTimeout = 15 * time.Minute

// Tarball returns the files of a commit as a tar.gz, which must be closed.
func (c *Client) Tarball(ctx context.Context, repo Repo, commit string) (io.ReadCloser, error) {
	req, err := c.newRequest(ctx, http.MethodGet, c.address(repo.path("tarball/%s", url.PathEscape(commit)), nil), nil)
	if err != nil {
		return nil, err
	}
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: c.followToDownload}
	res, err := client.Do(req)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // The address of a private download holds a token.
	}
	if err != nil {
		return nil, fmt.Errorf("cannot download from GitHub at %s: %w", c.base.Host, err)
	}
	if res.StatusCode != http.StatusOK {
		defer res.Body.Close()
		return nil, c.newError(res, nil)
	}
	return res.Body, nil
}

// followToDownload follows GitHub to the host that serves its archives, without the token.
func (c *Client) followToDownload(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || next.URL.Scheme != c.base.Scheme {
		return errElsewhere
	}
	if !c.owns(next.URL) {
		next.Header.Del("Authorization")
	}
	return nil
}
