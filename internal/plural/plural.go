// Package plural counts things in English.
package plural

import "strconv"

// Count writes a number and a noun that takes an s, as "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
