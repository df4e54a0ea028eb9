package search

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var dateLayouts = []string{
	time.RFC1123, time.RFC1123Z, "Jan 2, 2006", "January 2, 2006", "2 Jan 2006", "2 January 2006", "2006/1/2", "2006年1月2日", "2006-1-2",
}

// readDate returns the zero time for a date in none of the providers' forms.
func readDate(text string) time.Time {
	text = oneLine(text)
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t
		}
	}
	t, _ := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))])
	return t
}

// latestDate returns the last day on which a result with that date can have been
// published, or the zero time if the date says nothing. A result is dropped only
// if even that day is too early.
func latestDate(text string, now time.Time) time.Time {
	if exact := readDate(text); !exact.IsZero() {
		return exact
	}
	text = oneLine(text)
	for _, layout := range []string{"Jan 2006", "January 2006", "2006年1月", "2006-01"} {
		if month, err := time.Parse(layout, text); err == nil {
			return month.AddDate(0, 1, -1)
		}
	}
	if year, err := time.Parse("2006", text); err == nil {
		return year.AddDate(1, 0, -1)
	}
	if age, ok := leastAge(text); ok {
		return now.Add(-age)
	}
	return time.Time{}
}

const day = 24 * time.Hour

// ageUnits are the shortest that each unit can be.
var ageUnits = map[string]time.Duration{
	"hour": time.Hour, "day": day, "week": 7 * day, "month": 28 * day, "year": 365 * day,
	"時間": time.Hour, "日": day, "週間": 7 * day, "月": 28 * day, "年": 365 * day,
}

var agePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:about |over )?(\d{1,3}|an?|one) ?[かヶカヵ]?(hour|day|week|month|year|時間|日|週間|月|年)(?:s? ago|前)$`)
})

// leastAge reads an age such as "3 years ago" or "3 か月前".
func leastAge(text string) (time.Duration, bool) {
	match := agePattern().FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, false
	}
	count, err := strconv.Atoi(match[1])
	if err != nil {
		count = 1 // It is a word for one.
	}
	const century = 100 * 365 * day // A Duration cannot hold three.
	unit := ageUnits[match[2]]
	return min(time.Duration(count), century/unit) * unit, true
}

// showDate falls back on the provider's words, such as "3 days ago".
func showDate(given string) string {
	if date := readDate(given); !date.IsZero() {
		return date.Format(time.DateOnly)
	}
	return clip(oneLine(given), 30)
}
