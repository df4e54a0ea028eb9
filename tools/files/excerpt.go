package files

import (
	"fmt"

	model "github.com/shirabe-agent/shirabe/internal/document"
)

// excerptBytes is the most text that one read gives.
const excerptBytes = 40_000

// position is a line of a page. Both count from 1.
type position struct{ page, line int }

// excerpt is a run of whole lines, which can cross pages.
type excerpt struct {
	spans       []model.Span // one for each page from first.page on
	first, next position
	more        bool // whether the document goes on at next
}

// cutExcerpt takes up to limit lines, or all that fit if limit is zero.
func cutExcerpt(pages []string, first position, limit int) (excerpt, error) {
	if first.page < 1 || first.page > len(pages) {
		return excerpt{}, fmt.Errorf("there is no page %d; the last is %d", first.page, len(pages))
	}
	text := pages[first.page-1]
	for line := 1; line < first.line; line++ {
		text = text[lineEnd(text):]
		if text == "" {
			return excerpt{}, fmt.Errorf("offset %d is past the end; the last line is %d", first.line, line)
		}
	}
	e := excerpt{first: first, next: first}
	room, lines := excerptBytes, 0
	for {
		end := 0
		for end < len(text) && (limit == 0 || lines < limit) {
			n := lineEnd(text[end:])
			if n > room {
				break
			}
			end, room, lines, e.next.line = end+n, room-n, lines+1, e.next.line+1
		}
		e.more = end < len(text)
		if end > 0 || !e.more {
			start := len(pages[e.next.page-1]) - len(text)
			e.spans = append(e.spans, model.Span{Start: start, End: start + end})
		}
		if e.more || e.next.page == len(pages) {
			return e, nil
		}
		text, e.next = pages[e.next.page], position{e.next.page + 1, 1}
	}
}

// note says which part of doc e is and how to go on. It is empty for the whole.
func (e excerpt) note(doc *document, location string) string {
	if !e.more && e.first == (position{1, 1}) {
		return ""
	}
	if !doc.Paged {
		note := fmt.Sprintf("Lines %d-%d of %d.", e.first.line, e.next.line-1, countLines(doc.Pages[0]))
		if e.more {
			note += fmt.Sprintf(" Continue with offset %d.", e.next.line)
		}
		return note
	}
	note := fmt.Sprintf("Pages %d-%d of %d.", e.first.page, e.first.page+len(e.spans)-1, len(doc.Pages))
	if e.more && e.next.page < e.first.page+len(e.spans) {
		note += fmt.Sprintf(" Page %d is not whole.", e.next.page)
	}
	if e.more {
		note += fmt.Sprintf(" Continue with path %s%s%d and offset %d.", location, pageMark, e.next.page, e.next.line)
	}
	return note
}
