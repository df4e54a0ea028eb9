package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/quantity"
)

// A period is a year that a sentence or a label names.
type period struct {
	// year is one of the calendar, or thisYear or lastYear.
	year int
	// start and end are where it is written.
	start, end int
	// isFiscal is set for one such as "fiscal 2023" or "2023年度".
	isFiscal bool
	// endsEarly is set for one with a month from January to March. As a fiscal year,
	// it can go by the year before.
	endsEarly bool
}

// The years of a Japanese statement, which may name no others.
const (
	thisYear = -1
	lastYear = -2
)

var (
	fiscalYear = sync.OnceValue(func() cues { return newCues(`\b(?:fiscal|financial)(?: year)?|\bFY`, ` ?年度| (?:fiscal|financial)`) })
	otherYear  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:following|next|previous|prior|preceding|last) (?:fiscal )?year|year (?:later|earlier|before|ago)|[翌前昨来][年期]`)
	})
	relative = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)([当今]|前)(?:期|年度|連結 ?会計 ?年度|事業 ?年度)|\b(?:(current)|previous|prior) (?:fiscal |financial )?year`)
	})
)

// periodsIn returns the years that text names, in order, and then any such as "当期".
func periodsIn(text string) []period {
	var periods []period
	numbers := quantity.Find(text)
	for i, n := range numbers {
		if n.Year() == 0 {
			continue
		}
		p := period{year: n.Year(), start: n.Start, end: n.End, isFiscal: fiscalYear().match(around(text, n.Start, n.End))}
		for _, near := range numbers[max(0, i-2):min(len(numbers), i+2)] {
			isBeside := near.End >= n.Start-len(" 31, ") && near.Start <= n.End+len("年 ")
			p.endsEarly = p.endsEarly || near.Form == quantity.Month && near.Value <= 3 && isBeside
		}
		periods = append(periods, p)
	}
	for _, at := range relative().FindAllStringSubmatchIndex(text, -1) {
		p := period{year: lastYear, start: at[0], end: at[1]}
		if at[4] >= 0 || at[2] >= 0 && !strings.HasPrefix(text[at[2]:], "前") {
			p.year = thisYear
		}
		periods = append(periods, p)
	}
	return periods
}

// mayMean reports whether a sentence's period can be that of a label.
func (p period) mayMean(label period) bool {
	return p.year == label.year || p.isFiscal && label.endsEarly && label.year == p.year+1 ||
		p.endsEarly && label.isFiscal && label.year == p.year-1
}

// anyMeans reports whether one of a sentence's periods can be one of a label's.
func anyMeans(said, labelled []period) bool {
	return slices.ContainsFunc(said, func(p period) bool { return slices.ContainsFunc(labelled, p.mayMean) })
}

// without returns the periods whose years are not among others.
func without(periods, others []period) []period {
	return slices.DeleteFunc(slices.Clone(periods), func(p period) bool {
		return slices.ContainsFunc(others, func(other period) bool { return other.year == p.year })
	})
}
