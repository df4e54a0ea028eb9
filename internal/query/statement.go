package query

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const maxSQLBytes = 100_000

// A statement is SQL that has been looked at only as far as its tokens. SQLite is
// the one to parse it.
type statement struct {
	// sql has no semicolon at its end.
	sql    string
	tokens []string
	// offsets holds where each token starts in sql.
	offsets []int
	// describes is set for a question about the tables themselves, and subject is the
	// table or file that it names, if any.
	describes bool
	subject   string
}

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" + `|\[[^\]]*\]|[\w$\x{80}-\x{10FFFF}]+|\S`)
})

func parseStatement(sql string) (statement, error) {
	if len(sql) > maxSQLBytes {
		return statement{}, fmt.Errorf("the SQL is over %d bytes", maxSQLBytes)
	}
	if strings.ContainsRune(sql, 0) {
		return statement{}, errors.New("the SQL has a NUL character in it")
	}
	var s statement
	var ended bool
	for _, at := range tokenPattern().FindAllStringIndex(sql, -1) {
		switch token := sql[at[0]:at[1]]; {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*"):
		case token == ";":
			ended = true
		case ended:
			return statement{}, errors.New("give one statement at a time")
		default:
			s.sql, s.tokens, s.offsets = sql[:at[1]], append(s.tokens, token), append(s.offsets, at[0])
		}
	}
	err := s.classify()
	return s, err
}

// classify takes the ways in which other databases ask what tables there are, since
// those are what people and models try first.
func (s *statement) classify() error {
	var words []string
	for _, token := range s.tokens {
		words = append(words, strings.ToLower(token))
	}
	starts := func(start ...string) bool { return len(words) >= len(start) && slices.Equal(words[:len(start)], start) }
	subjectFrom := func(token int) {
		s.describes = true
		if token < len(s.tokens) {
			s.subject = unquote(s.sql[s.offsets[token]:]) // A file's name may be several tokens.
		}
	}
	switch {
	case len(words) == 0, starts("show", "tables"), starts(".", "tables"), starts("pragma", "table_list"),
		slices.Contains(words, "sqlite_master"), slices.Contains(words, "sqlite_schema"), slices.Contains(words, "information_schema"):
		s.describes = true
	case starts("describe"), starts("desc"):
		subjectFrom(1)
	case starts(".", "schema"):
		subjectFrom(2)
	case starts("pragma", "table_info", "(") && len(words) == 5:
		s.describes, s.subject = true, unquote(s.tokens[3])
	case !starts("select") && !starts("with") && !starts("values"):
		return errReadOnly
	}
	return nil
}

var errReadOnly = errors.New("the tables are read-only: use SELECT, SHOW TABLES or DESCRIBE name")

// names reports whether a name is in the statement, with or without quotes.
func (s statement) names(name string) bool {
	return slices.ContainsFunc(s.tokens, func(token string) bool { return strings.EqualFold(unquote(token), name) })
}

// quotes reports whether a name is in the statement within quotes.
func (s statement) quotes(name string) bool {
	return slices.ContainsFunc(s.tokens, func(token string) bool { return token != name && unquote(token) == name })
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func unquote(token string) string {
	if len(token) < 2 {
		return token
	}
	open, inside, end := token[:1], token[1:len(token)-1], token[len(token)-1:]
	switch {
	case open == "[" && end == "]":
		return inside
	case open == end && strings.ContainsAny(open, "\"'`"):
		return strings.ReplaceAll(inside, open+open, open)
	}
	return token
}
