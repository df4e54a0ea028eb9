package webpage

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/formula"
)

// formula writes MathML as the TeX that it was made from, when the page gives
// that, and otherwise on one line.
func (r *renderer) formula(n *html.Node) {
	tex := attr(n, "alttext")
	if annotation := find(n, atom.Annotation); annotation != nil {
		setOnce(&tex, textOf(annotation))
	}
	if hasText(tex) {
		r.write("$" + document.OneLine(tex) + "$")
		return
	}
	r.text(" " + formula.Tidy(mathText(n)) + " ")
}

func mathText(n *html.Node) string {
	var terms []string
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode {
			terms = append(terms, mathText(c))
		} else if c.Type == html.TextNode && hasText(c.Data) {
			terms = append(terms, strings.TrimSpace(c.Data))
		}
	}
	var arguments [3]string
	copy(arguments[:], terms)
	first, second, third := arguments[0], arguments[1], arguments[2]
	switch n.Data {
	case "mfrac":
		if strings.Trim(cmp.Or(attr(n, "linethickness"), "1"), "0.ptxem") == "" {
			return formula.Stack(first, second)
		}
		return formula.Fraction(first, second)
	case "msup", "mover":
		return formula.Scripts(first, "", second)
	case "msub", "munder":
		return formula.Scripts(first, second, "")
	case "msubsup", "munderover":
		return formula.Scripts(first, second, third)
	case "msqrt":
		return formula.Root(strings.Join(terms, ""), "")
	case "mroot":
		return formula.Root(first, second)
	case "mfenced":
		return cmp.Or(attr(n, "open"), "(") + strings.Join(terms, ", ") + cmp.Or(attr(n, "close"), ")")
	case "mtable":
		return strings.Join(terms, "; ")
	case "mtr", "mmultiscripts":
		return strings.Join(terms, ", ")
	case "mspace":
		return " "
	case "mphantom", "annotation-xml":
		return ""
	}
	return strings.Join(terms, "")
}
