package ui_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/server/ui"
)

func ExampleHandler() {
	w := httptest.NewRecorder()
	ui.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	fmt.Println(w.Code, w.Header().Get("Content-Type"))
	// Output: 200 text/html; charset=utf-8
}

func TestHandler(t *testing.T) {
	for _, tt := range []struct {
		method, path string
		status       int
		mediaType    string
	}{
		{http.MethodGet, "/main.js", http.StatusOK, "text/javascript"},
		{http.MethodGet, "/style.css", http.StatusOK, "text/css"},
		{http.MethodHead, "/icon.svg", http.StatusOK, "image/svg+xml"},
		{http.MethodGet, "/missing.js", http.StatusNotFound, "text/plain"},
		{http.MethodGet, "/../ui.go", http.StatusNotFound, "text/plain"},
		{http.MethodPost, "/", http.StatusMethodNotAllowed, "text/plain"},
	} {
		w := httptest.NewRecorder()
		ui.Handler().ServeHTTP(w, httptest.NewRequest(tt.method, tt.path, nil))
		if got := w.Header().Get("Content-Type"); w.Code != tt.status || !strings.HasPrefix(got, tt.mediaType) {
			t.Errorf("%s %s gave %d %s, want %d %s", tt.method, tt.path, w.Code, got, tt.status, tt.mediaType)
		}
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code == http.StatusOK && (!strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe")) {
			t.Errorf("%s has the policy %q", tt.path, policy)
		}
	}
}

func TestAFileIsNotSentAgainUnlessItHasChanged(t *testing.T) {
	get := func(path, known string) *httptest.ResponseRecorder {
		r := httptest.NewRequest(http.MethodGet, path, nil)
		r.Header.Set("If-None-Match", known)
		w := httptest.NewRecorder()
		ui.Handler().ServeHTTP(w, r)
		return w
	}
	tag := get("/main.js", "").Header().Get("ETag")
	if same, other := get("/main.js", tag).Code, get("/dom.js", tag).Code; same != http.StatusNotModified || other != http.StatusOK {
		t.Errorf("the same content gave %d and other content %d", same, other)
	}
}
