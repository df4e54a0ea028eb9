package review

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// A locator finds quoted code in files, by their paths in NFC.
type locator map[string]*searchable

// searchable is a file's hunks, made ready for search when first needed.
type searchable struct {
	path          string
	hunks         []Hunk
	once          sync.Once
	kept, removed haystack
}

func newLocator(files []File) locator {
	l := locator{}
	for _, f := range files {
		key := norm.NFC.String(f.Path)
		if l[key] == nil {
			l[key] = &searchable{path: f.Path}
		}
		l[key].hunks = append(l[key].hunks, f.Hunks...)
	}
	return l
}

func (l locator) file(name string) *searchable {
	name = norm.NFC.String(path.Clean(name))
	if l[name] == nil {
		name = strings.TrimPrefix(name, "b/")
	}
	return l[name]
}

// locate takes the occurrence of the claim's code that is nearest to its line.
func (l locator) locate(c Claim) Finding {
	s := l.file(c.Path)
	if s == nil {
		return Finding{Claim: c, Location: Unlocated}
	}
	s.once.Do(s.prepare)
	c.Path = s.path
	for _, code := range []string{c.Code, gutter().ReplaceAllString(c.Code, "")} {
		if at, found := s.kept.nearest(code, c.Line); found {
			return movedTo(c, at)
		}
		if at, found := s.removed.nearest(code, c.Line); found {
			c.Line = at
			return Finding{Claim: c, Location: Removed}
		}
	}
	return Finding{Claim: c, Location: Unlocated}
}

func movedTo(c Claim, line int) Finding {
	if c.Line == line {
		return Finding{Claim: c, Location: Exact}
	}
	c.Line = line
	return Finding{Claim: c, Location: Corrected}
}

// gutter matches the numbers and marks that [show] and the file tools put before lines.
var gutter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ *(\d+ [+ ]|L\d+:|[+-])`) })

func (s *searchable) prepare() {
	for _, h := range s.hunks {
		for l := range h.lines() {
			if l.mark != '-' {
				s.kept.add(l)
			}
			if l.mark != '+' {
				s.removed.add(l)
			}
		}
		// A quotation cannot span the gap between hunks.
		s.kept.text.WriteByte('\n')
		s.removed.text.WriteByte('\n')
	}
}

// A haystack is code without its white space, which a quotation may get wrong.
type haystack struct {
	text strings.Builder
	// starts and numbers give the offset and number of each line that is not blank.
	starts, numbers []int
}

func squeeze(code string) string { return norm.NFC.String(strings.Join(strings.Fields(code), "")) }

func (h *haystack) add(l line) {
	if text := squeeze(l.text); text != "" {
		h.starts, h.numbers = append(h.starts, h.text.Len()), append(h.numbers, l.number)
		h.text.WriteString(text)
	}
}

// nearest returns the line where code starts, or near itself if the code covers it.
func (h *haystack) nearest(code string, near int) (best int, found bool) {
	needle, text := squeeze(code), h.text.String()
	distance := func(line int) int { return max(line-near, near-line) }
	for from := 0; needle != ""; {
		i := strings.Index(text[from:], needle)
		if i < 0 {
			break
		}
		first, last := h.lineAt(from+i), h.lineAt(from+i+len(needle)-1)
		if first <= near && near <= last {
			return near, true
		}
		if !found || distance(first) < distance(best) {
			best, found = first, true
		}
		from += i + len(needle)
	}
	return best, found
}

func (h *haystack) lineAt(offset int) int {
	next, _ := slices.BinarySearch(h.starts, offset+1)
	return h.numbers[next-1]
}
