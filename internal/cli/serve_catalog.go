package cli

import (
	"context"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/server"
)

// catalog returns what the flags offer to callers. It opens the store last, so
// that a mistake in them leaves nothing behind.
func (a *app) catalog(ctx context.Context, o *nodeOptions, node *server.Config) (*server.Catalog, error) {
	r, err := o.given()
	if err != nil {
		return nil, err
	}
	cfg := server.CatalogConfig{Base: r.config(), Encoding: r.Encoding}
	base, l := &cfg.Base, o.limits
	base.MaxCost, base.MaxTurns, base.MaxToolCalls, base.MaxTokens, base.Timeout = l.MaxCost, l.MaxTurns, l.MaxToolCalls, l.MaxTokens, l.Timeout
	base.Logger, base.Hooks.AfterRequest = node.Logger, node.Metrics.AfterRequest
	base.Client, err = r.client(ctx)
	if err != nil {
		return nil, err
	}
	cfg.Models = o.offeredModels(base.Client.Models())
	if base.Model == "" && !slices.Contains(cfg.Models, models.Default) {
		base.Model = cfg.Models[0]
	}
	cfg.Agents, err = a.offeredAgents(ctx, &r, o.agentFiles, base)
	if err != nil {
		return nil, err
	}
	// A worker with no key would take each run from the queue, only to fail it.
	if err := base.Client.CheckCredentials(); err != nil {
		return nil, err
	}
	cfg.Store, err = a.openStore(ctx)
	if err != nil {
		return nil, err
	}
	return server.NewCatalog(ctx, cfg)
}

func (o *nodeOptions) offeredModels(table *models.Table) []string {
	ids := orElse(slices.Clone(o.models), modelIDs(table)...)
	if o.Model != "" && !slices.Contains(ids, o.Model) {
		ids = append(ids, o.Model)
	}
	return ids
}

// offeredAgents gives support and agent files the tools that "run" would, and
// notes in base those that need no approval.
func (a *app) offeredAgents(ctx context.Context, r *recipe, paths []string, base *shirabe.Config) ([]server.Agent, error) {
	paths = without(paths, kindResearch)
	if slices.Contains(paths, kindSupport) && r.Policy == "" {
		return nil, usage("the support agent needs its rules; add --policy FILE")
	} else if r.MCP.Path != "" && r.Policy == "" && len(paths) == 0 {
		return nil, usage("--mcp is for support and agent files; add --policy or --agent")
	}
	var files []*agents.File
	for _, path := range without(paths, kindSupport) {
		file, err := agents.LoadEncoded(path, r.Encoding)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	equipped := *base
	box, err := a.equip(ctx, r, &equipped, slices.Concat(subAgentNames(files...), support.ToolNames(), without(agents.ToolNames(), "calculate")))
	if err != nil {
		return nil, err
	}
	base.AllowTools = equipped.AllowTools
	search, err := r.webSearch()
	if err != nil {
		return nil, err
	}
	box.Web, err = r.fetcher()
	if err != nil {
		return nil, err
	}
	box.Search = &search

	offered := []server.Agent{
		server.Research(research.Config{Web: box.Web, Search: box.Search}),
		server.Research(research.Config{Web: box.Web, Search: box.Search, Deep: true}),
	}
	if r.Policy != "" {
		offered = append(offered, withTools(server.Support(support.Config{Policy: r.Policy}), equipped.Tools))
	}
	for _, file := range files {
		if file.Tools != nil {
			file.Tools = (&recipe{Agent: file}).withServerTools(file.Tools, box)
		}
		offered = append(offered, withTools(server.FromFile(file, box), equipped.Tools))
	}
	return offered, nil
}

func withTools(agent server.Agent, tools []shirabe.Tool) server.Agent {
	build := agent.New
	agent.New = func(r server.Request) (*shirabe.Agent, error) {
		r.Config.Tools = slices.Clip(tools)
		return build(r)
	}
	return agent
}
