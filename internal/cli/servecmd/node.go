package servecmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

// nodeOptions are the flags that serve and worker share.
type nodeOptions struct {
	flags.Options
	addr, webhook  string
	agents, models []string
	collections    []string
	concurrency    int
	retention      time.Duration
	grace          time.Duration
	logLevel       string
}

func (o *nodeOptions) addFlags(f *pflag.FlagSet) {
	f.StringArrayVar(&o.agents, "agent", nil, "also offer an `AGENT`: support, or a Markdown file (repeatable)")
	f.StringArrayVar(&o.collections, "collection", nil, "offer a folder to tenants, as `TENANT,...:NAME=PATH` (repeatable)")
	o.AddPolicy(f)
	o.AddServers(f)
	f.StringSliceVar(&o.models, "allow-model", nil, "let callers pick only `MODEL` (repeatable; default: any in \"shirabe models\" that is not retired)")
	f.Var(flags.Count(&o.concurrency), "concurrency", fmt.Sprintf("the most runs that this process does at once (default %d)", worker.DefaultConcurrency))
	f.Var(flags.Duration(&o.grace), "grace", fmt.Sprintf("on SIGTERM, give requests and side effects that have begun this long to finish (default %v)", worker.DefaultGrace))
	f.Var(flags.Age(&o.retention), "retention", "delete runs and their documents this long after they end, such as 30d (default: never)")
	f.Var(flags.Word(&o.webhook, "URL"), "webhook", "post to URL when a run ends or waits, signed with $SHIRABE_WEBHOOK_SECRET (default $SHIRABE_WEBHOOK_URL)")
	f.Var(flags.Choice(&o.logLevel, "LEVEL", "debug", "info", "warn", "error"), "log-level", "debug, info, warn or error (default info)")

	o.AddSearchFilter(f)
	// These would mean nothing for all the runs of a server.
	o.AddShared(f, "owner", "no-store", "lang", "tool-choice", "show-thinking", "quiet", "json")
}

// A node is one process of a service.
type node struct {
	config server.Config
	store  *store.Store
	grace  time.Duration
	worker *worker.Worker // nil if it only accepts runs
}

func openNode(ctx context.Context, h *host.Host, o *nodeOptions, works bool) (n node, err error) {
	if !works && (o.webhook != "" || o.retention != 0 || o.concurrency != 0) {
		return n, exit.Usage("--webhook, --retention and --concurrency are a worker's; give them to `shirabe worker`")
	}
	n.grace = cmp.Or(o.grace, worker.DefaultGrace)
	cfg := &n.config
	h.Quiet = true // standard error is for the log
	cfg.Logger = newLogger(o.logLevel)
	cfg.Metrics = new(server.Metrics)
	cfg.Closing = ctx.Done()
	base := shirabe.Config{Logger: cfg.Logger, Hooks: shirabe.Hooks{AfterRequest: cfg.Metrics.AfterRequest}}
	cfg.Catalog, err = newCatalog(ctx, h, o, base)
	if err != nil {
		return n, err
	}
	n.store, err = h.Store(ctx)
	if err != nil {
		return n, err
	}
	cfg.Queue, err = worker.NewQueue(ctx, n.store)
	if err != nil {
		return n, err
	}
	h.CloseAtEnd(cfg.Queue)
	if !works {
		return n, nil
	}
	n.worker, err = worker.New(worker.Config{
		Queue: cfg.Queue, Agent: cfg.Catalog.Open, Concurrency: o.concurrency, Grace: n.grace,
		Retention: o.retention, Logger: cfg.Logger, OnStop: cfg.Metrics.RunStopped,
		Webhook: worker.Webhook{URL: cmp.Or(o.webhook, os.Getenv("SHIRABE_WEBHOOK_URL")), Secret: os.Getenv("SHIRABE_WEBHOOK_SECRET")},
	})
	return n, err
}

// newLogger writes text for a person, and JSON for a program.
func newLogger(level string) *slog.Logger {
	levels := map[string]slog.Level{"debug": slog.LevelDebug, "warn": slog.LevelWarn, "error": slog.LevelError}
	o := &slog.HandlerOptions{Level: levels[level]} // any other is info
	if term.IsTerminal(os.Stderr) {
		return slog.New(slog.NewTextHandler(os.Stderr, o))
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, o))
}

// listen returns a listener, and the URL at which this machine reaches it.
func listen(ctx context.Context, addr, basePath string) (_ net.Listener, url string, err error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return nil, "", exit.Usage("%w; choose another HOST:PORT with --addr", err)
	}
	name, port, _ := net.SplitHostPort(l.Addr().String())
	if net.ParseIP(name).IsUnspecified() {
		name = "localhost"
	}
	return l, "http://" + net.JoinHostPort(name, port) + basePath, nil
}

// run works and serves until ctx is done or either fails. A nil listener serves nothing.
func (n node) run(ctx context.Context, l net.Listener, handler http.Handler) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	log := n.config.Logger
	var parts sync.WaitGroup
	var workErr, serveErr error
	if n.worker != nil {
		parts.Go(func() {
			workErr = n.worker.Run(ctx)
			stop()
		})
	}
	// The handler sets the deadlines for bodies, since a stream may last for hours.
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
	if l != nil {
		parts.Go(func() {
			if err := web.Serve(l); !errors.Is(err, http.ErrServerClosed) {
				serveErr = err
			}
			stop()
		})
	}
	log.InfoContext(ctx, "started", "version", host.Version(), "worker", n.worker != nil)

	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), n.grace)
	defer cancel()
	if web.Shutdown(grace) != nil {
		_ = web.Close() // the listener is closed already
	}
	parts.Wait()
	log.InfoContext(ctx, "stopped")
	return errors.Join(workErr, serveErr)
}
