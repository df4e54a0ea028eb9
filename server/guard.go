package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"
)

const (
	// writeTime is how long a client may take over one write of a response.
	writeTime = 30 * time.Second
	// drainTime is how long the rest of a refused request is waited for.
	drainTime = 5 * time.Second
)

// A visit is one request, as the log tells of it.
type visit struct {
	http.ResponseWriter
	id     string
	status int
	caller caller
	run    string
	// err is a cause that the caller was not told.
	err error
}

type visitKey struct{}

func visitOf(ctx context.Context) *visit {
	v, _ := ctx.Value(visitKey{}).(*visit) // guard has set it
	return v
}

func (v *visit) WriteHeader(status int) {
	v.status = cmp.Or(v.status, status)
	v.ResponseWriter.WriteHeader(status)
}

// Write has a deadline of its own, so that a response may last for hours while a
// client that has stopped reading is dropped.
func (v *visit) Write(p []byte) (int, error) {
	v.setWriteDeadline(time.Now().Add(writeTime))
	return v.ResponseWriter.Write(p)
}

func (v *visit) setWriteDeadline(t time.Time) {
	_ = http.NewResponseController(v.ResponseWriter).SetWriteDeadline(t) // not every writer has deadlines
}

func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

// guard does what every request needs: headers, the refusal of cross-site posts,
// the log and the metrics.
func (s *server) guard(next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		v := &visit{ResponseWriter: w, id: strings.ToLower(rand.Text()[:12])}
		r = r.WithContext(context.WithValue(r.Context(), visitKey{}, v))
		r.Pattern = "" // that of an outer mux
		setHeaders(w.Header(), v.id)
		if r.ContentLength != 0 {
			// A body that no route reads must not hold its connection for ever.
			_ = http.NewResponseController(w).SetReadDeadline(began.Add(bodyTime))
			r.Body = io.NopCloser(r.Body) // so that it can be drained after a route
		}
		if origins.Check(r) != nil {
			writeProblem(v, refuse(http.StatusForbidden, "cross_site", "a request from another site is refused; behind a proxy, pass the Host header on"))
		} else {
			next.ServeHTTP(v, r)
		}
		s.record(r, v, time.Since(began))
		if v.status >= http.StatusBadRequest {
			drain(w, r)
		}
	})
}

// drain reads what is left of a body. Closing a connection on a sender resets it,
// and a proxy then answers 502 in place of the refusal. A client that asked
// whether to send its body listens for the answer, so it is not kept waiting.
func drain(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 && r.Header.Get("Expect") == "" {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(drainTime))
		_, _ = io.Copy(io.Discard, r.Body) // the refusal is sent whatever happens
	}
}

// setHeaders allows nothing. The page and the report each set a policy of their own.
func setHeaders(h http.Header, requestID string) {
	h.Set("Content-Security-Policy", "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("X-Frame-Options", "DENY")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	h.Set("X-Request-Id", requestID)
}

// record names a request by its route and not its URL, into which a caller may
// have put anything, a token included.
func (s *server) record(r *http.Request, v *visit, took time.Duration) {
	route := cmp.Or(r.Pattern, "none")
	status := cmp.Or(v.status, http.StatusOK)
	s.Metrics.served(r.Context(), route, status, took)

	level := slog.LevelInfo
	attrs := []slog.Attr{slog.String("request", v.id), slog.String("route", route), slog.Int("status", status), slog.Int64("ms", took.Milliseconds())}
	if v.caller.ID != "" {
		attrs = append(attrs, slog.String("tenant", v.caller.Tenant), slog.String("token_id", v.caller.ID))
	} else if status < http.StatusBadRequest {
		level = slog.LevelDebug // probes, and the page's files
	}
	if v.run != "" {
		attrs = append(attrs, slog.String("run", v.run))
	}
	if v.err != nil {
		level = slog.LevelError
		attrs = append(attrs, slog.Any("error", v.err))
	}
	s.Logger.LogAttrs(r.Context(), level, "request", attrs...)
}
