package check

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/quantity"
	"github.com/shirabe-agent/shirabe/internal/runs"
)

const calculateTool = "calculate"

// A calculation is a call of calculate, or the result of a query.
type calculation struct {
	// results holds each number that it gave, with the readings that its scale allows.
	results []*mention
	// evidence is that of a call. A query's is in the cell of each result.
	evidence shirabe.Evidence
	// passages are those that its operands are in.
	passages []*passage
	// others counts the other items of the list that it was in.
	others int
	// isSound is set if each operand is from a source or the user, or is a constant.
	isSound bool
	// isUsed is set once a figure or a later calculation is known to rest on it.
	isUsed bool
}

// gatherCalculations returns those of the run and its sub-agents.
func (e *examiner) gatherCalculations() []*calculation {
	var all []*calculation
	for _, r := range e.library.readings {
		if r.source.Query != "" {
			all = append(all, queryResult(r))
		}
	}
	// A lead can build on what its sub-agents worked out, so they come first.
	for _, run := range slices.Backward(slices.Collect(runs.Tree(e.res))) {
		for _, call := range run.ToolCalls {
			if call.Name == calculateTool && !call.IsError && call.Outcome == shirabe.OutcomeRan {
				all = append(all, e.readCall(gjson.GetBytes(call.Input, "expression").Str, call.Result, all)...)
			}
		}
	}
	return all
}

func queryResult(r *reading) *calculation {
	inProse := func(m *mention) bool { return m.cell == nil }
	return &calculation{isSound: true, passages: r.passages, results: slices.DeleteFunc(mentionsOf(r.passages), inProse)}
}

var fromClause = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bfrom\b`) })

// splitQuery returns what a query selects, and the rest of it.
func splitQuery(query string) (selected, conditions string) {
	if at := fromClause().FindStringIndex(query); at != nil {
		return query[:at[0]], query[at[1]:]
	}
	return query, ""
}

// withoutLiterals leaves out the cells that only repeat a number from their query,
// as that of "SELECT 950 AS total" does.
func withoutLiterals(cells []*mention, query string) []*mention {
	if query == "" {
		return cells
	}
	selected, _ := splitQuery(query)
	literals := quantity.Find(selected)
	return slices.DeleteFunc(slices.Clone(cells), func(m *mention) bool {
		return m.Value > 10 && m.Year() == 0 && slices.ContainsFunc(literals, func(n quantity.Number) bool { return n.Value == m.Value })
	})
}

// readCall returns a calculation for each item of a list, since each has its own
// operands and its own scale. Any other call is one calculation.
func (e *examiner) readCall(expression, output string, earlier []*calculation) []*calculation {
	output, _, _ = strings.Cut(output, "(") // A remark follows.
	expressions, results := itemsOf(expression), itemsOf(output)
	if len(expressions) != len(results) {
		expressions, results = []string{expression}, []string{output}
	}
	var calculations []*calculation
	for i := range expressions {
		c := e.readCalculation(expressions[i], results[i], earlier)
		c.others = len(expressions) - 1
		calculations = append(calculations, c)
	}
	return calculations
}

// itemsOf returns the items of "[a, b]". Any other text is one item.
func itemsOf(text string) []string {
	text = strings.TrimSpace(text)
	var items []string
	depth, start := 0, len("[")
	for i, r := range text {
		switch r {
		case '[', '(':
			depth++
		case ']', ')':
			depth--
		}
		isEnd := depth == 0 && r == ']' && i == len(text)-1
		if text[0] != '[' || depth == 0 && !isEnd {
			return []string{text}
		}
		if isEnd || depth == 1 && r == ',' {
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return items
}

func (e *examiner) readCalculation(expression, result string, earlier []*calculation) *calculation {
	c := &calculation{evidence: shirabe.Evidence{Formula: expression, Text: strings.TrimSpace(result)}}
	f := formula{trace: func(n quantity.Number, isFactor bool) (scales, bool) { return e.trace(c, n, isFactor, earlier) }}
	resultScales := f.read(expression)
	c.isSound = f.isTraced && !f.hasUnknown
	if !c.isSound {
		resultScales = resultScales.or(scales{3, 6, 9}) // It is a fault at any scale, and this says why.
	}
	_, err := time.Parse(time.DateOnly, c.evidence.Text)
	isDate := err == nil
	for _, n := range quantity.Find(strings.ReplaceAll(result, ", ", " ; ")) {
		m := &mention{Number: n}
		if f.isRescaled || isDate {
			m.readings = append(m.readings, n) // It may be a rate for each thousand, or a date.
		}
		for _, scale := range resultScales {
			m.readings = append(m.readings, n.Scaled(scale))
			if scale <= 0 {
				share := n.Scaled(scale + 2)
				share.Percent = true
				m.readings = append(m.readings, share)
			}
		}
		c.results = append(c.results, m)
	}
	return c
}

// trace looks for an operand of c among earlier results, in the cited passages, in
// the question and then in all the sources.
func (e *examiner) trace(c *calculation, n quantity.Number, isFactor bool, earlier []*calculation) (scales, bool) {
	const mostInputs = 12
	for _, other := range slices.Backward(earlier) {
		if _, found := operandAmong(other.results, n.RoundedFrom(quantity.Unhedged), isFactor); other.evidence.Formula != "" && found != nil && other.isSound {
			other.isUsed = true
			c.evidence.Inputs = append(c.evidence.Inputs, shirabe.Evidence{Formula: other.evidence.Formula, Text: other.evidence.Text})
			c.passages = append(c.passages, other.passages...)
			return found, true
		}
	}
	var cited []*passage
	for _, citation := range e.citations {
		cited = append(cited, citation.passages...)
	}
	places := []func() []*mention{
		func() []*mention { return mentionsOf(cited) },
		func() []*mention { return e.ownWords().asked },
		func() []*mention { return mentionsOf(e.allPassages()) },
	}
	for _, mentions := range places {
		m, found := operandAmong(mentions(), n.Exactly(), isFactor)
		if m == nil {
			continue
		}
		if p := m.passage(); p != nil && len(c.evidence.Inputs) < mostInputs {
			c.evidence.Inputs, c.passages = append(c.evidence.Inputs, m.evidence()), append(c.passages, p)
		}
		for _, query := range earlier {
			query.isUsed = query.isUsed || slices.Contains(query.results, m)
		}
		return found, true
	}
	return nil, false
}

// operandAmong returns the first mention that an operand can stand for, and the
// scales at which any can: 12 million may be given as 12, and 8% as 0.08 or, in a
// product, as 1.08 or 0.92.
func operandAmong(mentions []*mention, within quantity.Interval, isFactor bool) (first *mention, found scales) {
	for _, m := range mentions {
		for _, reading := range m.readings {
			at := scalesOfOperand(reading, within, isFactor)
			if at != nil && m.scaleUnknown {
				at = at.times(scales{0, 3, 6, 9}, 1)
			}
			if at != nil && first == nil {
				first = m
			}
			found = found.or(at)
		}
	}
	return first, found
}

func scalesOfOperand(stated quantity.Number, within quantity.Interval, isFactor bool) scales {
	value := stated.Value
	if !stated.Percent {
		for _, scale := range []int{0, stated.Scale, 3, 4, 6, 8, 9, 12} {
			if within.Holds(quantity.Shift(value, -scale)) && (scale == 0 || scale == stated.Scale || stated.Significant() > 1 && stated.Year() == 0) {
				return scales{scale}
			}
		}
		return nil
	}
	switch {
	case within.Holds(value), isFactor && (within.Holds(100+value) || within.Holds(100-value)):
		return scales{-2}
	case within.Holds(value / 100), isFactor && (within.Holds((100+value)/100) || within.Holds((100-value)/100)):
		return scales{0}
	}
	return nil
}

// findInResults looks for f among the results of calculations and queries, whether
// its sentence cites them or not.
func (e *examiner) findInResults(f *figure) finding {
	var best finding
	rank := map[shirabe.CheckStatus]int{shirabe.NotFound: 1, shirabe.Unchecked: 2, shirabe.Found: 3}
	for _, c := range e.calculations() {
		found := f.bestOf(f.matchesAmong(c.results))
		if found.status == "" {
			continue
		}
		if c.evidence.Formula != "" {
			found.evidence, found.passages = []shirabe.Evidence{c.evidence}, c.passages
		}
		switch {
		case found.status != shirabe.NotFound && !c.isSound:
			found.status, found.why = shirabe.NotFound, WhyOperands
		case found.status == shirabe.Found:
			found.why = WhyCalculated
		case found.status == shirabe.NotFound && (!c.isSound || f.Significant() < 2 && len(f.sentence.cited) == 0):
			continue
		}
		c.isUsed = c.isUsed || found.status != shirabe.NotFound
		if rank[found.status] > rank[best.status] {
			best = found
		}
	}
	return best
}

// compareWithUnusedResults faults a figure that is nowhere in the sources if it
// is close to a total that was worked out and that the answer gives nowhere else.
func (e *examiner) compareWithUnusedResults(figures []*figure) {
	const fewResults = 4
	for _, f := range figures {
		if f.isDate || f.Significant() < 2 && f.Value < 100 || !f.finding.isNowhere && f.finding.why != WhyNotInPassage {
			continue
		}
		for _, c := range e.calculations() {
			if c.isUsed || !c.isSound || len(c.results)+c.others > fewResults {
				continue
			}
			for _, m := range c.results {
				if f.isNear(m) && !slices.ContainsFunc(figures, func(other *figure) bool { return other.isAmong([]*mention{m}) }) {
					f.finding = match{mention: m}.finding(shirabe.NotFound, WhyOtherResult)
					if m.cell == nil {
						f.finding.evidence = []shirabe.Evidence{c.evidence}
					}
				}
			}
		}
	}
}

// isNear reports whether f is of the same kind as m, and from half of it to twice.
func (f *figure) isNear(m *mention) bool {
	return slices.ContainsFunc(m.readings, func(n quantity.Number) bool {
		return n.Percent == f.Percent && f.Value > n.Value/2 && f.Value < n.Value*2
	})
}

// findWorkedOut accepts the difference, sum, share or growth of two other figures
// of the sentence that are in its sources.
func (e *examiner) findWorkedOut(f *figure) finding {
	if f.isDate {
		return finding{}
	}
	known := slices.DeleteFunc(f.sentence.amounts(), func(other *figure) bool {
		return other == f || other.Value == 0 || len(other.matches) == 0 || other.matches[0].fit == wrong
	})
	const most = 8
	for _, a := range known[:min(len(known), most)] {
		for _, b := range known[:min(len(known), most)] {
			formula, result := workOut(f, a, b)
			if formula == "" {
				continue
			}
			inputs := slices.Concat(a.matches[0].finding("", "").evidence, b.matches[0].finding("", "").evidence)
			evidence := shirabe.Evidence{Formula: formula, Text: plain(result), Inputs: inputs}
			return finding{status: shirabe.Found, why: WhyCalculated, evidence: []shirabe.Evidence{evidence}}
		}
	}
	return finding{}
}

// workOut returns the formula by which f follows from a and b, if it does.
func workOut(f, a, b *figure) (string, float64) {
	if a == b || a.Percent != b.Percent {
		return "", 0
	}
	x, y := a.stated(), b.stated()
	type way struct {
		format string
		result float64
	}
	var ways []way
	if f.Percent == a.Percent || a.Percent && f.Unit == nil {
		ways = append(ways, way{"%s - %s", x - y}, way{"%s + %s", x + y})
	}
	if f.Percent && !a.Percent {
		ways = append(ways, way{"abs(%s / %s - 1) * 100", math.Abs(x/y-1) * 100}, way{"%s / %s * 100", x / y * 100})
	}
	if _, after := f.around(); hasPrefix(after, "倍", " times", "x", "×", "-fold") {
		ways = []way{{"%s / %s", x / y}}
	}
	for _, w := range ways {
		if f.window(f.Number).Holds(math.Round(w.result*1e6) / 1e6) {
			return fmt.Sprintf(w.format, plain(x), plain(y)), w.result
		}
	}
	return "", 0
}

// stated returns the value that the source has for f, which f may have rounded.
func (f *figure) stated() float64 {
	for _, reading := range f.matches[0].readings {
		if f.window(f.Number).Holds(reading.Value) {
			return reading.Value
		}
	}
	return f.Value
}

func plain(value float64) string { return strconv.FormatFloat(math.Round(value*1e4)/1e4, 'f', -1, 64) }
