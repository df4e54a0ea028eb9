package web

import (
	"errors"
	"testing"
)

func TestDownloadKeepsTheRulesOfAFetch(t *testing.T) {
	s := newSite(t, routes{
		"/robots.txt": text("User-agent: *\nDisallow: /closed"),
		"/file":       text("The bytes."),
		"/closed":     text("Not for robots."),
		"/moved":      bounce,
	})
	if _, err := direct(t).Download(t.Context(), s.URL+"/file"); !errors.Is(err, ErrPrivateAddress) {
		t.Errorf("a host that is not allowed gave %v", err)
	}
	f := loopback(t)
	if _, err := f.Download(t.Context(), s.URL+"/closed"); !errors.Is(err, ErrRobots) {
		t.Errorf("a forbidden path gave %v", err)
	}
	if _, err := f.Download(t.Context(), s.URL+"/moved?to=/file"); err == nil {
		t.Error("a redirect gave no error")
	}
	if requests := s.count("/file") + s.count("/closed"); requests != 0 {
		t.Errorf("%d requests were made that should not have been", requests)
	}
	if data, err := f.Download(t.Context(), s.URL+"/file"); err != nil || string(data) != "The bytes." {
		t.Errorf("got %q, %v", data, err)
	}
}
