package cli

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/agents/review"
	"github.com/shirabe-agent/shirabe/evidence/report"
)

// A recipe is all that it takes to build a run's agent again, in any folder.
// It is stored as the run's data, so it never holds a secret: keys, proxies and
// base URLs come from the environment each time.
type recipe struct {
	// Kind is a name that kindOf knows.
	Kind string `json:"kind"`

	Model          string          `json:"model,omitempty"`
	Effort         shirabe.Effort  `json:"effort,omitempty"`
	Thinking       string          `json:"thinking,omitempty"`
	ThinkingBudget int             `json:"thinking_budget,omitempty"`
	Display        shirabe.Display `json:"display,omitempty"`
	ToolChoice     string          `json:"tool_choice,omitempty"`
	Fallbacks      []string        `json:"fallbacks,omitempty"`
	CacheTTL       string          `json:"cache_ttl,omitempty"`
	IdleTimeout    time.Duration   `json:"idle_timeout_ns,omitempty"`
	NoCompact      bool            `json:"no_compact,omitempty"`
	Threads        bool            `json:"threads,omitempty"`
	Platform       string          `json:"platform,omitempty"`
	ModelsFile     string          `json:"models_file,omitempty"`
	Lang           string          `json:"lang,omitempty"`

	System       string    `json:"system,omitempty"`
	Schema       string    `json:"schema,omitempty"`
	Tools        []string  `json:"tools,omitempty"`
	Folders      folders   `json:"folders,omitzero"`
	Encoding     string    `json:"encoding,omitempty"`
	AllowHosts   []string  `json:"allow_hosts,omitempty"`
	AllowTools   []string  `json:"allow_tools,omitempty"`
	Sites        []string  `json:"sites,omitempty"`
	ExcludeSites []string  `json:"exclude_sites,omitempty"`
	Since        time.Time `json:"since,omitzero"`

	// Agent and Policy are kept whole, so that the run outlives their files.
	Agent  *agents.File `json:"agent,omitempty"`
	Policy string       `json:"policy,omitempty"`
	MCP    serverFile   `json:"mcp,omitzero"`
	// stored is set when the recipe is that of a run which has begun.
	stored bool

	Web    bool   `json:"web,omitempty"`
	Deep   bool   `json:"deep,omitempty"`
	Judge  string `json:"judge,omitempty"`
	Strict bool   `json:"strict,omitempty"`
	Out    string `json:"out,omitempty"`

	Review *reviewInput    `json:"review,omitempty"`
	FailOn review.Severity `json:"fail_on,omitempty"`
	Triage *triageInput    `json:"triage,omitempty"`

	// Files and Skipped say what was indexed, for the report.
	Files   int           `json:"files,omitempty"`
	Skipped []report.Skip `json:"skipped,omitempty"`
}

// recipeOf returns the recipe of a run, or false if this command did not start it.
func recipeOf(res *shirabe.Result) (r recipe, ok bool) {
	if json.Unmarshal(res.Data, &r) != nil || kindOf(r.Kind).answer == nil {
		return recipe{Kind: kindRun}, false
	}
	return r, true
}

// given returns the recipe that the flags describe, with its paths made
// absolute and its schema read.
func (o *options) given() (r recipe, err error) {
	r = o.recipe
	r.Folders, err = foldersAt(o.Folders.Roots)
	if err != nil {
		return r, err
	}
	r.ModelsFile = cmp.Or(r.ModelsFile, os.Getenv(modelsVariable))
	for _, path := range []*string{&r.ModelsFile, &r.Out} {
		if *path == "" {
			continue
		}
		*path, err = filepath.Abs(*path)
		if err != nil {
			return r, err
		}
	}
	if err := o.readAgent(&r); err != nil {
		return r, err
	}
	if o.schemaFile != "" {
		r.Schema, err = readSchema(o.schemaFile, o.Encoding)
	}
	return r, err
}

// config returns the settings that every kind of agent takes from a recipe.
func (r *recipe) config() shirabe.Config {
	cfg := shirabe.Config{
		Name: r.Kind, Model: r.Model, Fallbacks: r.Fallbacks, Effort: r.Effort,
		Thinking: shirabe.Thinking(r.Thinking), ThinkingBudget: r.ThinkingBudget, Display: r.Display,
		IdleTimeout: r.IdleTimeout, NoCompact: r.NoCompact, Threads: r.Threads, AllowTools: r.AllowTools,
	}
	if r.Thinking == "off" {
		cfg.Thinking = shirabe.ThinkingOff
	}
	if r.CacheTTL == "1h" {
		cfg.CacheTTL = time.Hour
	}
	cfg.ToolChoice = shirabe.ToolChoice(r.ToolChoice)
	if r.forcesTool() {
		cfg.ToolChoice = shirabe.ForceTool(r.ToolChoice)
	}
	return cfg
}

// forcesTool reports whether the tool choice is a tool's name.
func (r *recipe) forcesTool() bool {
	return !slices.Contains([]string{"", "auto", "any", "none"}, r.ToolChoice)
}
