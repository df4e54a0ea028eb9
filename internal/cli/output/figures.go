package output

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/plural"
)

// Separator stands between the parts of a line of figures.
const Separator = " · "

// Totals is the cost, cache share, turns and time of a run.
func Totals(res *shirabe.Result) string {
	return strings.Join([]string{
		Spend(res.Spend()), Percent(res.Usage.CacheShare()) + " cached", plural.Count(res.Turns, "turn"), Elapsed(res.Millis),
	}, Separator)
}

// Percent writes a share from 0 to 1.
func Percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// Spend writes what was billed and, if there is any, what lost requests may have
// cost on top of that.
func Spend(s shirabe.Spend) string {
	if s.Unconfirmed == 0 {
		return Price(s.Cost, s.Estimated)
	}
	return Price(s.Cost, s.Estimated) + " + " + Dollars(s.Unconfirmed) + " unconfirmed"
}

// Price is [Dollars] for an amount that may be an estimate.
func Price(amount float64, estimated bool) string {
	if estimated {
		return "about " + Dollars(amount)
	}
	return Dollars(amount)
}

// Dollars writes an amount, with more decimals if it is below a dollar.
func Dollars(amount float64) string {
	switch {
	case amount < 0:
		return "-" + Dollars(-amount)
	case amount < 1:
		return fmt.Sprintf("$%.4f", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// Elapsed writes a time, rounded to suit its length.
func Elapsed(millis int64) string {
	d := time.Duration(millis) * time.Millisecond
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	}
	return d.String()
}

// MinuteFormat is the layout of a time in a list.
const MinuteFormat = "2006-01-02 15:04"

// JoinKnown joins the parts that are not empty.
func JoinKnown(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), Separator)
}
