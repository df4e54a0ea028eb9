// Package server is shirabe's HTTP API and web page, as an [http.Handler].
//
// The handler accepts runs and reports on them; a [worker.Worker], in this
// process or any other on the same database, does them. Both take their agents
// from one [Catalog].
package server

import (
	"cmp"
	"log/slog"
	"net/http"

	"golang.org/x/sync/singleflight"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/server/internal/original"
	"github.com/shirabe-agent/shirabe/server/internal/shelf"
	"github.com/shirabe-agent/shirabe/server/ui"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

// DefaultTenant is the tenant of [Config.Token].
const DefaultTenant = "default"

// The values that a zero field of [Config] stands for.
const (
	DefaultMaxUpload   = 50 << 20
	DefaultUploadQuota = 5 << 30
)

// Config describes a server. Catalog and Queue are required.
type Config struct {
	Catalog *Catalog
	// Queue must be on the catalog's store.
	Queue *worker.Queue
	// Token, if set, is accepted beside those in the store, with every right, for
	// [DefaultTenant]. It is never stored, so it ends when it is no longer given.
	Token string
	// MaxUpload caps one document and UploadQuota all of a tenant's, in bytes.
	// Zero means [DefaultMaxUpload] and [DefaultUploadQuota].
	MaxUpload, UploadQuota int64
	// Metrics is what /metrics reports. Nil counts only requests and the queue.
	Metrics *Metrics
	// Logger gets a line for each request, with no token, query or body. Nil means
	// no log.
	Logger *slog.Logger
	// Closing, once closed, ends event streams and ?wait, which would otherwise
	// hold up [http.Server.Shutdown].
	Closing <-chan struct{}
}

type server struct {
	Config
	store        *store.Store
	parts        *storage.Parts
	longRequests *longRequests
	probes       singleflight.Group
	shelves      *shelf.Shelves
	receiver     *receiver
	pictures     original.Cache
}

// New returns the handler for the API under /v1, the web page at /, and
// /healthz, /metrics and /openapi.json. Its errors match [shirabe.ErrInvalid].
//
// It sets its own deadlines for reading and writing, so leave ReadTimeout and
// WriteTimeout of the [http.Server] at zero. Its links are relative, so it also
// works under [http.StripPrefix].
func New(cfg Config) (http.Handler, error) {
	s, err := newServer(cfg)
	if err != nil {
		return nil, err
	}
	api := http.NewServeMux()
	s.addRoutes(newAPI(api))

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.health)
	mux.HandleFunc("GET /metrics", s.metrics)
	mux.Handle("/v1/", withProblems(api))
	mux.Handle("/v1", withProblems(api)) // not a redirect, which would lose a proxy's prefix
	mux.Handle("/openapi.json", api)
	mux.Handle("/", ui.Handler())
	return s.guard(mux), nil
}

func newServer(cfg Config) (*server, error) {
	switch {
	case cfg.Catalog == nil || cfg.Queue == nil:
		return nil, shirabe.Invalid("a server needs Config.Catalog and Config.Queue")
	case cfg.MaxUpload < 0 || cfg.UploadQuota < 0:
		return nil, shirabe.Invalid("MaxUpload and UploadQuota cannot be negative")
	}
	cfg.MaxUpload = cmp.Or(cfg.MaxUpload, DefaultMaxUpload)
	cfg.UploadQuota = cmp.Or(cfg.UploadQuota, DefaultUploadQuota)
	cfg.Metrics = cmp.Or(cfg.Metrics, new(Metrics))
	cfg.Logger = cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler))
	db := cfg.Catalog.cfg.Store
	s := &server{Config: cfg, store: db, parts: storage.Of(db), shelves: cfg.Catalog.shelves}
	s.shelves.OnErase(s.pictures.Drop)
	s.receiver = newReceiver(cfg.MaxUpload, cfg.Catalog.cfg.Encoding)
	s.longRequests = &longRequests{authenticate: s.authenticate, closing: cfg.Closing, byToken: map[string]*tokenInUse{}}
	return s, nil
}
