package check

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/quantity"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

// ownWords is what an answer can say about its run without putting it in a
// source's mouth: the question, the names of sources, what was searched for and
// how much was read.
type ownWords struct {
	// known holds the question, and the names and titles of the sources.
	known folded
	// asked holds the numbers in the question.
	asked []*mention
	// queries are folded.
	queries []string
	files   []string
	// reports are what tools said that is no source, such as "Pages 1-3 of 40".
	reports []toolReport
	// searches has a line for each search, with what the tool said of it.
	searches []string
	// pieces are the reports cut into passages, once the judge needs them.
	pieces     []exhibit
	pieceTerms []termSet
}

type toolReport struct {
	tool, text string
	// isNote is set if it came beside sources, and so only says what they are.
	isNote bool
}

var (
	searching = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)search|looked for|quer(?:y|ie)|検索|調べ|探し`)
	})
	fileName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\d_./-]+\.[A-Za-z][A-Za-z\d]{1,4}\b`) })
	// extent matches what follows a count of things that were read.
	extent = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:[ -](?:[a-z]+ )?(?:pages?|files?|documents?|filings?|PDFs?|lines?|rows?|slides?|sheets?)\b|ページ|頁|行|(?:件|個|本)?の?(?:ファイル|文書|資料))`)
	})
)

func (e *examiner) gatherOwnWords() *ownWords {
	own := &ownWords{asked: mentionsIn(e.asked, nil, quantity.Note{})}
	own.addKnown(e.asked)
	isSourceLine := map[string]bool{}
	for _, s := range e.res.Sources {
		for _, p := range s.Passages {
			for line := range strings.Lines(p) {
				isSourceLine[strings.TrimSpace(line)] = true
			}
		}
	}
	for location, d := range e.library.documents {
		own.addKnown(location + "\n" + d.title)
		own.files = append(own.files, path.Base(location))
	}
	for run := range runs.Tree(e.res) {
		for _, call := range run.ToolCalls {
			own.addCall(call, isSourceLine)
		}
	}
	return own
}

func (o *ownWords) addKnown(text string) {
	o.known.add(text)
	o.known.put(0, false)
}

// echoingTools return what Claude itself wrote, which is no evidence.
var echoingTools = []string{"think", "notes", calculateTool}

func (o *ownWords) addCall(call shirabe.ToolCall, isSourceLine map[string]bool) {
	for _, field := range []string{"query", "pattern"} {
		if query := fold(gjson.GetBytes(call.Input, field).Str); query != "" {
			o.queries = append(o.queries, query)
		}
	}
	if call.IsError || call.SubRun != "" || slices.Contains(echoingTools, call.Name) {
		return
	}
	var text strings.Builder
	for line := range strings.Lines(call.Result) {
		if !isSourceLine[strings.TrimSpace(line)] {
			text.WriteString(line)
		}
	}
	isSearch := gjson.GetBytes(call.Input, "query").Exists() || gjson.GetBytes(call.Input, "pattern").Exists()
	if isSearch {
		outcome := "Passages came back. "
		if text.Len() == len(call.Result) {
			outcome = ""
		}
		o.searches = append(o.searches, describeCall(call)+": "+outcome+excerpt(text.String(), mostContext))
	}
	if strings.TrimSpace(text.String()) != "" {
		o.reports = append(o.reports, toolReport{tool: call.Name, text: text.String(), isNote: text.Len() < len(call.Result)})
	}
}

// describeCall writes the input as plain words, since JSON may spell Japanese in escapes.
func describeCall(call shirabe.ToolCall) string {
	var fields []string
	for name, value := range gjson.ParseBytes(call.Input).ForEach {
		fields = append(fields, name.Str+" = "+value.String())
	}
	return call.Name + " (" + excerpt(strings.Join(fields, "; "), mostContext) + ")"
}

// names reports whether quoted text is the user's own words, or a source's name or title.
func (o *ownWords) names(text string) bool {
	start, _ := o.known.find(verbatim(text, true), 0, len(o.known.text))
	return start >= 0
}

// searchedFor reports whether text is part of a search that the run made.
func (o *ownWords) searchedFor(text string) bool {
	text = fold(text)
	return slices.ContainsFunc(o.queries, func(query string) bool { return strings.Contains(query, text) })
}

// has reports whether f is part of a file's name or of a search, or counts what was read.
func (o *ownWords) has(f *figure) bool {
	text := f.sentence.text
	holds := func(start, end int) bool { return start <= f.Start && f.End <= end }
	for _, at := range fileName().FindAllStringIndex(text, -1) {
		if holds(at[0], at[1]) {
			return true
		}
	}
	for _, name := range o.files {
		if at := strings.Index(text, name); at >= 0 && holds(at, at+len(name)) && len(name) > f.End-f.Start {
			return true
		}
	}
	if searching().MatchString(text) {
		for _, quoted := range quotations(text) {
			if holds(quoted[0], quoted[1]) && o.searchedFor(text[quoted[0]:quoted[1]]) {
				return true
			}
		}
	}
	if _, after := f.around(); !extent().MatchString(after) {
		return false
	}
	return f.Value == float64(len(o.files)) ||
		slices.ContainsFunc(o.reports, func(r toolReport) bool { return f.isAmong(mentionsIn(r.text, nil, quantity.Note{})) })
}
