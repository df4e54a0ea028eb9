package query

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/written"
)

// Neither words nor arithmetic alone can tell a total row: a supplier may be called
// Total, and 6 may follow 1, 2 and 3 by chance. So a row is left out of the data only
// on strong evidence, and is otherwise kept and warned of.

// A wording is how much a row's text says that it is a total.
type wording uint8

const (
	ordinaryWording wording = iota
	// noWording is that of a row with figures and no label, where others have one.
	noWording
	// partlyTotal is a label such as "Total revenue" or "Colgate Total".
	partlyTotal
	// onlyTotal is a label such as "Total" or "小計".
	onlyTotal
)

var totalLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:grand|sub|overall)?totals?|all|overall|sum|summe|gesamt|[総合小中]?計|総合計|総数|総額|全国|全体)$`)
})

func wordingOf(text string) wording {
	const longest = 100
	if len(text) > longest || !mayBeTotal(text) {
		return ordinaryWording
	}
	words := strings.Split(identifier(text), "_")
	switch {
	case totalLabel().MatchString(strings.Join(words, "")):
		return onlyTotal
	case slices.Contains(words, "total"), slices.Contains(words, "subtotal"), strings.Contains(text, "合計"),
		slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(word, "計") }):
		return partlyTotal
	}
	return ordinaryWording
}

// mayBeTotal is a quick test that spares most of a million labels the slow one.
func mayBeTotal(text string) bool {
	for _, part := range []string{"otal", "OTAL", "計", "総", "全"} {
		if strings.Contains(text, part) {
			return true
		}
	}
	word := strings.TrimRight(text, ": ")
	return slices.ContainsFunc([]string{"all", "overall", "sum", "summe", "gesamt"}, func(label string) bool { return strings.EqualFold(word, label) })
}

const (
	// smallTable is the number of rows up to which each is tried as a sum of others.
	smallTable = 1000
	// sumBudget is about how many additions are spent on trying rows.
	sumBudget = 50_000_000
	// strongEvidence is how many digits of a row must agree with the sum of all the
	// others for that to be no accident.
	strongEvidence = 3
)

type totalFinder struct {
	*relation
	amounts []*column
	// rows lists those that have a figure, and wordings runs beside it.
	rows     []int
	wordings []wording
	// isUsuallyFilled holds the columns that have text on most of those rows. A blank
	// in any other, such as one for remarks, says nothing.
	isUsuallyFilled map[*column]bool
	// reach is how many rows on either side a total may be the sum of, short of all.
	reach int
}

// findTotals gives total rows their role, and warns of them and of doubtful ones.
func (r *relation) findTotals() {
	f := totalFinder{relation: r, isUsuallyFilled: map[*column]bool{}}
	f.amounts = slices.DeleteFunc(slices.Clone(r.columns), func(c *column) bool { return c.kind != numberKind })
	f.readWordings()
	if len(f.rows) < 2 {
		return
	}
	var candidates []int
	for i, wording := range f.wordings {
		if wording != ordinaryWording || len(f.rows) <= smallTable || f.isAtEdge(i) {
			candidates = append(candidates, i)
		}
	}
	f.reach = max(4, sumBudget/(2*len(candidates)*len(f.amounts)))
	// A total at the top can be checked only once those below it are known.
	candidates = append(candidates[1:], candidates[0])
	var totals, doubtful tally
	for _, i := range candidates {
		row := f.rows[i]
		describe := func() string { return r.body.locate(row) + " " + cite(f.totalLabelOf(row)) }
		switch f.judge(i) {
		case surelyTotal:
			r.roles[row] = totalRow
			totals.add(describe)
		case maybeTotal:
			doubtful.add(describe)
		}
	}
	if totals.count > 0 {
		found := totals.of("total row", "")
		r.dataWarnings = append(r.dataWarnings, fmt.Sprintf("it leaves out %s, which %s has", found, quote(r.name+string(allView))))
		r.allWarnings = append(r.allWarnings, fmt.Sprintf("it includes %s, which a sum would count twice; they have %s = 1", found, totalColumn))
	}
	if doubtful.count > 0 {
		r.warn("it includes %s; if so, keep them out of a sum by rowid, which is that number", doubtful.of("row", "that may add up other rows"))
	}
}

func (f *totalFinder) readWordings() {
	labelled := 0
	for row, role := range f.roles {
		hasFigure := slices.ContainsFunc(f.amounts, func(c *column) bool { return !math.IsNaN(f.numbers[c][row]) })
		if role == dataRow && hasFigure {
			f.rows = append(f.rows, row)
		}
	}
	f.wordings = slices.Repeat([]wording{noWording}, len(f.rows))
	for _, c := range f.columns {
		f.addWordings(c)
	}
	for _, wording := range f.wordings {
		if wording != noWording {
			labelled++
		}
	}
	for i, wording := range f.wordings {
		if wording == noWording && 2*labelled < len(f.rows) {
			f.wordings[i] = ordinaryWording
		}
	}
}

// addWordings raises the wording of each row to that of its cell in one column. A
// label that every row has, as in an extract of larger statistics, tells nothing.
func (f *totalFinder) addWordings(c *column) {
	own := slices.Repeat([]wording{noWording}, len(f.rows))
	values, filled := f.numbers[c], 0
	for i, row := range f.rows {
		if values != nil && !math.IsNaN(values[row]) {
			continue
		}
		if text := f.text(row, c); text != "" && (values == nil || !written.IsMissing(text)) {
			own[i] = wordingOf(text)
			filled++
		}
	}
	f.isUsuallyFilled[c] = 2*filled >= len(f.rows)
	isOnAll := !slices.ContainsFunc(own, func(w wording) bool { return w < partlyTotal })
	for i, wording := range own {
		if isOnAll {
			wording = ordinaryWording
		}
		if f.wordings[i] == noWording || wording > max(f.wordings[i], noWording) {
			f.wordings[i] = wording
		}
	}
}

func (f *totalFinder) totalLabelOf(row int) string {
	for _, c := range f.columns {
		if text := f.text(row, c); wordingOf(text) != ordinaryWording {
			return text
		}
	}
	return f.label(row)
}

func (f *totalFinder) isAtEdge(i int) bool { return i == 0 || i == len(f.rows)-1 }

type verdict int

const (
	notTotal verdict = iota
	maybeTotal
	surelyTotal
)

func (f *totalFinder) judge(i int) verdict {
	sum, below := f.bestSum(i, -1), f.bestSum(i, +1)
	if below.isBetterThan(sum) {
		sum = below
	}
	switch f.wordings[i] {
	case onlyTotal:
		if sum.rows > 1 || sum.isBroad || f.lacksLabels(i) || f.isLargestAtEdge(i) {
			return surelyTotal
		}
		return maybeTotal
	case partlyTotal:
		return f.judgePartlyTotal(i, sum)
	}
	return f.judgeByFigures(i, sum)
}

// judgePartlyTotal is stricter in a large table, where a product with Total in its name
// is on many rows, and some of those add up by accident.
func (f *totalFinder) judgePartlyTotal(i int, sum agreement) verdict {
	isSmall := len(f.rows) <= smallTable
	addsUp := sum.rows > 1 && (sum.isWhole || sum.isBroad && isSmall)
	switch {
	case addsUp, sum.isBroad && f.lacksLabels(i), f.isUnmistakable(sum):
		return surelyTotal
	case f.lacksLabels(i), f.isLargestAtEdge(i), isSmall && readsAsTotal(f.totalLabelOf(f.rows[i])):
		return maybeTotal
	}
	return notTotal
}

func (f *totalFinder) judgeByFigures(i int, sum agreement) verdict {
	isUnlabelled, isOfMany := f.wordings[i] == noWording, sum.isWhole && sum.rows > 2
	switch {
	case sum.rows < 2 || !sum.isBroad:
		return notTotal
	case sum.isWhole && isUnlabelled, isOfMany && sum.digits >= strongEvidence:
		return surelyTotal
	case isUnlabelled, isOfMany, f.isUnmistakable(sum):
		return maybeTotal
	}
	return notTotal
}

// isUnmistakable reports whether more digits agree than would by accident, given that
// every row was tried against every run of rows beside it.
func (f *totalFinder) isUnmistakable(sum agreement) bool {
	chance := 2*math.Log10(float64(len(f.rows))) + 1
	return sum.rows > 1 && sum.isBroad && sum.digits >= max(strongEvidence, chance)
}

// readsAsTotal tells "Total revenue" and "資産合計" from "Colgate Total" and "時計", as
// far as words can.
func readsAsTotal(label string) bool {
	label = identifier(label)
	first, _, _ := strings.Cut(label, "_")
	return first == "total" || first == "subtotal" || strings.HasSuffix(label, "合計") || strings.HasSuffix(label, "小計")
}

// lacksLabels reports whether a row leaves blank some text or date that its neighbour has.
func (f *totalFinder) lacksLabels(i int) bool {
	row, neighbour := f.rows[i], f.rows[max(i-1, 1-i)]
	return slices.ContainsFunc(f.columns, func(c *column) bool {
		return c.kind != numberKind && f.text(row, c) == "" && f.text(neighbour, c) != "" && f.isUsuallyFilled[c]
	})
}

// isLargestAtEdge reports whether a row is first or last and has the largest figure in
// some column, as even a total that is out of date has.
func (f *totalFinder) isLargestAtEdge(i int) bool {
	row := f.rows[i]
	return f.isAtEdge(i) && slices.ContainsFunc(f.amounts, func(c *column) bool {
		values := f.numbers[c]
		isAsLarge := func(other int) bool { return other != row && values[other] >= values[row] }
		return !math.IsNaN(values[row]) && !isCounter(values, f.rows) && !slices.ContainsFunc(f.rows, isAsLarge)
	})
}

// isCounter reports whether a column only rises from row to row, as ids and years do,
// so that its last value is the largest whatever that row is.
func isCounter(values []float64, rows []int) bool {
	return len(rows) > 3 && slices.IsSortedFunc(rows, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
}

// An agreement says how well a row's figures match the sums of a run of rows beside it.
type agreement struct {
	// rows is the length of the run, and zero if no run matches.
	rows int
	// digits counts those that agree, over all columns.
	digits float64
	// isBroad is true if at least half of the row's figures agree. Rates never do.
	isBroad bool
	// isWhole is true if the run is all the other rows.
	isWhole bool
}

func (a agreement) isBetterThan(b agreement) bool {
	if a.rows > 1 != (b.rows > 1) {
		return a.rows > 1
	}
	return a.digits > b.digits || a.digits == b.digits && a.isWhole
}

// bestSum tries the runs of rows that start next to a row and go up or down from it.
// They step over the totals that have been found.
func (f *totalFinder) bestSum(i, step int) (best agreement) {
	reach := f.reach
	if f.isAtEdge(i) {
		reach = len(f.rows)
	}
	sums := make([]runningSum, 0, len(f.amounts))
	for _, c := range f.amounts {
		if values := f.numbers[c]; !math.IsNaN(values[f.rows[i]]) && values[f.rows[i]] != 0 {
			sums = append(sums, runningSum{values: values, target: values[f.rows[i]], unit: math.Pow10(-c.precision.places)})
		}
	}
	rows := 0
	for j := i + step; j >= 0 && j < len(f.rows) && reach > 0; j, reach = j+step, reach-1 {
		if f.roles[f.rows[j]] == totalRow {
			continue
		}
		rows++
		run, matches := agreement{rows: rows}, 0
		for k := range sums {
			if digits := sums[k].add(f.rows[j], rows); digits > 0 {
				run.digits += digits
				matches++
			}
		}
		if matches == 0 {
			continue
		}
		run.isBroad, run.isWhole = 2*matches >= len(sums), f.isAtEdge(i) && f.isLastData(j, step)
		if run.isBetterThan(best) {
			best = run
		}
	}
	return best
}

// isLastData reports whether only totals lie beyond a row.
func (f *totalFinder) isLastData(j, step int) bool {
	for j += step; j >= 0 && j < len(f.rows); j += step {
		if f.roles[f.rows[j]] != totalRow {
			return false
		}
	}
	return true
}

// A runningSum adds up one column, to see whether it comes to a target.
type runningSum struct {
	values []float64
	// unit is the last decimal place that the column is written to.
	target, unit float64

	sum     float64
	addends int
}

// add adds a row, and returns how many digits of the target the sum now agrees with.
// It allows for figures that were each rounded.
func (s *runningSum) add(row, rows int) (digits float64) {
	if value := s.values[row]; !math.IsNaN(value) && value != 0 {
		s.sum += value
		s.addends++
	}
	size, off := math.Abs(s.target), math.Abs(s.sum-s.target)
	if off > size/1000 || off > s.unit*math.Sqrt(float64(s.addends))+size*1e-12 || s.addends < min(rows, 2) {
		return 0
	}
	// The zeros of a round number agree too easily to count.
	place := s.unit
	for off < place/2 && place*10 <= size && math.Abs(math.Remainder(size, place*10)) < s.unit/2 {
		place *= 10
	}
	return max(1, math.Log10(size/max(place, 2*off)))
}
