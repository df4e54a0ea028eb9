package servecmd

import (
	"context"
	"log/slog"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/suggest"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/server"
)

// newCatalog returns what the flags offer to callers. base has the node's log and
// hooks. The store is opened last, so that a mistake in the flags leaves nothing
// behind.
func newCatalog(ctx context.Context, h *host.Host, o *nodeOptions, base shirabe.Config) (*server.Catalog, error) {
	defaults, err := o.ReadSettings()
	if err != nil {
		return nil, err
	}
	base.Client, err = host.NewClient(ctx, &defaults)
	if err != nil {
		return nil, err
	}
	offered, err := o.offeredAgents(defaults)
	if err != nil {
		return nil, err
	}
	cfg := server.CatalogConfig{Encoding: defaults.Encoding, Models: o.offeredModels(base.Client.Models(), offered)}
	cfg.Collections, err = parseCollections(o.collections)
	if err != nil {
		return nil, err
	}
	if defaults.Model == "" && !slices.Contains(cfg.Models, models.Default) {
		defaults.Model = cfg.Models[0]
	}
	cfg.Base = defaults.Config(base)
	warnOfForbiddenModels(ctx, base.Logger, offered, cfg.Models)

	// All the agents share one toolbox, so an MCP tool may not have the name of a
	// tool that any of them could have.
	toolNames := builtin.Names()
	for _, s := range offered {
		toolNames = append(toolNames, s.OwnTools()...)
	}
	box, err := h.OpenToolbox(ctx, &defaults, toolNames, false)
	if err != nil {
		return nil, err
	}
	for _, s := range offered {
		env := spec.Env{Defaults: defaults, Toolbox: box}
		env.Defaults.Deep = s.Deep
		cfg.Agents = append(cfg.Agents, server.FromSpec(s.Kind, s.File, env))
	}

	// A worker with no key would take each run from the queue, only to fail it.
	if err := base.Client.CheckCredentials(); err != nil {
		return nil, err
	}
	cfg.Store, err = h.Store(ctx)
	if err != nil {
		return nil, err
	}
	catalog, err := server.NewCatalog(ctx, cfg)
	if err != nil {
		return nil, err
	}
	h.CloseAtEnd(catalog)
	return catalog, nil
}

// offeredAgents returns research, support if there is a policy, and what --agent names.
func (o *nodeOptions) offeredAgents(defaults spec.Settings) ([]spec.Spec, error) {
	always := []spec.Spec{
		spec.New(spec.Research, spec.Settings{}, nil),
		spec.New(spec.Research, spec.Settings{Deep: true}, nil),
	}
	names := o.agents
	if defaults.Policy != "" {
		names = append([]string{string(spec.Support)}, names...)
	}
	var named []spec.Spec
	for i, name := range names {
		if name == string(spec.Research) || slices.Contains(names[:i], name) {
			continue
		}
		kind, file, err := flags.LoadAgent(name, defaults.Encoding)
		if err != nil {
			return nil, err
		}
		s := spec.New(kind, spec.Settings{}, file)
		resolved := s.Resolve(spec.Env{Defaults: defaults})
		if kind != spec.Support {
			resolved.Policy = "" // it is meant for another of the agents
		}
		if err := resolved.Check(); err != nil {
			return nil, err
		}
		named = append(named, s)
	}
	if defaults.MCP.Path != "" && len(named) == 0 {
		return nil, exit.Usage("--mcp is for support and agent files; add --policy or --agent")
	}
	return append(always, named...), nil
}

// offeredModels returns those of --allow-model, or else every current model and
// any other that an agent file names. The model of --model is always among them.
func (o *nodeOptions) offeredModels(table *models.Table, offered []spec.Spec) []string {
	wanted := slices.Clone(o.models)
	if len(wanted) == 0 {
		wanted = suggest.ModelIDs(table)
		for _, s := range offered {
			wanted = append(wanted, s.FileModels()...)
		}
	}
	var ids []string
	for _, id := range append(wanted, o.Model) {
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func warnOfForbiddenModels(ctx context.Context, log *slog.Logger, offered []spec.Spec, allowed []string) {
	for _, s := range offered {
		for _, model := range s.FileModels() {
			if !slices.Contains(allowed, model) {
				log.WarnContext(ctx, "an agent file names a model that --allow-model leaves out, so it runs as if it named none", "agent", s.Name(), "model", model)
			}
		}
	}
}
