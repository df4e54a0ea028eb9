package search

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/idna"
)

// Filter narrows a search. The provider is asked to apply it, and results that
// break it are dropped. The zero value keeps everything.
type Filter struct {
	// Sites, if any, are the only ones searched, and ExcludeSites are left out even
	// of those. A site is a host with its subdomains. It can be given as a URL, of
	// which only the host counts, and a leading "www." or "*." is ignored.
	Sites, ExcludeSites []string
	// Since drops results dated before that day. An age such as "3 years ago"
	// counts as a date. Undated ones stay.
	Since time.Time
}

// resolve returns f with bare host names, less those that have no effect.
func (f Filter) resolve() (Filter, error) {
	keep, err := siteNames(f.Sites)
	if err != nil {
		return f, err
	}
	exclude, err := siteNames(f.ExcludeSites)
	if err != nil {
		return f, err
	}
	if len(keep) > 0 {
		keep = slices.DeleteFunc(keep, func(site string) bool { return within(site, exclude) })
		if len(keep) == 0 {
			return f, fmt.Errorf("every site to search (%s) is also excluded", strings.Join(f.Sites, ", "))
		}
		exclude = slices.DeleteFunc(exclude, func(site string) bool { return !within(site, keep) })
	}
	if f.Since.After(time.Now().AddDate(0, 0, 1)) {
		return f, fmt.Errorf("cannot search since %s, which is in the future", f.Since.Format(time.DateOnly))
	}
	return Filter{Sites: keep, ExcludeSites: exclude, Since: f.Since}, nil
}

func siteNames(entries []string) (names []string, err error) {
	for _, entry := range entries {
		raw := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(entry)), "site:")
		if !strings.Contains(raw, "://") {
			raw = "https://" + strings.TrimLeft(raw, "*.")
		}
		name := hostOf(raw)
		if rest, ok := strings.CutPrefix(name, "www."); ok && strings.Contains(rest, ".") {
			name = rest
		}
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
			return nil, fmt.Errorf("%q is not a site; give one domain at a time, such as example.com", entry)
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// hostOf returns the host of a URL in lower-case ASCII, or "".
func hostOf(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return ""
	}
	host := strings.ToLower(u.Hostname())
	if strings.ContainsFunc(host, func(r rune) bool { return r > unicode.MaxASCII }) {
		host, err = idna.Lookup.ToASCII(host)
		if err != nil {
			return ""
		}
	}
	return strings.TrimSuffix(host, ".")
}

func within(host string, sites []string) bool {
	return slices.ContainsFunc(sites, func(site string) bool { return host == site || strings.HasSuffix(host, "."+site) })
}

func (f Filter) keeps(url string, date time.Time) bool {
	host := hostOf(url)
	// Days are compared as each was written, whatever its zone.
	early := !date.IsZero() && date.Format(time.DateOnly) < f.Since.Format(time.DateOnly)
	return !early && (len(f.Sites) == 0 || within(host, f.Sites)) && !within(host, f.ExcludeSites)
}

// describe tells Claude why a search may have found nothing.
func (f Filter) describe() (text string) {
	if len(f.Sites) > 0 {
		text += " on " + strings.Join(f.Sites, ", ")
	}
	if len(f.ExcludeSites) > 0 {
		text += " outside " + strings.Join(f.ExcludeSites, ", ")
	}
	if !f.Since.IsZero() {
		text += " since " + f.Since.Format(time.DateOnly)
	}
	return text
}
