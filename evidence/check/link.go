package check

import (
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/yuin/goldmark/v2/ast"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
	"github.com/shirabe-agent/shirabe/internal/links"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// knownLinks is the URLs that a run retrieved, and those that it only read of.
type knownLinks struct{ retrieved, mentioned links.Set }

func (e *examiner) gatherLinks() *knownLinks {
	known := new(knownLinks)
	mention := func(text string) {
		known.mentioned.AddFrom(text)
		for _, url := range prose.WWWURLs(text) {
			known.mentioned.Add(url)
		}
	}
	mention(e.asked)
	for _, s := range e.res.Sources {
		known.retrieved.Add(s.Location)
		if !s.Opaque {
			for _, p := range s.Passages {
				mention(p)
			}
		}
	}
	for run := range runs.Tree(e.res) {
		for _, call := range run.ToolCalls {
			// After a redirect, the source has another address than was asked for.
			if call.Name == "web_fetch" && call.Outcome == shirabe.OutcomeRan && !call.IsError {
				known.retrieved.Add(gjson.GetBytes(call.Input, "url").Str)
			}
		}
	}
	return known
}

func (e *examiner) checkLinks(a prose.Answer) {
	for n := range prose.Nodes(a.Root) {
		link, ok := n.(*ast.Link)
		if !ok {
			continue
		}
		target := link.Destination.Value(a.Source)
		if target == "" || strings.HasPrefix(target, "#") {
			continue
		}
		c := shirabe.Check{Kind: shirabe.CheckLink, Text: target, Start: max(0, link.Pos())}
		for part := range prose.Nodes(link) {
			if start, end := prose.Span(part); end > start && c.End == 0 {
				c.Start, c.End = start, end
			} else if end > start {
				c.End = end
			}
		}
		c.End = max(c.Start, c.End)
		path, _, _ := strings.Cut(target, "#")
		unescaped, _ := url.PathUnescape(path)
		switch {
		case e.links().retrieved.Has(target), e.library.documents[path] != nil, e.library.documents[unescaped] != nil:
			c.Status, c.Source = shirabe.Found, target
		case e.links().mentioned.Has(target):
			c.Status, c.Why = shirabe.Unchecked, WhyMentioned
		default:
			c.Status, c.Why = shirabe.NotFound, WhyNotRetrieved
		}
		e.checks = append(e.checks, &result{Check: c})
	}
}
