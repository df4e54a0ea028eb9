package spec

import (
	"cmp"
	"path/filepath"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/review"
	"github.com/shirabe-agent/shirabe/internal/limits"
)

// Settings are the choices that can be made for an agent. A zero field is one
// that was not chosen.
//
// A setting that is given again for a stored run replaces the stored one, unless
// its field has one of two tags. With `again:"add"` the two lists are joined. With
// `fixed:"FLAG"` it may be repeated but not changed, and the refusal names FLAG.
type Settings struct {
	Model          string          `json:"model,omitempty"`
	Fallbacks      []string        `json:"fallbacks,omitempty"`
	Effort         shirabe.Effort  `json:"effort,omitempty"`
	Thinking       string          `json:"thinking,omitempty" fixed:"--thinking"`
	ThinkingBudget int             `json:"thinking_budget,omitempty" fixed:"--thinking-budget"`
	Display        shirabe.Display `json:"display,omitempty"`
	// ToolChoice is auto, any, none or the name of a tool.
	ToolChoice string `json:"tool_choice,omitempty" fixed:"--tool-choice"`
	shirabe.Limits

	// How Claude is reached.
	Platform    string        `json:"platform,omitempty" fixed:"--platform"`
	ModelsFile  string        `json:"models_file,omitempty"`
	CacheTTL    string        `json:"cache_ttl,omitempty" fixed:"--cache-ttl"`
	IdleTimeout time.Duration `json:"idle_timeout_ns,omitempty"`
	NoCompact   bool          `json:"no_compact,omitempty"`
	Threads     bool          `json:"threads,omitempty"`

	// What Claude is told. Schema and Policy hold the text, not the path.
	System string `json:"system,omitempty"`
	Schema string `json:"schema,omitempty" fixed:"--schema"`
	Policy string `json:"policy,omitempty"`
	Lang   string `json:"lang,omitempty"`
	// Background is the user's notes for a research run, such as what they already know.
	Background string `json:"background,omitempty"`

	// The tools, and what they may reach.
	Tools        []string  `json:"tools,omitempty" fixed:"--tools"`
	AllowTools   []string  `json:"allow_tools,omitempty" again:"add"`
	MCP          MCPFile   `json:"mcp,omitzero"`
	Folders      Folders   `json:"folders,omitzero" fixed:"--dir or --docs"`
	Encoding     string    `json:"encoding,omitempty"`
	AllowHosts   []string  `json:"allow_hosts,omitempty" again:"add"`
	Sites        []string  `json:"sites,omitempty" fixed:"--site"`
	ExcludeSites []string  `json:"exclude_sites,omitempty" fixed:"--exclude-site"`
	Since        time.Time `json:"since,omitzero"`

	// How research works.
	Web  bool `json:"web,omitempty" fixed:"--web"`
	Deep bool `json:"deep,omitempty" fixed:"--deep"`
	// Judge is the model that screens claims, or [NoJudge].
	Judge string `json:"judge,omitempty"`

	// What is done with the answer.
	Strict bool            `json:"strict,omitempty"`
	FailOn review.Severity `json:"fail_on,omitempty"`
	Out    string          `json:"out,omitempty"`
}

// Config returns base with those of the settings that every kind of agent takes
// in the same way.
func (s *Settings) Config(base shirabe.Config) shirabe.Config {
	cfg := base
	cfg.Model = cmp.Or(s.Model, base.Model)
	cfg.Effort = cmp.Or(s.Effort, base.Effort)
	cfg.Thinking = cmp.Or(s.thinking(), base.Thinking)
	cfg.ThinkingBudget = cmp.Or(s.ThinkingBudget, base.ThinkingBudget)
	cfg.Display = cmp.Or(s.Display, base.Display)
	cfg.ToolChoice = cmp.Or(s.toolChoice(), base.ToolChoice)
	cfg.System = cmp.Or(s.System, base.System)
	cfg.IdleTimeout = cmp.Or(s.IdleTimeout, base.IdleTimeout)
	cfg.NoCompact = s.NoCompact || base.NoCompact
	cfg.Threads = s.Threads || base.Threads
	chosen := s.Limits
	limits.Set(&cfg, chosen.Or(limits.Of(base)))
	if s.Fallbacks != nil {
		cfg.Fallbacks = s.Fallbacks
	}
	if s.CacheTTL == "1h" {
		cfg.CacheTTL = time.Hour
	}
	if s.Schema != "" {
		cfg.Output = shirabe.OutputSchema([]byte(s.Schema))
	}
	// Agents are built from one base at the same time, and each may append to these.
	cfg.Tools = slices.Clip(base.Tools)
	return cfg
}

func (s *Settings) thinking() shirabe.Thinking {
	if s.Thinking == "off" {
		return shirabe.ThinkingOff
	}
	return shirabe.Thinking(s.Thinking)
}

func (s *Settings) toolChoice() shirabe.ToolChoice {
	if s.forcesTool() {
		return shirabe.ForceTool(s.ToolChoice)
	}
	return shirabe.ToolChoice(s.ToolChoice)
}

func (s *Settings) forcesTool() bool {
	return !slices.Contains([]string{"", "auto", "any", "none"}, s.ToolChoice)
}

// MCPFile says where the MCP servers are described, and in which folder they run.
// The file is read each time and never stored, since it can hold secrets.
type MCPFile struct {
	Path string `json:"path"`
	Dir  string `json:"dir"`
}

// Folders are what the file tools may read. They keep the names that the user
// gave, which are short and do not put a home folder into a shared report.
type Folders struct {
	Roots []string `json:"roots"`
	// Base is the absolute path that relative roots start from, if there are any.
	Base string `json:"base,omitempty"`
}

// FoldersAt ties any relative roots to the current folder.
func FoldersAt(roots []string) (Folders, error) {
	if slices.Contains(roots, "") {
		return Folders{}, shirabe.Invalid("a folder's name is empty; use . for the current one")
	}
	isRelative := func(root string) bool { return !filepath.IsAbs(root) }
	if !slices.ContainsFunc(roots, isRelative) {
		return Folders{Roots: roots}, nil
	}
	base, err := filepath.Abs(".")
	return Folders{Roots: roots, Base: base}, err
}

// Absolute returns the roots as absolute paths.
func (f Folders) Absolute() []string {
	var paths []string
	for _, root := range f.Roots {
		if !filepath.IsAbs(root) {
			root = filepath.Join(f.Base, root)
		}
		paths = append(paths, filepath.Clean(root))
	}
	return paths
}
