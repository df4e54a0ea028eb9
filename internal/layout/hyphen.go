package layout

import (
	"iter"
	"strings"
	"unicode"
)

// joinLines ends each line with what parts it from the next: a space, a real hyphen, or nothing.
//
// Whether a hyphen at the end of a line is real is learnt from the document, which
// usually has the same word whole in another place.
func joinLines(pages []*Page) {
	spelling := spellings{seen: map[string]bool{}}
	for lines := range texts(pages) {
		for i := 1; i < len(lines); i++ {
			if head, tail, ok := brokenWord(lines[i-1], lines[i]); ok {
				spelling.want(head, tail)
			}
		}
	}
	spelling.learn(pages)
	for lines := range texts(pages) {
		for i := 1; i < len(lines); i++ {
			end := &lines[i-1].Spans[len(lines[i-1].Spans)-1]
			head, tail, isBroken := brokenWord(lines[i-1], lines[i])
			switch {
			case isBroken && spelling.isOneWord(head, tail):
				end.Text = strings.TrimRight(end.Text, hyphens)
			case isBroken && (tail == "and" || tail == "or"): // as in "short- and long-term"
				end.Text += " "
			case needsSpaceAfter(lines[i-1], lines[i]):
				end.Text += " "
			}
		}
	}
}

// needsSpaceAfter reports whether a line's end stands for a space. It does not after
// a dash or a slash within a word, or in Japanese, which breaks anywhere.
func needsSpaceAfter(a, b Line) bool {
	end := a.Spans[len(a.Spans)-1].Text
	last, next := lastRune(end), firstRune(b.Spans[0].Text)
	switch {
	case strings.ContainsRune(hyphens+"–—/", last):
		return !isAlphanumeric(lastRune(strings.TrimSuffix(end, string(last))))
	case !isWide(last) && !isWide(next), a.isShort:
		return true
	}
	startsItem := next != '・' && isBullet(string(next))
	return startsItem || unicode.IsDigit(last) && unicode.IsDigit(next)
}

const hyphens = "-‐"

// texts yields the lines of every block and every cell.
func texts(pages []*Page) iter.Seq[[]Line] {
	return func(yield func([]Line) bool) {
		for _, page := range pages {
			for _, b := range page.Blocks {
				if !yield(b.Lines) {
					return
				}
				if b.Table == nil {
					continue
				}
				for _, row := range b.Table.Rows {
					for _, cell := range row {
						if !yield(cell.Lines) {
							return
						}
					}
				}
			}
		}
	}
}

// brokenWord returns the letters on either side of a hyphen at the end of a line.
func brokenWord(a, b Line) (head, tail string, ok bool) {
	end := a.Spans[len(a.Spans)-1].Text
	if !strings.ContainsRune(hyphens, lastRune(end)) {
		return "", "", false
	}
	end = strings.TrimSuffix(end, string(lastRune(end)))
	start := b.Spans[0].Text
	head = end[len(strings.TrimRightFunc(end, unicode.IsLetter)):]
	tail = start[:len(start)-len(strings.TrimLeftFunc(start, unicode.IsLetter))]
	return head, tail, head != "" && tail != ""
}

// spellings records which of the words in question a document has, in lower case.
type spellings struct {
	seen   map[string]bool
	broken [][2]string
	// keepsWordsWhole is true of a document that breaks lines only at real hyphens, as browsers do.
	keepsWordsWhole bool
}

func (s *spellings) want(head, tail string) {
	head, tail = strings.ToLower(head), strings.ToLower(tail)
	s.broken = append(s.broken, [2]string{head, tail})
	for _, form := range []string{head + tail, head + "-" + tail, head, tail} {
		s.seen[form] = false
	}
}

func (s *spellings) learn(pages []*Page) {
	if len(s.broken) == 0 {
		return
	}
	note := func(word string) {
		if seen, isWanted := s.seen[word]; isWanted && !seen {
			s.seen[word] = true
		}
	}
	for lines := range texts(pages) {
		for i, l := range lines {
			text := strings.ToLower(plain(lines[i : i+1]))
			if i > 0 {
				if _, _, ok := brokenWord(lines[i-1], l); ok {
					text = strings.TrimLeftFunc(text, unicode.IsLetter)
				}
			}
			for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c != '-' && !unicode.IsLetter(c) }) {
				note(word)
				if head, rest, found := strings.Cut(word, "-"); found && rest != "" {
					tail, _, _ := strings.Cut(rest, "-")
					note(word[:len(head)+1+len(tail)])
					note(rest)
				}
			}
		}
	}
	var whole, hyphenated int
	for _, word := range s.broken {
		if s.seen[word[0]+"-"+word[1]] {
			hyphenated++
		} else if s.seen[word[0]+word[1]] {
			whole++
		}
	}
	s.keepsWordsWhole = hyphenated >= 3 && hyphenated > 4*whole
}

// isOneWord reports whether the hyphen between head and tail was only for the line's end.
func (s *spellings) isOneWord(head, tail string) bool {
	isCaseChange := !startsLower(tail) || unicode.IsUpper(lastRune(head))
	head, tail = strings.ToLower(head), strings.ToLower(tail)
	switch {
	case s.seen[head+"-"+tail]:
		return false
	case s.seen[head+tail]:
		return true
	case isCaseChange, s.keepsWordsWhole, tail == "and", tail == "or", len(head) == 1:
		return false
	case head == "non" || head == "self" || head == "well":
		return false
	}
	return len(head) < 3 || len(tail) < 3 || !s.seen[head] || !s.seen[tail]
}
