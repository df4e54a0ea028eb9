package report

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// card writes a popover, which the style sheet also shows in its place on the page
// while it is closed. A browser prints an open one over the text, so a copy without
// the pictures follows it, to stand in that place meanwhile.
func (p *page) card(id, class string, places []Place, content func(withPictures bool)) {
	if p.isEmbedded {
		p.embeddedCard(id, class, places, content)
		return
	}
	p.add(`<div class="card %s" id="%s" popover>`, class, id)
	p.add(`<button class="close" popovertarget="%s" popovertargetaction="hide">%s</button>`, id, p.words.close)
	content(true)
	p.add(`</div><div class="card stand-in %s">`, class)
	content(false)
	p.add("</div>\n")
}

// fault writes the words in doubt above what the source has.
func (p *page) fault(d *doubt) {
	p.card(fmt.Sprint("d", d.number), "fault "+string(d.tone()), d.places, func(withPictures bool) {
		p.add(`<p class="finding"><span class="badge">%s</span> <strong>%s</strong></p><p class="claim">`, d.label, d.reason)
		p.marked(p.inContext(d))
		p.add(`</p>`)
		for _, x := range d.exhibits {
			p.add(`<p class="where">%s</p>`, p.origin(x))
			p.exhibit(x, withPictures)
		}
	})
}

func (p *page) note(n *note) {
	w := p.words
	p.card(fmt.Sprint("p", n.number), "passage "+string(toneOf(n.check.Status)), n.places, func(withPictures bool) {
		p.add(`<span class="number">%d</span><div class="origin"><strong>`, n.number)
		if n.source == nil {
			p.add(`%s</strong></div>`, w.calculation)
		} else {
			p.sourceName(n.source)
			p.add(`</strong><span class="quiet">%s</span></div>`, strings.Join(p.details(n.source, n), " · "))
		}
		if n.page > 0 {
			p.add(`<span class="page">%s</span>`, w.pages(n.page))
		}
		p.add(`<div class="evidence">`)
		if p.isEmbedded {
			p.claimList(p.claimsOn(n))
		}
		for _, x := range n.exhibits {
			p.exhibit(x, withPictures)
		}
		if n.check.Status != shirabe.Found {
			p.add(`<p class="status"><span class="badge">%s</span> %s</p>`, w.statuses[n.check.Status], w.reason(n.check))
		}
		p.add(`</div>`)
	})
}

func (p *page) exhibit(x *exhibit, withPictures bool) {
	w := p.words
	if x.isQuery() {
		p.add(`<pre class="query"><code>%s</code></pre>`, trimLines(x.formula))
	}
	caption := w.pictureOfPage
	switch {
	case x.isPicture:
		caption = w.fromPicture
		p.add(`<p class="seen">%s</p>`, caption)
	case x.table != nil:
		p.grid(x.grid())
		if len(x.remarks) > 0 {
			p.add(`<p class="quiet">%s</p>`, strings.Join(x.remarks, " "))
		}
	case x.formula != "" && !x.isQuery():
		p.add(`<p class="formula"><code>%s</code> = `, oneLine(x.formula, maxPassage))
		p.marked(x.result())
		p.add(`</p>`)
	case x.text.text != "":
		p.add(`<blockquote>`)
		p.marked(x.text.readable().shortened())
		p.add(`</blockquote>`)
	}
	for _, input := range x.inputs {
		p.add(`<div class="input"><p class="where">%s</p>`, p.inputLabel(input))
		p.exhibit(input, false)
		p.add(`</div>`)
	}
	if withPictures {
		p.figures(x, caption)
	}
}

func (p *page) figures(x *exhibit, caption string) {
	if len(x.figures) > 0 && !x.isPicture {
		p.add(`<p class="where">%s</p>`, caption)
	}
	for _, f := range x.figures {
		// A picture has more pixels than it is shown with, for sharp screens and for print.
		shown := f.Size.Mul(2).Div(3)
		p.add(`<figure><img src="data:%s;base64,%s" width="%d" height="%d" alt="%s"></figure>`,
			f.MediaType, base64.StdEncoding.EncodeToString(f.Data), max(shown.X, 1), max(shown.Y, 1), caption)
	}
	if x.undrawn != "" {
		p.add(`<p class="quiet">%s</p>`, p.words.omissions[x.undrawn])
	}
}

func (p *page) marked(t markedText) {
	for text, isMarked := range t.runs() {
		if isMarked {
			p.add(`<mark>%s</mark>`, text)
		} else {
			p.add(`%s`, text)
		}
	}
}

// grid writes rows under their header. Each cell also holds its header, which the
// style sheet shows where there is no room for the columns.
func (p *page) grid(g grid) {
	if g.caption != "" {
		p.add(`<p class="caption">%s</p>`, g.caption)
	}
	align := func(column int) string {
		if g.isNumeric(column) {
			return "right"
		}
		return "left"
	}
	const mostColumnsOnAPhone = 4
	class := "rows"
	if len(g.header) > mostColumnsOnAPhone {
		class = "rows many"
	}
	p.add(`<table class="%s">`, class)
	if g.header != nil {
		p.add(`<thead><tr>`)
		for column, text := range g.header {
			p.add(`<th align="%s">%s</th>`, align(column), text)
		}
		p.add(`</tr></thead>`)
	}
	p.add(`<tbody>`)
	for _, row := range g.rows {
		p.add(`<tr>`)
		for column, c := range row {
			p.add(`<td align="%s" data-header="%s">`, align(column), at(g.header, column))
			if c.isMarked {
				p.add(`<mark>%s</mark></td>`, c.text)
			} else {
				p.add(`%s</td>`, c.text)
			}
		}
		p.add(`</tr>`)
	}
	p.add(`</tbody></table>`)
}
