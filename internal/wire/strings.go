package wire

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Most of a run's bytes are strings in a few shapes of JSON. This file is the quick
// way to read one whose place is known. What it cannot be sure of is left to gjson.

// restOfString returns a string as it is written, from JSON that begins just after
// its opening quote.
func restOfString(json string) (escaped string, closed bool) {
	for end := 0; ; end++ {
		next := strings.IndexByte(json[end:], '"')
		if next < 0 {
			return "", false
		}
		end += next
		backslashes := end - len(strings.TrimRight(json[:end], `\`))
		if backslashes%2 == 0 {
			return json[:end], true
		}
	}
}

// unescape returns the text of a JSON string that has no quotes around it. It
// copies the text once, or not at all if there are no escapes.
func unescape(escaped string) (text string, ok bool) {
	plain, rest, found := strings.Cut(escaped, `\`)
	if !found {
		return escaped, true
	}
	var out strings.Builder
	out.Grow(len(escaped))
	for found {
		r, size := escapeAt(rest)
		if size == 0 {
			return "", false
		}
		out.WriteString(plain)
		out.WriteRune(r)
		plain, rest, found = strings.Cut(rest[size:], `\`)
	}
	out.WriteString(plain)
	return out.String(), true
}

// escapeAt reads what follows a backslash. The size is zero for a mistake, and
// for half of a surrogate pair.
func escapeAt(s string) (r rune, size int) {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	if s == "" {
		return 0, 0
	}
	if i := strings.IndexByte(letters, s[0]); i >= 0 {
		return rune(meanings[i]), 1
	}
	if s[0] != 'u' || len(s) < 5 {
		return 0, 0
	}
	code, err := strconv.ParseUint(s[1:5], 16, 16)
	if err != nil || !utf8.ValidRune(rune(code)) {
		return 0, 0
	}
	return rune(code), 5
}
