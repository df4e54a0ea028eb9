package pdf

import "github.com/shirabe-agent/shirabe/internal/layout"

// maxTagDepth is far deeper than documents nest their tags.
const maxTagDepth = 40

// An element is a node of a page's tags.
type element struct {
	role     string
	contents []int32 // as in layout.Glyph.Tag
	children []element
}

// A childList stands for an element with many children, whose handle differs from page to page.
type childList struct{ depth, count int }

// readTags adds the headings and tables that the author tagged to drawing.
func (p *page) readTags(drawing *layout.Drawing) {
	tree := p.call(loadStructTree, p.handle)
	if tree == 0 {
		return
	}
	defer p.call(closeStructTree, tree)
	var root element
	for i := range p.count(countTreeChildren, tree) {
		if child := p.call(getTreeChild, tree, uint32(i)); child != 0 {
			root.children = append(root.children, p.readElement(child, 0))
		}
	}
	levels := map[int32]uint8{}
	root.collect(levels, drawing)
	for i := range drawing.Glyphs {
		drawing.Glyphs[i].Heading = levels[drawing.Glyphs[i].Tag]
	}
}

func (p *page) readElement(handle pointer, depth int) element {
	e := element{role: p.text(getElementType, handle)}
	if depth == maxTagDepth {
		return e
	}
	// A child is an element, a piece of content, or something on another page. One element
	// may hold every paragraph of the document, so the search begins where the last page's
	// did, and ends soon after this page's children do.
	const mostMisses = 100
	count := p.count(countElementChildren, handle)
	key := childList{depth, count}
	start := max(p.firstChild[key]-mostMisses, 0)
	misses, found := 0, false
	for n := 0; n < count && (!found || misses < mostMisses); n++ {
		i := (start + n) % count
		if child := p.call(getElementChild, handle, uint32(i)); child != 0 {
			e.children = append(e.children, p.readElement(child, depth+1))
		} else if id := p.integer(getChildContentID, handle, uint32(i)); id >= 0 {
			e.contents = append(e.contents, int32(id)+1)
		} else {
			misses++
			continue
		}
		if !found && count > mostMisses {
			p.firstChild[key] = i
		}
		misses, found = 0, true
	}
	return e
}

func (e element) collect(levels map[int32]uint8, drawing *layout.Drawing) {
	switch e.role {
	case "H1", "H2", "H3", "H4", "H5", "H6":
		for _, tag := range e.allContents() {
			levels[tag] = e.role[1] - '0'
		}
	case "Table":
		drawing.Tables = append(drawing.Tables, e.rows())
	default:
		for _, child := range e.children {
			child.collect(levels, drawing)
		}
	}
}

func (e element) rows() layout.TaggedTable {
	var rows layout.TaggedTable
	for _, child := range e.children {
		if child.role != "TR" {
			rows = append(rows, child.rows()...)
			continue
		}
		var row [][]int32
		for _, cell := range child.children {
			row = append(row, cell.allContents())
		}
		rows = append(rows, row)
	}
	return rows
}

func (e element) allContents() []int32 {
	contents := e.contents
	for _, child := range e.children {
		contents = append(contents, child.allContents()...)
	}
	return contents
}
