package markdown

import (
	"regexp"
	"strings"
	"sync"
)

// Plain drops Markdown's marks and link targets. Table cells are parted by
// tabs, and what is inside code fences and code spans is kept exactly. Struck
// text keeps its marks, since without them it would read as if in force.
//
// It is not a full Markdown parser, on purpose: it also meets plain text and
// source code, so it leaves alone whatever is likely to be meant literally,
// such as a*b, __init__, f[i](x), tags, indentation and line breaks.
func Plain(markdown string) string {
	var b strings.Builder
	b.Grow(len(markdown))
	var code fence
	for line := range strings.Lines(markdown) {
		mark, inside := code.step(line)
		if inside {
			b.WriteString(line)
			continue
		}
		text, ended := strings.CutSuffix(line, "\n")
		if mark || isTableRule(text) {
			continue
		}
		b.WriteString(plainInline(plainBlock(text)))
		if ended {
			b.WriteByte('\n')
		}
	}
	return b.String()
}

// A fence follows fenced code blocks through the lines of a text. Its value is
// the mark that opened the current block.
type fence string

// step takes the next line, and reports whether it is a fence mark or lies
// inside a block.
func (f *fence) step(line string) (mark, inside bool) {
	line = strings.TrimSpace(line)
	if *f != "" {
		if strings.HasPrefix(line, string(*f)) && strings.Trim(line, string((*f)[:1])) == "" {
			*f = ""
			return true, false
		}
		return false, true
	}
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return false, false
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return false, false
	}
	*f = fence(line[:len(line)-len(info)])
	return true, false
}

func cutHeading(line string) (title string, ok bool) {
	rest := strings.TrimLeft(line, "#")
	if level := len(line) - len(rest); level < 1 || level > 6 {
		return line, false
	}
	title, ok = strings.CutPrefix(rest, " ")
	if !ok {
		return line, false
	}
	return title, true
}

func isTableRule(line string) bool {
	return strings.Contains(line, "|") && strings.Trim(line, "|-: ") == "" &&
		(strings.Contains(line, "--") || strings.Contains(line, "|-") || strings.Contains(line, ":-") || strings.Contains(line, "-:"))
}

// plainBlock drops the marks of quotations, headings and table rows. List marks
// stay, since they are how plain text writes a list too.
func plainBlock(line string) string {
	for strings.HasPrefix(line, "> ") || line == ">" {
		line = strings.TrimPrefix(line[1:], " ")
	}
	line, _ = cutHeading(line)
	if len(line) < 2 || line[0] != '|' || line[len(line)-1] != '|' {
		return line
	}
	cells := strings.Split(strings.ReplaceAll(line[1:len(line)-1], `\|`, "\x00"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return strings.Join(cells, "\t")
}

// inlineMarks has one group in each alternative: the text to keep. The first
// two are code.
var inlineMarks = sync.OnceValue(func() *regexp.Regexp {
	const (
		label = `\[((?:[^\[\]]|\[[^\[\]]*\](?:\([^()\s]*\))?)*)\]`
		part  = `(?:[^()\s]|\([^()\s]*\))*`
		title = `(?: "[^"]*")?\)`
	)
	return regexp.MustCompile(strings.Join([]string{
		"`` ?(.+?) ?``",
		"`([^`]+)`",
		`!?` + label + `\(` + part + `[/#:]` + part + title,
		`\B!?` + label + `\(` + part + title, // a bare target could be a call, as in f[i](x)
		`<(https?://[^\s<>]+)>`,
		`\B\*\*\*?([^\s*](?:[^*]*[^\s*])?)\*?\*\*\B`,
		`\B\*([^\s*](?:[^*]*[^\s*(])?)\*\B`,
		`\b_([^\s_](?:[^_]*[^\s_])?)_\b`,
	}, "|"))
})

func plainInline(line string) string {
	if !strings.ContainsAny(line, "`[<*_") {
		return line
	}
	var b strings.Builder
	end := 0
	for _, m := range inlineMarks().FindAllStringSubmatchIndex(line, -1) {
		if line[m[0]] == '*' && m[0] > 0 && strings.IndexByte(`*/\`, line[m[0]-1]) >= 0 {
			continue // as in x**2 and /*this*/
		}
		b.WriteString(line[end:m[0]])
		end = m[1]
		group := 1
		for m[2*group] < 0 {
			group++
		}
		kept := line[m[2*group]:m[2*group+1]]
		if group > 2 {
			kept = plainInline(kept)
		}
		b.WriteString(kept)
	}
	b.WriteString(line[end:])
	return b.String()
}
