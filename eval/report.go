package eval

import (
	"math"
	"slices"

	"github.com/shirabe-agent/shirabe"
)

// Report compares settings on the cases that all of them finished.
type Report struct {
	Cases    int   `json:"cases"`
	Compared int   `json:"compared"`
	Rows     []Row `json:"settings"`
	// Best passed the most cases. Recommended is the cheapest setting that is not
	// measurably worse: its pass rate is within the best's interval, and a paired
	// sign test does not tell them apart at the 5% level. Both are nil if no case
	// was passed.
	Best        *Setting `json:"best"`
	Recommended *Setting `json:"recommended"`
	// Errors are the trials that an outage kept from being graded.
	Errors []Failure `json:"errors"`
	// Usage and Cost, in dollars, are those of all trials, compared or not.
	Usage shirabe.Usage `json:"usage"`
	Cost  float64       `json:"cost_usd"`
}

// Row is how one setting did.
type Row struct {
	Setting
	Passed int `json:"passed"`
	// Rate is the share passed, and Low and High its 95% Wilson interval.
	Rate float64 `json:"rate"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// ThinkingTokens and Millis are medians.
	ThinkingTokens int       `json:"thinking_tokens"`
	Millis         int       `json:"ms"`
	CostPerCase    float64   `json:"cost_per_case_usd"`
	Failures       []Failure `json:"failures"`

	passes []bool
}

// Failure is a case that did not pass.
type Failure struct {
	Case  string `json:"case"`
	Fault string `json:"fault"`
}

func newReport(cfg Config, trials [][]trial) *Report {
	r := &Report{Cases: len(cfg.Cases), Errors: []Failure{}}
	var compared []int
	for i, row := range trials {
		for _, t := range row {
			r.Usage = r.Usage.Add(t.usage)
			r.Cost += t.cost
			if !t.graded && t.fault != "" {
				r.Errors = append(r.Errors, Failure{cfg.Cases[i].Name, t.fault})
			}
		}
		if !slices.ContainsFunc(row, func(t trial) bool { return !t.graded }) {
			compared = append(compared, i)
		}
	}
	r.Compared = len(compared)
	for j, setting := range cfg.Settings {
		row := Row{Setting: setting, Failures: []Failure{}}
		var thinking, millis []int
		for _, i := range compared {
			t := trials[i][j]
			thinking = append(thinking, t.usage.ThinkingTokens)
			millis = append(millis, int(t.took.Milliseconds()))
			row.CostPerCase += t.cost / float64(len(compared))
			row.passes = append(row.passes, t.fault == "")
			if t.fault == "" {
				row.Passed++
			} else {
				row.Failures = append(row.Failures, Failure{cfg.Cases[i].Name, t.fault})
			}
		}
		row.ThinkingTokens = median(thinking)
		row.Millis = median(millis)
		row.Rate, row.Low, row.High = wilson(row.Passed, len(compared))
		r.Rows = append(r.Rows, row)
	}
	r.recommend()
	return r
}

func (r *Report) recommend() {
	best := &r.Rows[0]
	for i := range r.Rows {
		row := &r.Rows[i]
		if row.Passed > best.Passed || row.Passed == best.Passed && row.CostPerCase < best.CostPerCase {
			best = row
		}
	}
	if best.Passed == 0 {
		return
	}
	cheapest := best
	for i := range r.Rows {
		row := &r.Rows[i]
		asGood := row.Rate >= best.Low && signTest(best.passes, row.passes) > 0.05
		if asGood && row.CostPerCase < cheapest.CostPerCase {
			cheapest = row
		}
	}
	r.Best = &best.Setting
	r.Recommended = &cheapest.Setting
}

func median(values []int) int {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// wilson returns a pass rate, and the bounds of its 95% Wilson score interval.
func wilson(passed, total int) (rate, low, high float64) {
	if total == 0 {
		return 0, 0, 1
	}
	const z = 1.96
	n := float64(total)
	rate = float64(passed) / n
	centre := rate + z*z/(2*n)
	spread := z * math.Sqrt(rate*(1-rate)/n+z*z/(4*n*n))
	return rate, max(0, (centre-spread)/(1+z*z/n)), min(1, (centre+spread)/(1+z*z/n))
}

// signTest is the chance that a would win as many of the cases on which the two
// differ as it did, if they were equally good.
func signTest(a, b []bool) (p float64) {
	var wins, differ int
	for i := range a {
		if a[i] != b[i] {
			differ++
			if a[i] {
				wins++
			}
		}
	}
	logFactorial := func(n int) float64 {
		v, _ := math.Lgamma(float64(n + 1))
		return v
	}
	for k := wins; k <= differ; k++ {
		p += math.Exp(logFactorial(differ) - logFactorial(k) - logFactorial(differ-k) - float64(differ)*math.Ln2)
	}
	return p
}
