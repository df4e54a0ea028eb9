package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/limits"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/server/internal/shelf"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// CatalogConfig says what callers may run. Store and Agents are required.
type CatalogConfig struct {
	Store *store.Store
	// Agents are offered in this order.
	Agents []Agent
	// Base is what every agent and /v1/classify are built on: the client, the
	// default model, hooks and the log. Its limits are the most that a caller can
	// have.
	Base shirabe.Config
	// Models are those that a caller may pick or an agent file may name. A file
	// that names another runs on the default model. If there are none, a caller
	// can pick only the default model, and a file may name any.
	Models []string
	// Encoding is that of uploaded text which is not UTF-8, such as "shift_jis",
	// unless its sender names another.
	Encoding string
	// Collections are folders that tenants can ask, but not change. Every server and
	// worker on the store must offer the same.
	Collections []Collection
}

// Collection is a folder of the operator's that some tenants have as a collection. It is
// read as the file tools read any folder, and changes to it show within seconds.
type Collection struct {
	Name string
	// Dir is the path of the folder.
	Dir     string
	Tenants []string
}

// Catalog builds the agent for a run, in the same way for the server that
// accepts it and the worker that does it. It is safe for concurrent use.
type Catalog struct {
	cfg      CatalogConfig
	ceilings spec.Ceilings
	log      *slog.Logger
	shelves  *shelf.Shelves
}

// NewCatalog builds each agent once, so that a mistake shows at the start and not
// at a caller's request. Its errors match [shirabe.ErrInvalid], unless the store
// fails. It reads new documents in the background, until [Catalog.Close].
func NewCatalog(ctx context.Context, cfg CatalogConfig) (_ *Catalog, err error) {
	if cfg.Store == nil || len(cfg.Agents) == 0 {
		return nil, shirabe.Invalid("a catalog needs a Store and at least one agent")
	}
	if err := checkEncoding(cfg.Encoding); err != nil {
		return nil, err
	}
	base := &cfg.Base
	if base.Client == nil {
		// One client, so that every request goes through one rate limiter.
		base.Client, err = shirabe.NewClient(shirabe.ClientConfig{BaseURL: base.BaseURL, APIKey: base.APIKey})
		if err != nil {
			return nil, err
		}
		base.BaseURL = ""
		base.APIKey = ""
	}
	base.MaxCost = cmp.Or(base.MaxCost, shirabe.DefaultMaxCost)
	ceilings := spec.Ceilings{Limits: limits.Of(*base), Models: cfg.Models}
	if len(cfg.Models) == 0 {
		cfg.Models = []string{cmp.Or(base.Model, models.Default)}
	}
	c := &Catalog{cfg: cfg, ceilings: ceilings, log: cmp.Or(base.Logger, slog.New(slog.DiscardHandler))}
	c.cfg.Base.Hooks = withFailuresCut(base.Hooks, c.log)
	shelving := shelf.Config{Parts: storage.Of(cfg.Store), Encoding: cfg.Encoding, Log: c.log}
	for _, offered := range cfg.Collections {
		shelving.Offers = append(shelving.Offers, shelf.Offer(offered))
	}
	c.shelves, err = shelf.New(ctx, shelving)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = c.Close() // it holds nothing yet
		}
	}()
	for i, a := range cfg.Agents {
		switch {
		case a.Name == "" || a.New == nil:
			return nil, shirabe.Invalid("agent %d needs a Name and a New", i+1)
		case slices.ContainsFunc(cfg.Agents[:i], func(other Agent) bool { return other.Name == a.Name }):
			return nil, shirabe.Invalid("two agents are named %q; rename one", a.Name)
		}
		trial := spec.NewServed(spec.Settings{}, nil)
		_, release, err := c.build(ctx, a, DefaultTenant, &trial, nil)
		if err != nil {
			return nil, shirabe.Invalid("agent %q: %w", a.Name, err)
		}
		release()
	}
	return c, nil
}

// Close stops the reading of documents, and erases this process's search indexes. Call
// it after the server and the workers have stopped, and before the store is closed.
func (c *Catalog) Close() error { return c.shelves.Close() }

// Open returns the agent for a stored run, with its documents at hand until
// release is called. It is the function that [worker.Config] takes as Agent.
func (c *Catalog) Open(ctx context.Context, run *shirabe.RunInfo, data json.RawMessage) (agent *shirabe.Agent, release func(), err error) {
	a, s, err := c.stored(run.Agent, data)
	if err == nil {
		agent, release, err = c.build(ctx, a, run.Owner, s, s)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, shirabe.ErrInvalid) && !errors.Is(err, shirabe.ErrJournal) {
		// The error becomes the run's reason, and this one may name a path.
		c.log.ErrorContext(ctx, "an agent could not be built", "run", run.ID, "error", err)
		err = errors.New("the server could not set the agent up; its log has the cause")
	}
	return agent, release, err
}

// stored returns the agent and the specification of a run.
func (c *Catalog) stored(name string, data json.RawMessage) (Agent, *spec.Spec, error) {
	s, err := spec.Decode(data)
	switch {
	case errors.Is(err, spec.ErrNewer):
		return Agent{}, nil, shirabe.Invalid("the run cannot go on here, since %w", err)
	case !s.Served:
		return Agent{}, nil, shirabe.Invalid("the run was not started through this server, so it cannot go on here")
	}
	a, err := c.find(name)
	return a, &s, err
}

func (c *Catalog) find(name string) (Agent, error) {
	var names []string
	for _, a := range c.cfg.Agents {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	return Agent{}, shirabe.Invalid("there is no agent %.64q; use %s", name, strings.Join(names, ", "))
}

// ceilingsOf returns the most that a run of a may have.
func (c *Catalog) ceilingsOf(a Agent) spec.Ceilings {
	ceilings := c.ceilings
	ceilings.Limits = limits.Lower(ceilings.Limits, shirabe.Limits{MaxCost: a.MaxCost})
	return ceilings
}

// ceiling is the most that a run of a may spend.
func (c *Catalog) ceiling(a Agent) float64 { return c.ceilingsOf(a).Limits.MaxCost }

func (c *Catalog) checkModel(id string) error {
	if id != "" && !slices.Contains(c.cfg.Models, id) {
		return shirabe.Invalid("this server does not offer the model %.64q; use %s", id, strings.Join(c.cfg.Models, ", "))
	}
	return nil
}

// build makes a run's agent, with the documents of toRead. While a run is only being
// submitted, toRead is nil and its folder is empty.
func (c *Catalog) build(ctx context.Context, a Agent, tenant string, s *spec.Spec, toRead *spec.Spec) (_ *shirabe.Agent, release func(), err error) {
	ceilings := c.ceilingsOf(a)
	resolved := s.Resolve(spec.Env{Ceilings: ceilings})
	req := Request{
		Config:       resolved.Config(c.cfg.Base),
		Tenant:       tenant,
		HasDocuments: s.HasDocuments(),
		Web:          s.Web,
		chosen:       s.Settings,
		ceilings:     ceilings,
	}
	req.Config.Name = a.Name
	req.Config.Journal = c.cfg.Store
	toRead = cmp.Or(toRead, new(spec.Spec))
	closeFolder := func() {}
	req.Documents = sync.OnceValues(func() (*files.Folder, error) {
		folder, release, err := c.shelves.Open(ctx, tenant, toRead.Documents, toRead.Collections)
		if err == nil {
			closeFolder = release
		}
		return folder, err
	})
	release = func() { closeFolder() }
	agent, err := a.New(req)
	if err != nil {
		release()
		return nil, nil, err
	}
	return agent, release, nil
}
