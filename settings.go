package shirabe

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/wire"
	"github.com/shirabe-agent/shirabe/models"
)

// Effort is how much thinking, text and tool use Claude spends on a task.
type Effort string

// The effort levels, lowest first.
const (
	EffortLow    Effort = "low"
	EffortMedium Effort = "medium"
	EffortHigh   Effort = "high"
	EffortXHigh  Effort = "xhigh"
	EffortMax    Effort = "max"
)

// Thinking is the way in which Claude thinks.
type Thinking string

// The ways of thinking. For a token budget, set [Config.ThinkingBudget].
const (
	// ThinkingAdaptive lets Claude decide when to think, between tool calls too.
	ThinkingAdaptive Thinking = "adaptive"
	// ThinkingOff is refused by the newest models; use [EffortLow] there.
	ThinkingOff Thinking = "disabled"
	// ThinkingBetweenTools skips thinking up front and keeps progress updates.
	ThinkingBetweenTools Thinking = "between_tools"

	thinkingBudgeted Thinking = "enabled"
)

// Display is what the API shows of Claude's thinking. It is billed in full
// whichever is chosen.
type Display string

// The display modes.
const (
	DisplaySummarized Display = "summarized"
	DisplayOmitted    Display = "omitted"
	// DisplayUpdates shows only the notes that Claude writes between tool calls.
	DisplayUpdates Display = "updates"
	// DisplayTitles shows short status lines while Claude thinks.
	DisplayTitles Display = "titles"
)

// ToolChoice says whether Claude must, may or may not call a tool.
type ToolChoice string

// The choices that name no tool. The newest models refuse a forced call.
const (
	ToolChoiceAuto ToolChoice = "auto"
	ToolChoiceAny  ToolChoice = "any"
	ToolChoiceNone ToolChoice = "none"
)

// ForceTool makes Claude call the named tool.
func ForceTool(name string) ToolChoice { return ToolChoice("tool:" + name) }

func (c ToolChoice) wire() wire.ToolChoice {
	if c == ToolChoiceAuto {
		return wire.ToolChoice{}
	}
	kind, name, _ := strings.Cut(string(c), ":")
	return wire.ToolChoice{Type: kind, Name: name}
}

func (c ToolChoice) forces() bool { return c == ToolChoiceAny || c.wire().Type == "tool" }

const (
	shortCache        = 5 * time.Minute
	minThinkingBudget = 1024
)

var efforts = []Effort{EffortLow, EffortMedium, EffortHigh, EffortXHigh, EffortMax}

// allowances gives, by effort, the usual max_tokens and thinking budget.
var allowances = []struct{ maxTokens, budget int }{
	{16_000, 2048}, {32_000, 8192}, {32_000, 16_000}, {64_000, 32_000}, {64_000, 48_000},
}

func (e Effort) rank() int { return slices.Index(efforts, e) }

// on returns the highest level up to e that m has, or "" if it has none.
func (e Effort) on(m models.Model) string {
	for _, level := range slices.Backward(efforts[:e.rank()+1]) {
		if slices.Contains(m.Efforts, string(level)) {
			return string(level)
		}
	}
	return ""
}

// settings are what the user chose about the model, as the journal keeps them.
// They are fitted to the model's rules for each request.
type settings struct {
	Model      string     `json:"model"`
	Effort     Effort     `json:"effort"`
	Thinking   Thinking   `json:"thinking,omitempty"`
	Budget     int        `json:"thinking_budget,omitempty"`
	Display    Display    `json:"display,omitempty"`
	ToolChoice ToolChoice `json:"tool_choice,omitempty"`
	HourCache  bool       `json:"hour_cache,omitempty"`
	// DropStale has the API drop thinking whose signature no longer matches.
	DropStale bool `json:"drop_stale,omitempty"`
	// Unenforced has Claude shown the schemas, which the API is not asked to enforce.
	Unenforced bool `json:"unenforced,omitempty"`
}

func (c *Config) settings(model string, effort Effort) settings {
	return settings{
		Model: cmp.Or(c.Model, model), Effort: cmp.Or(c.Effort, effort), Thinking: c.Thinking, Budget: c.ThinkingBudget,
		Display: c.Display, ToolChoice: c.ToolChoice, HourCache: c.CacheTTL == time.Hour,
	}
}

func (s settings) cacheTTL() time.Duration {
	if s.HourCache {
		return time.Hour
	}
	return shortCache
}

func (s settings) mode(m models.Model) Thinking {
	switch {
	case s.Thinking != "":
		return s.Thinking
	case s.Budget == 0 && slices.Contains(m.Thinking, string(ThinkingAdaptive)):
		return ThinkingAdaptive
	case s.Budget > 0 || slices.Contains(m.Thinking, string(thinkingBudgeted)):
		return thinkingBudgeted
	}
	return ThinkingOff
}

// check reports what m would refuse, and what to use in its place.
func (s settings) check(m models.Model, maxTokens int) error {
	choice := s.ToolChoice.wire().Type
	switch {
	case s.Effort.rank() < 0:
		return invalid("effort %q is unknown; use low, medium, high, xhigh or max", s.Effort)
	case !slices.Contains([]string{"", "any", "none", "tool"}, choice):
		return invalid("tool choice %q is unknown; use auto, any, none or ForceTool", s.ToolChoice)
	case maxTokens > m.MaxOutput:
		return invalid("%s writes at most %d tokens in a reply; lower max tokens from %d", m.ID, m.MaxOutput, maxTokens)
	case s.ToolChoice.forces() && !m.ForcedToolChoice:
		return invalid("%s does not take a forced tool choice; use tool choice auto and ask for the tool in the prompt, or use typed output", m.ID)
	case s.ToolChoice.forces() && s.mode(m) == thinkingBudgeted:
		return invalid("%s does not take a forced tool choice while thinking; use tool choice auto, or turn thinking off", m.ID)
	}
	if err := s.checkThinking(m, maxTokens); err != nil {
		return err
	}
	return s.checkDisplay(m)
}

func (s settings) checkThinking(m models.Model, maxTokens int) error {
	mode := s.mode(m)
	accepted := slices.Contains(m.Thinking, string(mode))
	highest := Effort(m.ThinkingOffMaxEffort)
	switch {
	case s.Budget != 0 && s.Thinking != "":
		return invalid("a thinking budget cannot be combined with thinking %q; set one of them", s.Thinking)
	case !accepted && mode == thinkingBudgeted:
		return invalid("%s does not take a thinking budget; set the effort instead (%s)", m.ID, strings.Join(m.Efforts, ", "))
	case !accepted && mode == ThinkingOff && slices.Contains(m.Thinking, string(ThinkingBetweenTools)):
		return invalid("%s cannot turn thinking off; use thinking between_tools, or effort low", m.ID)
	case !accepted && mode == ThinkingOff:
		return invalid("%s cannot turn thinking off; use effort low", m.ID)
	case !accepted:
		return invalid("%s does not take thinking %q; leave it unset and set the effort", m.ID, mode)
	case s.Budget != 0 && s.Budget < minThinkingBudget:
		return invalid("the thinking budget is %d; the least is %d", s.Budget, minThinkingBudget)
	case s.Budget >= cmp.Or(maxTokens, m.MaxOutput):
		return invalid("the thinking budget (%d) must be below max tokens (%d)", s.Budget, cmp.Or(maxTokens, m.MaxOutput))
	case !mode.shows() && highest != "" && s.Effort.rank() > highest.rank():
		return invalid("%s takes thinking %q only up to effort %s; lower the effort or leave thinking unset", m.ID, mode, highest)
	}
	return nil
}

// shows reports whether a way of thinking takes a display and a block binding.
func (t Thinking) shows() bool { return t == ThinkingAdaptive || t == thinkingBudgeted }

func (s settings) checkDisplay(m models.Model) error {
	switch {
	case s.Display == "":
		return nil
	case !s.mode(m).shows():
		return invalid("thinking %q has no display; leave the display unset", s.mode(m))
	case s.Display != DisplayTitles && !slices.Contains(m.Displays, string(s.Display)):
		return invalid("%s does not take display %q; use %s or titles", m.ID, s.Display, strings.Join(m.Displays, ", "))
	}
	return nil
}

// usualMaxTokens is the cap on a reply when the user set none.
func (s settings) usualMaxTokens() int {
	return max(allowances[s.Effort.rank()].maxTokens, s.Budget+8192)
}

// thinking returns the thinking field and its betas for a reply of maxTokens.
func (s settings) thinking(m models.Model, maxTokens int) (t wire.Thinking, betas []string) {
	mode := s.mode(m)
	if mode == thinkingBudgeted {
		// A cap that the money has shrunk must still leave room for an answer.
		t.Budget = cmp.Or(s.Budget, allowances[s.Effort.rank()].budget)
		if t.Budget >= maxTokens {
			t.Budget = maxTokens / 2
		}
		if t.Budget < minThinkingBudget {
			return wire.Thinking{Type: string(ThinkingOff)}, nil
		}
		if m.InterleaveBeta {
			betas = append(betas, "interleaved-thinking-2025-05-14")
		}
	}
	t.Type = string(mode)
	if !mode.shows() {
		return t, nil
	}
	t.Display = string(cmp.Or(s.Display, DisplaySummarized))
	switch s.Display {
	case DisplayUpdates:
		betas = append(betas, "thinking-display-updates-2026-08-18")
	case DisplayTitles:
		betas = append(betas, "thinking-display-titles-2026-12-01")
	}
	if s.DropStale {
		t.Binding.OnMismatch = "drop_block"
		betas = append(betas, "thinking-binding-controls-2026-08-01")
	}
	return t, betas
}
