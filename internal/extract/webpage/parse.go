package webpage

import (
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

const (
	maxHTMLBytes = 32 << 20
	maxTags      = 1_000_000
	parseTimeout = 10 * time.Second // some broken markup takes quadratic time

	// maxNesting bounds a page's size times its depth, and so the cost of any
	// rule that looks below each element.
	maxNesting = 100_000_000

	inertPrefix = "x-"
	tagSpace    = " \t\n\f"
)

// parseHTML builds a page's tree within the limits.
func parseHTML(ctx context.Context, source string) (*html.Node, error) {
	if strings.Count(source, "<") > maxTags {
		return nil, fmt.Errorf("%w: the page has over %d tags", document.ErrTooLarge, maxTags)
	}
	limited, cancel := context.WithTimeout(ctx, parseTimeout)
	defer cancel()
	// Without scripting, what is in <noscript> is parsed as markup.
	r := cancelableReader{limited, strings.NewReader(disarmFormatting(limited, source))}
	root, err := html.ParseWithOptions(r, html.ParseOptionEnableScripting(false))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if limited.Err() != nil {
		return nil, fmt.Errorf("%w: the page hit the time limit of %v", document.ErrTooLarge, parseTimeout)
	}
	// The parser repairs everything but a depth of over 512.
	if err != nil || nesting(root, 0) > maxNesting {
		return nil, fmt.Errorf("%w: the page's elements are nested too deeply", document.ErrTooLarge)
	}
	for n := range root.Descendants() {
		if n.Type != html.ElementNode || !strings.HasPrefix(n.Data, inertPrefix) {
			continue
		}
		switch tag := atom.Lookup([]byte(n.Data[len(inertPrefix):])); tag {
		case atom.Code, atom.S, atom.Strike, atom.Font:
			n.DataAtom = tag
		}
	}
	return root, nil
}

type cancelableReader struct {
	ctx    context.Context
	source *strings.Reader
}

func (r cancelableReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}

// disarmFormatting renames <b>, <font> and their kind. HTML has a parser reopen
// each unclosed one in every later paragraph, so that a page of one megabyte
// could ask for a tree of many gigabytes.
func disarmFormatting(ctx context.Context, source string) string {
	var b strings.Builder
	b.Grow(len(source) + len(source)/16)
	for ctx.Err() == nil {
		before, rest, found := strings.Cut(source, "<")
		if !found {
			b.WriteString(source)
			break
		}
		tag := strings.TrimPrefix(rest, "/")
		b.WriteString(source[:len(before)+1+len(rest)-len(tag)])
		source = tag
		end := max(strings.IndexAny(tag[:min(len(tag), len("strong>"))], tagSpace+"/>"), 0)
		switch strings.ToLower(tag[:end]) {
		case "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u":
			b.WriteString(inertPrefix)
		case "a": // only one is ever reopened, but with a copy of its attributes
			if !hasFewAttributes(tag[end:]) {
				b.WriteString(inertPrefix)
			}
		}
	}
	return b.String()
}

// hasFewAttributes reports whether the rest of a tag soon ends.
func hasFewAttributes(tag string) bool {
	const most, longest = 32, 8 << 10
	tag = tag[:min(len(tag), longest)]
	skipTo := func(start int, chars string) {
		start = min(start, len(tag))
		if i := strings.IndexAny(tag[start:], chars); i >= 0 {
			tag = tag[start+i:]
		} else {
			tag = ""
		}
	}
	for range most {
		tag = strings.TrimLeft(tag, tagSpace+"/")
		if strings.HasPrefix(tag, ">") {
			return true
		}
		skipTo(1, tagSpace+"/>=")
		value, ok := strings.CutPrefix(strings.TrimLeft(tag, tagSpace), "=")
		if !ok {
			continue
		}
		tag = strings.TrimLeft(value, tagSpace)
		if strings.HasPrefix(tag, `"`) || strings.HasPrefix(tag, "'") {
			_, tag, _ = strings.Cut(tag[1:], tag[:1])
		} else {
			skipTo(0, tagSpace+">")
		}
	}
	return false
}

func nesting(n *html.Node, depth int) int {
	const bytesPerNode = 16 // reading this much text costs about as much as visiting a node
	total := depth * (1 + len(n.Data)/bytesPerNode)
	for c := range n.ChildNodes() {
		total += nesting(c, depth+1)
	}
	return total
}
