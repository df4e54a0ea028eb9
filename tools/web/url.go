package web

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const maxURLBytes = 8192

// parseURL returns a URL as it is to be requested, in one spelling. Its error
// does not repeat the URL, which may hold a password.
func parseURL(raw string) (*url.URL, error) {
	if len(raw) > maxURLBytes {
		return nil, fmt.Errorf("%w, of at most %d bytes", ErrBadURL, maxURLBytes)
	}
	raw, _, _ = strings.Cut(strings.TrimSpace(raw), "#")
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, ErrBadURL
	}
	host := hostName(u.Hostname())
	if host == "" {
		return nil, ErrBadURL
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, u.Port()), ":")
	u.Path, u.RawQuery = cmp.Or(u.Path, "/"), escape(u.RawQuery)
	return u, nil
}

// hostName returns a host in lower-case ASCII, as it is looked up, or "" if it
// is not one. The guard and the transport must agree on which host is meant.
func hostName(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.String()
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r >= utf8.RuneSelf }) {
		var err error
		host, err = idna.Lookup.ToASCII(host)
		if err != nil {
			return ""
		}
	}
	host = strings.ToLower(host)
	if strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return ""
	}
	return host
}

// escape percent-encodes the bytes that a request line cannot hold.
func escape(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c <= ' ' || c >= utf8.RuneSelf {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// allowedHost reads a host as people give it: alone, with a port, or as a URL.
func allowedHost(entry string) (string, error) {
	raw := strings.TrimSpace(entry)
	if host := hostName(raw); host != "" {
		return host, nil
	}
	_, notRange := netip.ParsePrefix(raw)
	if !strings.Contains(raw, "://") {
		raw = "http://" + raw
	}
	u, err := parseURL(raw)
	if err != nil || notRange == nil {
		return "", fmt.Errorf("cannot allow %q: name one host, such as wiki.example.com or 10.0.0.5", entry)
	}
	return u.Hostname(), nil
}
