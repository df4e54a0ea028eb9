package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
)

// httpClient returns a client for a server whose URL has been checked.
func httpClient(s Server) *http.Client {
	origin, _ := url.Parse(s.URL)
	return &http.Client{Transport: originTransport{origin: origin, headers: s.Headers}, CheckRedirect: limitRedirects}
}

// limitRedirects replaces the SDK's own check, which refuses another origin
// without naming it. [originTransport] refuses it too, and says what to do.
func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("it redirects in a loop")
	}
	return nil
}

// originTransport adds a server's headers to each request, and so sends none to
// another origin, whether a redirect names it or the endpoint of an SSE session.
type originTransport struct {
	origin  *url.URL
	headers map[string]string
}

func (t originTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != t.origin.Scheme || req.URL.Host != t.origin.Host {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, fmt.Errorf("it redirects to %s://%s; if you trust that, give its url", req.URL.Scheme, req.URL.Host)
	}
	req = req.Clone(req.Context())
	for name, value := range t.headers {
		req.Header.Set(name, value)
	}
	res, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode == http.StatusUnauthorized {
		res.Body.Close()
		return nil, errors.New(`it answered 401 Unauthorized; give it a valid token in "headers"`)
	}
	return res, nil
}
