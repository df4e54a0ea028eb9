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
	"github.com/shirabe-agent/shirabe/models"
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
	// Models are those that a caller may pick. Empty means only the default one.
	Models []string
	// Encoding is that of uploaded text which is not UTF-8, such as "shift_jis".
	Encoding string
}

// Catalog builds the agent for a run, in the same way for the server that
// accepts it and the worker that does it. It is safe for concurrent use.
type Catalog struct {
	cfg CatalogConfig
	log *slog.Logger
}

// NewCatalog builds each agent once, so that a mistake shows at the start and not
// at a caller's request. It also removes the copies of documents that killed
// processes have left. Its errors match [shirabe.ErrInvalid].
func NewCatalog(ctx context.Context, cfg CatalogConfig) (_ *Catalog, err error) {
	if cfg.Store == nil || len(cfg.Agents) == 0 {
		return nil, shirabe.Invalid("a catalog needs a Store and at least one agent")
	}
	base := &cfg.Base
	if base.Client == nil {
		// One client, so that every request goes through one rate limiter.
		base.Client, err = shirabe.NewClient(shirabe.ClientConfig{BaseURL: base.BaseURL, APIKey: base.APIKey})
		if err != nil {
			return nil, err
		}
		base.BaseURL, base.APIKey = "", ""
	}
	base.MaxCost = cmp.Or(base.MaxCost, shirabe.DefaultMaxCost)
	if len(cfg.Models) == 0 {
		cfg.Models = []string{cmp.Or(base.Model, models.Default)}
	}
	c := &Catalog{cfg, cmp.Or(base.Logger, slog.New(slog.DiscardHandler))}
	c.cfg.Base.Hooks = discreet(base.Hooks, c.log)
	c.sweep(ctx)
	for i, a := range cfg.Agents {
		switch {
		case a.Name == "" || a.New == nil:
			return nil, shirabe.Invalid("agent %d needs a Name and a New", i+1)
		case slices.ContainsFunc(cfg.Agents[:i], func(other Agent) bool { return other.Name == a.Name }):
			return nil, shirabe.Invalid("two agents are named %q; rename one", a.Name)
		}
		_, release, err := c.build(ctx, a, DefaultTenant, &recipe{MaxCost: c.ceiling(a)}, nil)
		if err != nil {
			return nil, shirabe.Invalid("agent %q: %w", a.Name, err)
		}
		release()
	}
	return c, nil
}

// Open returns the agent for a stored run, with its documents at hand until
// release is called. It is the function that [worker.Config] takes as Agent.
func (c *Catalog) Open(ctx context.Context, run *shirabe.RunInfo, data json.RawMessage) (agent *shirabe.Agent, release func(), err error) {
	a, r, err := c.stored(run.Agent, data)
	if err == nil {
		agent, release, err = c.build(ctx, a, run.Owner, r, r.Documents)
	}
	if err != nil && ctx.Err() == nil && !errors.Is(err, shirabe.ErrInvalid) && !errors.Is(err, shirabe.ErrJournal) {
		// The error becomes the run's reason, and this one may name a path.
		c.log.ErrorContext(ctx, "an agent could not be built", "run", run.ID, "error", err)
		err = errors.New("the server could not set the agent up; its log has the cause")
	}
	return agent, release, err
}

// stored returns the agent and the recipe of a run.
func (c *Catalog) stored(name string, data json.RawMessage) (Agent, *recipe, error) {
	r := new(recipe)
	if json.Unmarshal(data, r) != nil || !r.Served {
		return Agent{}, r, shirabe.Invalid("the run was not started through this server, so it cannot go on here")
	}
	a, err := c.find(name)
	return a, r, err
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

// ceiling is the most that a run of a may spend.
func (c *Catalog) ceiling(a Agent) float64 {
	return min(c.cfg.Base.MaxCost, cmp.Or(a.MaxCost, c.cfg.Base.MaxCost))
}

func (c *Catalog) checkCost(a Agent, dollars float64) error {
	if most := c.ceiling(a); dollars > most {
		return shirabe.Invalid("max_cost_usd is %g, over this server's limit of %g for %s", dollars, most, a.Name)
	}
	return nil
}

func (c *Catalog) checkModel(id string) error {
	if id != "" && !slices.Contains(c.cfg.Models, id) {
		return shirabe.Invalid("this server does not offer the model %.64q; use %s", id, strings.Join(c.cfg.Models, ", "))
	}
	return nil
}

// build makes a run's agent, with those of its documents that are to be read.
func (c *Catalog) build(ctx context.Context, a Agent, tenant string, r *recipe, toRead []document) (_ *shirabe.Agent, release func(), err error) {
	req := Request{Config: r.config(c.cfg.Base), Tenant: tenant, HasDocuments: len(r.Documents) > 0, Web: r.Web}
	req.Config.Name, req.Config.Journal = a.Name, c.cfg.Store
	var d *desk
	req.Documents = sync.OnceValues(func() (_ *files.Folder, err error) {
		d, err = c.layOut(ctx, tenant, toRead)
		if err != nil {
			return nil, err
		}
		return d.folder, nil
	})
	release = func() {
		if d != nil {
			c.clear(ctx, d)
		}
	}
	agent, err := a.New(req)
	if err != nil {
		release()
		return nil, nil, err
	}
	return agent, release, nil
}
