package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	table "github.com/yuin/goldmark/v2/extension/ast"

	"github.com/shirabe-agent/shirabe/evidence/internal/prose"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// This file writes the answer's tree back as Markdown. Since all text is escaped
// on the way, the only markup in the output is what the tree holds.

// blocks returns the blocks under n.
func (r *report) blocks(n ast.Node, separator string) string {
	var parts []string
	for child := range n.Children() {
		parts = append(parts, r.block(child))
	}
	return strings.Join(parts, separator)
}

func (r *report) block(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Heading:
		return strings.Repeat("#", n.Level) + " " + strings.ReplaceAll(r.inline(n, " "), "\n", " ")
	case *ast.ThematicBreak:
		return "***"
	case *ast.CodeBlock:
		code := strings.TrimSuffix(term.Safe(string(n.Value.Bytes(r.answer.Source))), "\n")
		info := n.Info.Value(r.answer.Source)
		language := info[:strings.IndexFunc(info+" ", func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })]
		fence := fenceFor(code, 3)
		return fence + language + "\n" + code + "\n" + fence
	case *ast.Blockquote:
		return "> " + strings.ReplaceAll(r.blocks(n, "\n\n"), "\n", "\n> ")
	case *ast.List:
		return r.list(n)
	case *table.Table:
		return r.table(n)
	}
	lines := strings.Split(r.inline(n, "\\\n"), "\n")
	for i, line := range lines {
		lines[i] = escapeLineStart(line)
	}
	return strings.Join(lines, "\n")
}

func (r *report) list(n *ast.List) string {
	separator := "\n\n"
	if n.IsTight {
		separator = "\n"
	}
	var items []string
	for item := range n.Children() {
		marker := string(n.Marker) + " "
		if n.IsOrdered() {
			marker = fmt.Sprint(n.Start+len(items), marker)
		}
		items = append(items, marker+strings.ReplaceAll(r.blocks(item, separator), "\n", "\n"+strings.Repeat(" ", len(marker))))
	}
	return strings.Join(items, separator)
}

func (r *report) table(n ast.Node) string {
	var lines []string
	for row := range n.Children() {
		if _, ok := row.(*table.TableBody); ok {
			lines = append(lines, r.table(row))
			continue
		}
		line, rule := "|", "|"
		for cell := range row.Children() {
			line += " " + r.inline(cell, " ") + " |"
			switch cell.(*table.TableCell).Alignment {
			case table.AlignRight:
				rule += "---:|"
			case table.AlignCenter:
				rule += ":---:|"
			default:
				rule += "---|"
			}
		}
		lines = append(lines, strings.ReplaceAll(line, "\n", " "))
		if _, ok := row.(*table.TableHeader); ok {
			lines = append(lines, rule)
		}
	}
	return strings.Join(lines, "\n")
}

// inline returns the content of a block, with hardBreak for each forced break.
func (r *report) inline(parent ast.Node, hardBreak string) string {
	_, isLink := parent.(*ast.Link)
	_, isInLink := prose.Enclosing[*ast.Link](parent)
	w := inlineWriter{report: r, hardBreak: hardBreak, inLink: isLink || isInLink}
	w.children(parent)
	w.markup("")
	return w.out.String()
}

type inlineWriter struct {
	*report
	hardBreak string
	// inLink is set within the text of a link, where a viewer makes no other.
	inLink bool
	out    strings.Builder
	// text is held back, so that what is escaped does not depend on where the
	// nodes happen to be split.
	text strings.Builder
	// last is the markup that came before text.
	last string
}

// markup writes the text so far, and then s as it is.
func (w *inlineWriter) markup(s string) {
	text := escape(w.text.String())
	if w.inLink {
		text = escapeMarkup(w.text.String())
	}
	w.text.Reset()
	// Neither a footnote nor a link may be turned into something else by its
	// neighbours, and two code spans may not run together.
	switch {
	case strings.HasSuffix(w.last, "]") && (strings.HasPrefix(text, "(") || strings.HasPrefix(text, ":")):
		text = `\` + text
	case strings.HasSuffix(w.last, "`") && strings.HasPrefix(text+s, "`"):
		text = " " + text
	case strings.HasSuffix(w.last, "*") && collides(lastRune(strings.TrimRight(w.last, "*")), firstRune(text)):
		text = " " + text
	}
	if strings.HasPrefix(s, "*") && collides(firstRune(strings.TrimLeft(s, "*")), lastRune(text)) {
		text += " "
	}
	if strings.HasSuffix(text, "`") && strings.HasPrefix(s, "`") {
		text += " "
	}
	if strings.HasSuffix(text, "!") && strings.HasPrefix(s, "[") {
		text = text[:len(text)-1] + `\!`
	}
	w.out.WriteString(text + s)
	w.last = s
}

func (w *inlineWriter) wrap(open string, n ast.Node, end string) {
	w.markup(open + w.inline(n, w.hardBreak) + end)
}

// collides reports whether emphasis would be lost on most viewers, as it is in
// と**「…」**で, where punctuation is just inside it and a letter just outside.
func collides(inside, outside rune) bool {
	return (unicode.IsPunct(inside) || unicode.IsSymbol(inside)) && (unicode.IsLetter(outside) || unicode.IsDigit(outside))
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}

func (w *inlineWriter) children(parent ast.Node) {
	source := w.answer.Source
	for n := range parent.Children() {
		switch n := n.(type) {
		case *ast.Text:
			w.text.WriteString(strings.ReplaceAll(n.Value.Value(source), "\n", " "))
			if n.HardLineBreak() {
				w.markup(w.hardBreak)
			} else if n.SoftLineBreak() {
				w.markup("\n")
			}
		case *ast.CodeSpan:
			w.markup(codeSpan(n.Value.Value(source), inCell(n)))
		case *ast.Emphasis:
			w.wrap("*", n, "*")
		case *ast.Strong:
			w.wrap("**", n, "**")
		case *ast.Link:
			w.wrap("[", n, "]("+n.Destination.Value(source)+")")
		case *mark:
			if n.note != nil {
				w.markup(fmt.Sprintf("[^%d]", n.note.number))
			} else {
				fmt.Fprintf(&w.text, w.words.warning, w.plainWarning(n))
			}
		}
	}
}

// plainWarning names the figure at fault, since Markdown cannot highlight it.
func (r *report) plainWarning(m *mark) string {
	d := m.doubt
	if m.followsFigure || len(d.culprits) == 0 || d.reason == "" {
		return r.warning(d)
	}
	culprit := fmt.Sprintf(r.words.quoted, oneLine(r.textIn(d.culprits[0]), maxName))
	return d.label + r.words.colon + culprit + " — " + d.reason
}

func inCell(n ast.Node) bool {
	_, ok := prose.Enclosing[*table.TableCell](n)
	return ok
}
