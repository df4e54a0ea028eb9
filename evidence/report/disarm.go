package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/text"
	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
)

// disarmLinks reduces images to their descriptions, and links to their text unless
// the run knew the address. One that the model made up could carry data out.
func (r *report) disarmLinks() {
	known := map[string]bool{}
	for _, c := range r.checks {
		if c.Kind == shirabe.CheckLink && c.Status != shirabe.NotFound {
			known[c.Text] = true
		}
	}
	for _, s := range r.res.Sources {
		known[s.Location] = true
	}
	for _, n := range slices.Collect(prose.Nodes(r.answer.Root)) {
		switch n := n.(type) {
		case *ast.Image:
			unwrap(n)
		case *ast.Link:
			target := n.Destination.Value(r.answer.Source)
			if url := webURL(target); url != "" && known[target] {
				n.Destination, n.Title = literal(url), text.MultiLineValue{}
			} else {
				r.unlink(n, target)
			}
		}
	}
}

// unlink leaves the text of a link, and its address as code, of which no viewer
// makes a link.
func (r *report) unlink(link *ast.Link, target string) {
	if address := webURL(target); address != "" {
		label := r.textOf(link)
		switch {
		case webURL(label) == address:
			link.RemoveChildren()
		case prose.WWWScheme+label == target:
			address = label
			link.RemoveChildren()
		default:
			link.AppendChild(ast.NewText(literal(" ")))
		}
		link.AppendChild(ast.NewCodeSpan(literal(address)))
	}
	unwrap(link)
}

func unwrap(n ast.Node) {
	for _, child := range slices.Collect(n.Children()) {
		n.RemoveChild(child)
		n.Parent().InsertBefore(n, child)
	}
	n.Parent().RemoveChild(n)
}

// textOf returns the text under a node, without our marks.
func (r *report) textOf(parent ast.Node) string {
	var out strings.Builder
	for n := range prose.Nodes(parent) {
		switch n := n.(type) {
		case *ast.Text:
			out.WriteString(n.Value.Value(r.answer.Source))
			if n.SoftLineBreak() || n.HardLineBreak() {
				out.WriteByte('\n')
			}
		case *ast.CodeSpan:
			out.WriteString(n.Value.Value(r.answer.Source))
		}
	}
	return out.String()
}

// subordinateHeadings keeps the answer from posing as a part of the report. The
// first two levels of heading are ours, so its own are moved below them. Text that
// takes the name of one of our sections is labelled as the model's.
func (r *report) subordinateHeadings() {
	const highestLevel, lowestLevel = 3, 6
	var sections, checks []string
	for _, w := range []*words{english(), japanese()} {
		checks = append(checks, nameIn(w.checks))
		for _, section := range []string{w.checks, w.sources, w.missing, w.unread, w.opinion, w.steps, w.calculations} {
			sections = append(sections, nameIn(section))
		}
	}
	var headings []*ast.Heading
	top := highestLevel
	for _, n := range slices.Collect(prose.Nodes(r.answer.Root)) {
		switch n := n.(type) {
		case *ast.Heading:
			headings = append(headings, n)
			top = min(top, n.Level)
			name := nameIn(r.textOf(n))
			r.labelIf(n, slices.Contains(sections, name) || strings.HasPrefix(name, checks[0]) || strings.HasPrefix(name, checks[1]))
		case *ast.Paragraph:
			r.labelIf(n, slices.Contains(checks, nameIn(r.textOf(n))))
		}
	}
	for _, h := range headings {
		h.Level = min(h.Level+highestLevel-top, lowestLevel)
	}
}

func (r *report) labelIf(block ast.Node, poses bool) {
	if poses {
		block.InsertBefore(block.FirstChild(), ast.NewText(literal(r.words.modelWrites+r.words.colon)))
	}
}

// nameIn returns the letters and digits that a text has before any colon or line break, in one
// spelling and without the number of a heading.
func nameIn(text string) string {
	name, _, _ := strings.Cut(norm.NFKC.String(firstLine(text)), ":")
	return strings.TrimLeftFunc(strings.ToLower(lettersOf(name)), unicode.IsDigit)
}
