// Package isodate reads the date on which a document says that it was published.
package isodate

import (
	"regexp"
	"strconv"
	"sync"
	"time"

	"golang.org/x/text/width"
)

var yearFirst = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)|(\d\d)(\d\d))`)
})

// Parse returns the date that s starts with as YYYY-MM-DD, in the zone it was
// written in. It returns "" for anything else, including 01/02/2024, which
// could be either of two days.
func Parse(s string) string {
	if m := yearFirst().FindStringSubmatch(width.Fold.String(s)); m != nil {
		if year, _ := strconv.Atoi(m[1]); year < 1000 { // 0001-01-01 stands for "none"
			return ""
		}
		s = m[1] + "-" + m[2] + m[4] + "-" + m[3] + m[5]
	}
	for _, layout := range []string{"2006-1-2", "January 2, 2006", "Jan 2, 2006", "2 January 2006", "2 Jan 2006", time.RFC1123, time.RFC1123Z} {
		if t, err := time.Parse(layout, s); err == nil {
			return t.Format(time.DateOnly)
		}
	}
	return ""
}
