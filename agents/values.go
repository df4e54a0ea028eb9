package agents

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe"
)

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// scalar reads one value with parse, and gives advice for anything else.
func scalar[T any](to *T, advice string, parse func(string) (T, bool)) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		value, ok := parse(strings.TrimSpace(n.Value))
		if !ok || n.Kind != yaml.ScalarNode || isNull(n) {
			return errors.New(advice)
		}
		*to = value
		return nil
	}
}

func text(to *string) func(*yaml.Node) error {
	return scalar(to, "give some text, in quotes if it starts with a symbol", func(s string) (string, bool) { return s, s != "" })
}

func effort(to *shirabe.Effort) func(*yaml.Node) error {
	return scalar(to, "use low, medium, high, xhigh or max", func(s string) (shirabe.Effort, bool) {
		levels := []shirabe.Effort{shirabe.EffortLow, shirabe.EffortMedium, shirabe.EffortHigh, shirabe.EffortXHigh, shirabe.EffortMax}
		level := shirabe.Effort(strings.ToLower(s))
		return level, slices.Contains(levels, level)
	})
}

func count(to *int) func(*yaml.Node) error {
	return scalar(to, "give a whole number above zero", func(s string) (int, bool) {
		n, err := strconv.Atoi(s)
		return n, err == nil && n > 0
	})
}

func dollars(to *float64) func(*yaml.Node) error {
	return scalar(to, "give dollars above zero, such as 0.50", func(s string) (float64, bool) {
		n, err := strconv.ParseFloat(strings.TrimPrefix(s, "$"), 64)
		return n, err == nil && n > 0 && !math.IsInf(n, 1)
	})
}

func duration(to *time.Duration) func(*yaml.Node) error {
	return scalar(to, "give a time above zero with its unit, such as 90s or 10m", func(s string) (time.Duration, bool) {
		d, err := time.ParseDuration(s)
		return d, err == nil && d > 0
	})
}

// list returns the items of a YAML list, or of text with commas.
func list(n *yaml.Node) (items []yaml.Node, err error) {
	switch {
	case isNull(n):
	case n.Kind == yaml.ScalarNode:
		for item := range strings.FieldsFuncSeq(n.Value, func(r rune) bool { return strings.ContainsRune(",、，\n", r) }) {
			item = strings.TrimSpace(item)
			if item != "" {
				items = append(items, yaml.Node{Value: item, Line: n.Line})
			}
		}
	case n.Kind == yaml.SequenceNode && !slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }):
		for _, item := range n.Content {
			items = append(items, *item)
		}
	default:
		return nil, errors.New("give a list of names, such as [a, b]")
	}
	return items, nil
}
