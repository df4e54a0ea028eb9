package secret

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// findColumns finds the secrets in tables, by the name at the head of their column
// or beside them. A table is CSV, TSV or Markdown, which is what the tables of all
// other formats are read as.
func findColumns(text string) []finding {
	var findings []finding
	for start := 0; start < len(text); {
		end := skip(text, start, isWithinLine)
		next := end + 1
		if mentionsSecret(text[start:end]) {
			found, tableEnd := findInTableAt(text, span{start, end})
			findings = append(findings, found...)
			next = max(next, tableEnd)
		}
		start = next
	}
	return findings
}

func isWithinLine(c byte) bool { return c != '\n' }

// mentionsSecret is a quick test that every line with the name of a secret passes.
func mentionsSecret(line string) bool {
	for i := range len(line) {
		var words []string
		switch line[i] {
		case 'p', 'P':
			words = []string{"pass", "pw"}
		case 's', 'S':
			words = []string{"secret"}
		case 't', 'T':
			words = []string{"token", "totp"}
		case 'k', 'K':
			words = []string{"key"}
		}
		for _, word := range words {
			if len(line)-i >= len(word) && line[i+1]|0x20 == word[1] && strings.EqualFold(line[i:i+len(word)], word) {
				return true
			}
		}
	}
	return slices.ContainsFunc(passwordWords[:], func(word string) bool { return strings.Contains(line, word) })
}

// passwordWords are the names of a password that [kindOfName] does not know.
var passwordWords = [...]string{"パスワード", "ﾊﾟｽﾜｰﾄﾞ", "暗証番号", "ＰＷ"}

// findInTableAt returns the secrets that a line names, and the end of the rows that it heads.
func findInTableAt(text string, line span) (findings []finding, end int) {
	for _, t := range tablesThatMayHave(text, line) {
		header, next := t.row(line.start, line.end)
		if value := valueBesideName(text, header); value.size() > 0 {
			return []finding{{value}}, 0
		}
		if t.isHeader(header, line) {
			return t.secretsBelow(header, next)
		}
	}
	return nil, 0
}

// valueBesideName returns the secret in a row such as "| Password | hunter2 |".
func valueBesideName(text string, cells []span) span {
	if len(cells) != 2 || cells[0].size() == 0 {
		return span{}
	}
	kind, value := kindOfColumn(cells[0].of(text)), cells[1].of(text)
	isType := strings.HasSuffix(value, ")") // such as varchar(255)
	if kind == ordinaryName || isType || looksLikeCode(value) || !(setting{kind: kind, value: value}).isSecret() {
		return span{}
	}
	return cells[1]
}

// kindOfColumn is [kindOfName] for a label, which may have spaces and a remark in brackets.
func kindOfColumn(label string) nameKind {
	const mostWords = 3
	if remark := strings.IndexAny(label, "(（"); remark > 0 {
		label = label[:remark]
	}
	words := strings.FieldsFunc(strings.Trim(label, "*`:："), func(c rune) bool { return c == ' ' || c == '_' })
	if len(words) == 0 || len(words) > mostWords {
		return ordinaryName
	}
	name := strings.Join(words, "_")
	switch {
	case isOneOf(words[0], "has", "is", "needs", "requires", "forgot", "forgotten", "reset", "change", "wrong"), endsWithWord(name, "pass"):
		return ordinaryName // It counts or marks something.
	case endsWith(name, passwordWords[:]...), endsWithWord(name, "pw", "pwd", "passcode"):
		return passwordName
	case endsWithWord(name, "totp"):
		return tokenName
	}
	if kind := kindOfName(name); kind == passwordName || kind == tokenName {
		return kind
	}
	return ordinaryName
}

func isOneOf(word string, words ...string) bool {
	return slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(word, other) })
}

// isHeader reports whether cells name columns, of which one holds secrets. A cell
// of data can say "password" too, so they must be the first row of their table, or
// name an account as well.
func (t table) isHeader(cells []span, line span) bool {
	anyLabel := func(is func(label string) bool) bool {
		return slices.ContainsFunc(cells, func(cell span) bool { return cell.size() > 0 && is(cell.of(t.text)) })
	}
	if len(cells) < 2 || !t.isMarkdown && anyLabel(isNoLabel) || !anyLabel(isSecretLabel) {
		return false
	}
	// Prose and code have a space after each comma, and tables seldom do.
	mayBeProse := !t.isMarkdown && strings.Contains(line.of(t.text), string(t.delimiter)+" ")
	return anyLabel(isAccountLabel) || !mayBeProse && t.isFirstRow(line)
}

// isNoLabel reports whether a cell holds a number, code or a long text.
func isNoLabel(cell string) bool {
	const longest = 60
	isNumber := !strings.ContainsFunc(cell, unicode.IsLetter) && hasAny(cell, isDigit)
	return isNumber || strings.ContainsAny(cell, `"={}<>;`) || utf8.RuneCountInString(cell) > longest
}

func isSecretLabel(label string) bool { return kindOfColumn(label) != ordinaryName }

func isAccountLabel(label string) bool {
	label = strings.Join(strings.FieldsFunc(label, func(c rune) bool { return c == ' ' || c == '_' || c == '-' }), "")
	return isOneOf(label, "id", "user", "username", "userid", "login", "loginid", "loginname", "account", "email",
		"ＩＤ", "ユーザー", "ユーザー名", "ユーザ名", "ユーザーID", "ユーザID", "ログインID", "アカウント", "アカウント名", "メールアドレス")
}

// secretsBelow returns those in the rows that begin at an offset, and where the rows end.
func (t table) secretsBelow(header []span, start int) (findings []finding, end int) {
	kinds := make([]nameKind, len(header))
	for i, cell := range header {
		kinds[i] = kindOfColumn(cell.of(t.text))
	}
	values := make([][]span, len(header))
	end = start
	for cells, next := range t.rowsFrom(start, len(header)) {
		for i, cell := range cells[:min(len(cells), len(header))] {
			if kinds[i] != ordinaryName && cell.size() > 0 {
				values[i] = append(values[i], cell)
			}
		}
		end = next
	}
	for i, column := range values {
		findings = append(findings, t.secretsAmong(column, kinds[i])...)
	}
	return findings, end
}

// secretsAmong judges a token by itself. A password can be any text, so all of a
// column is masked once one of its values is more than a remark about passwords.
func (t table) secretsAmong(column []span, kind nameKind) (findings []finding) {
	const shortest = 4
	holdsPasswords := kind == passwordName && slices.ContainsFunc(column, func(cell span) bool {
		value := cell.of(t.text)
		return literal(kind, value).isSecret() || len(value) >= shortest && looksRandom(value) && !strings.Contains(value, " ") && !isPlaceholder(value)
	})
	for _, cell := range column {
		value := cell.of(t.text)
		isMasked := strings.Trim(strings.TrimPrefix(value, Mark), "*\r\n") == ""
		if holdsPasswords && len(value) >= shortest && !isMasked || (setting{kind: kind, value: value}).isSecret() {
			findings = append(findings, linesOf(t.text, cell))
		}
	}
	return findings
}

// linesOf cuts a cell at its line breaks.
func linesOf(text string, cell span) (lines finding) {
	for start := cell.start; start < cell.end; {
		end := skip(text[:cell.end], start, isWithinLine)
		if end > start {
			lines = append(lines, span{start, end})
		}
		start = end + 1
	}
	return lines
}
