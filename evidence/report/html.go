package report

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/renderer"
	markup "github.com/yuin/goldmark/v2/renderer/html"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/term"
)

//go:embed report.css
var stylesheet string

//go:embed embedded.css
var embeddedStylesheet string

// HTML returns the report as one file that loads nothing and runs no script. Each
// fault stands beside the answer with what the source has, and a citation opens its
// evidence. The sources, the steps and the cost follow.
func HTML(res *shirabe.Result, o Options) (string, error) {
	return HTMLContext(context.Background(), res, o)
}

// HTMLContext is [HTML] with a context for the drawing of pages. Once that ends, the
// report is finished without the pictures that are left.
func HTMLContext(ctx context.Context, res *shirabe.Result, o Options) (string, error) {
	reports := newReports(res, o)
	illustrate(ctx, reports, o)
	p := &page{report: reports[0], isEmbedded: o.Embedded}
	p.head(reports)
	for i, r := range reports {
		p.report = r
		p.checksID = "checks"
		if i < len(reports)-1 {
			p.checksID = fmt.Sprint("checks", i+1)
		}
		if err := p.exchange(); err != nil {
			return "", fmt.Errorf("writing the report: %w", err)
		}
	}
	if !p.isEmbedded {
		p.stepSection()
	}
	p.add("</main></body></html>\n")
	return term.Safe(p.out.String()), nil
}

// page builds the HTML. It does without html/template, which would add to the
// size and the start-up of every program that prints a report.
type page struct {
	// report is the one being written, and checksID the id of its section on the checks.
	*report
	checksID   string
	isEmbedded bool
	out        strings.Builder
}

// add writes a format, which is markup, with each string argument escaped.
func (p *page) add(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = html.EscapeString(s)
		}
	}
	fmt.Fprintf(&p.out, format, args...)
}

func (p *page) head(reports []*report) {
	style := stylesheet
	if p.isEmbedded {
		style += embeddedStylesheet
	}
	hash := sha256.Sum256([]byte(style))
	title, _ := p.title()
	p.add(`<!doctype html>
<html lang="%s"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="x-dns-prefetch-control" content="off">
<title>%s</title>
<style>`, p.words.lang, base64.StdEncoding.EncodeToString(hash[:]), title)
	p.out.WriteString(style)
	width := "narrow"
	for _, r := range reports {
		if len(r.faults()) > 0 {
			width = "wide"
		}
	}
	p.add("</style></head>\n"+`<body><main class="%s">`, width)
}

// exchange writes one question with its answer and evidence.
func (p *page) exchange() error {
	p.markAnswer()
	p.highlightDoubts()
	p.header()
	for _, notice := range p.notices() {
		p.add(`<p class="notice" role="note">%s</p>`+"\n", notice)
	}
	p.add(`<div class="answer">`)
	if err := p.article(); err != nil {
		return err
	}
	p.checkSection()
	p.add("</div>\n")
	if summary, doubted := p.opinions(); summary != "" {
		p.add(`<section><h2>%s</h2><p class="quiet">%s</p>`, p.words.opinion, summary)
		p.entries(doubted)
		p.add("</section>\n")
	}
	p.listSection(p.words.missing, p.gaps())
	p.listSection(p.words.unread, p.unreadEntries())
	p.calculationSection()
	p.sourceSection()
	return nil
}

func (p *page) header() {
	p.add(`<header>`)
	if !p.isEmbedded {
		p.question()
	}
	v := p.verdict()
	p.add(`<div class="byline verdict %s">`, v.tone)
	p.verdictLink(v)
	if v.counts != nil {
		p.add(`<ul class="counts">`)
		for _, c := range v.counts {
			if c.number == 0 {
				c.tone = "none"
			}
			p.add(`<li class="%s">%s</li>`, c.tone, c.text)
		}
		p.add(`</ul>`)
	}
	if v.remark != "" {
		p.add(`<p class="remark">%s</p>`, v.remark)
	}
	p.add("</div></header>\n")
}

// verdictLink writes the headline, which leads to the checks if there are any.
func (p *page) verdictLink(v verdict) {
	const content = `<span class="symbol">%s</span> %s`
	symbol, headline := v.tone.symbol(), capitalized(v.headline)
	switch {
	case len(p.checks) == 0:
		p.add(`<span class="headline">`+content+`</span>`, symbol, headline)
	case p.isEmbedded:
		p.add(`<button class="headline">`+content+`</button>`, symbol, headline)
	default:
		p.add(`<a class="headline" href="#%s">`+content+`</a>`, p.checksID, symbol, headline)
	}
}

func (p *page) question() {
	title, isWhole := p.title()
	p.add(`<p class="kicker">%s</p><h1>%s</h1>`, strings.Join(addNew(nil, p.words.report, p.date()), " · "), title)
	if !isWhole && p.res.Task != "" {
		p.add(`<p class="question">%s</p>`, trimLines(p.res.Task))
	}
}

func capitalized(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

func (p *page) article() error {
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	marks := markup.WithNodeRenderer(markKind(), markup.NodeRendererFunc(p.renderMark))
	p.add("<article>\n")
	defer p.add("</article>\n")
	return markup.New(markup.WithExtensions(tables), marks).Render(&p.out, p.answer.Source, p.answer.Root)
}

func (p *page) renderMark(w io.Writer, _ []byte, n ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	m, part := n.(*mark), page{}
	switch {
	case m.class != "" && entering:
		part.add(`<span class="%s">`, m.class)
	case m.class != "":
		part.add(`</span>`)
	case !entering:
	case m.note != nil:
		class, label := string(toneOf(m.note.check.Status)), p.words.note
		if p.isEmbedded && m.note.check.Status == shirabe.Found && p.isSupportedAt(m.at) {
			class, label = class+" supported", p.words.supportedNote
		}
		part.add(`&NoBreak;<button class="cite %s" %s="p%d" aria-label="%s">%[3]d</button>`,
			class, p.opener(), m.note.number, fmt.Sprintf(label, m.note.number))
	case m.doubt.hasCard:
		part.add(`<button class="warning %s" %s="d%d">⚠ %s</button>`, m.doubt.tone(), p.opener(), m.doubt.number, p.warning(m.doubt))
	default:
		part.add(`<span class="warning %s">⚠ %s</span>`, m.doubt.tone(), p.warning(m.doubt))
	}
	_, err := io.WriteString(w, part.out.String())
	return ast.WalkContinue, err
}

func (p *page) entries(entries []entry) {
	if len(entries) == 0 {
		return
	}
	p.add(`<ul class="entries">`)
	for _, e := range entries {
		p.add(`<li>%s <span class="quiet">%s</span></li>`, e.text, e.note)
	}
	p.add("</ul>")
}

func (p *page) listSection(heading string, entries []entry) {
	if len(entries) > 0 {
		p.add(`<section><h2>%s</h2>`, heading)
		p.entries(entries)
		p.add("</section>\n")
	}
}

func (p *page) checkSection() {
	if len(p.checks) == 0 {
		return
	}
	p.add(`<div class="checks" id="%s">`, p.checksID)
	p.fold(p.words.checks, p.findings)
	p.add("</div>\n")
}

func (p *page) findings() {
	w := p.words
	faults, more := p.doubtsWith(shirabe.NotFound)
	for _, d := range faults {
		p.fault(d)
	}
	p.entries(p.moreEntry(more))
	if unchecked := p.uncheckedEntries(); len(unchecked) > 0 {
		p.add(`<h3>%s</h3>`, w.statuses[shirabe.Unchecked])
		p.entries(unchecked)
	}
	if p.isEmbedded {
		p.claimList(p.supportedClaims())
	}
	p.caughtFaults()
	if kinds, _ := p.tallies(); len(kinds) > 0 {
		p.add(`<dl class="tallies">`)
		for _, t := range kinds {
			p.add(`<div class="%s"><dt>%s</dt><dd>%s</dd></div>`, t.tone(), w.kinds[t.kind], w.count(t))
		}
		p.add(`</dl>`)
	}
	p.add(`<p class="quiet">%s`, p.method())
	if len(p.notes) > 0 {
		p.add(`<span class="hint">%s</span>`, w.space+w.hint)
	}
	p.add("</p>")
}

func (p *page) calculationSection() {
	notes := p.calculations()
	if len(notes) == 0 {
		return
	}
	p.fold(p.words.calculations, func() {
		for _, n := range notes {
			p.note(n)
		}
	})
}

func (p *page) sourceSection() {
	summary := p.searchSummary()
	if summary == "" {
		return
	}
	p.fold(p.words.sources, func() {
		p.add(`<p class="quiet">%s</p>`+"\n", summary)
		for _, s := range p.sources {
			p.source(s)
		}
	})
}

func (p *page) source(s *source) {
	p.add(`<div class="source"><h3>`)
	p.sourceName(s)
	p.add(`</h3><p class="quiet">%s</p>`, strings.Join(p.details(s, s.notes...), " · "))
	for _, n := range s.notes {
		p.note(n)
	}
	p.add("</div>\n")
}

func (p *page) sourceName(s *source) {
	if url := webURL(s.location); url != "" {
		p.add(`<a href="%s">%s</a>`, url, s.name())
	} else {
		p.add("%s", s.name())
	}
}
