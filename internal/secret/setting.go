package secret

import (
	"slices"
	"strings"
)

// The longest name and value of a setting.
const (
	maxName  = 80
	maxValue = 4 << 10
)

// findSettings finds the secrets that have no form of their own, by what they
// are called: in .env, JSON, YAML, INI and XML files, in source code, on command
// lines, in headers and in URLs.
func findSettings(text string) []finding {
	var findings []finding
	isWebKey := strings.Contains(text, `"kty"`)
	for i := 1; i < len(text); i++ {
		var value span
		switch text[i] {
		case ':', '=':
			value = valueAfterSign(text, i, isWebKey)
		case '>':
			value = valueOfElement(text, i)
		case '-':
			value = valueOfFlag(text, i)
		}
		if value.size() > 0 {
			findings = append(findings, finding{value})
			i = value.end
		}
	}
	return findings
}

// valueAfterSign returns the secret that follows a colon or an equals sign, if any.
func valueAfterSign(text string, sign int, isWebKey bool) span {
	if strings.HasPrefix(text[sign:], "://") {
		return passwordInURL(text, sign+len("://"))
	}
	name := nameBefore(text, sign)
	if name.size() == 0 {
		return span{}
	}
	kind := kindOfName(name.of(text))
	if isWebKey && slices.Contains([]string{"d", "p", "q", "dp", "dq", "qi", "k"}, name.of(text)) {
		kind = keyName
	}
	if kind == ordinaryName {
		return span{}
	}
	start := sign + 1
	if strings.HasPrefix(text[sign:], ":=") || strings.HasPrefix(text[sign:], "=>") {
		start++
	}
	value, isQuoted := valueAt(text, skip(text, start, isBlank))
	if kind == headerName {
		return credentialInHeader(text, value.start)
	}
	s := setting{kind: kind, value: value.of(text), isLiteral: isQuoted}
	isTight := text[sign] == '=' && name.end == sign && start == skip(text, start, isBlank)
	inCapitals := !hasAny(name.of(text), isLower)
	switch {
	case isQuoted:
		s.isVariable = inCapitals && (isTight || kind == passwordName)
	case isTight && inCapitals:
		s.isLiteral = !strings.ContainsAny(s.value, "([") || !looksLikeCode(s.value)
		s.isVariable = s.isLiteral
	case isTight && name.start > 0 && strings.IndexByte("?&;:", text[name.start-1]) >= 0:
		value.end = skip(text[:value.end], value.start, func(c byte) bool { return c != '&' && c != ';' })
		s.value = value.of(text) // a parameter of a URL or of a connection string
	case isTight && strings.HasPrefix(name.of(text), "-"):
	case !startsLine(text, name.start) || !endsLine(text, value.end) || looksLikeCode(s.value):
		return span{}
	default:
		s.isLiteral = text[sign] == ':' && kind == passwordName // as in YAML
	}
	if !s.isSecret() {
		return span{}
	}
	return value
}

// nameBefore returns the name that a sign gives a value to, without its quotes.
func nameBefore(text string, sign int) span {
	from := max(0, sign-maxName)
	before := text[from:sign]
	end := skipBack(before, len(before), isBlank)
	end = skipBack(before, end, func(c byte) bool { return isQuote(c) || c == '\\' || c == ']' })
	start := skipBack(before, end, isDotted)
	if start < end && isEscaped(before, start) {
		start++
	}
	return span{from + start, from + end}
}

// valueAt returns what is in the quotes at an offset, or else the word there.
func valueAt(text string, start int) (value span, isQuoted bool) {
	text = text[:min(len(text), start+maxValue)]
	opening := skip(text, start, func(c byte) bool { return c == '\\' }) // JSON within JSON
	if opening == len(text) || !isQuote(text[opening]) {
		end := skip(text, start, func(c byte) bool { return !isSpace(c) && !isQuote(c) })
		if lineBreak := strings.Index(text[start:end], `\n`); lineBreak >= 0 {
			end = start + lineBreak
		}
		if end == start+maxValue {
			end = max(start, skipBack(text, end, isBeyondASCII)) // so that no character is cut
		}
		return span{start, end}, false
	}
	quote := text[start : opening+1]
	value.start = opening + 1
	for value.end = value.start; value.end < len(text) && text[value.end] != '\n'; value.end++ {
		if strings.HasPrefix(text[value.end:], quote) {
			return value, true
		}
		if text[value.end] == '\\' {
			value.end++
		}
	}
	return span{value.start, value.start}, true
}

// startsLine allows for indentation, a list's dash, a comment and a diff's mark.
func startsLine(text string, i int) bool {
	i = skipBack(text, i, func(c byte) bool { return isBlank(c) || strings.IndexByte("+-#/:", c) >= 0 })
	return i == 0 || text[i-1] == '\n' || isEscaped(text, i-1) || strings.HasSuffix(text[:i], "export")
}

func endsLine(text string, i int) bool {
	i = skip(text, i, isBlank)
	return i == len(text) || strings.IndexByte("\r\n#\\", text[i]) >= 0
}

// looksLikeCode reports whether a value without quotes is an expression.
func looksLikeCode(value string) bool {
	if value == "" || strings.IndexByte(",;:({[)]}>", value[len(value)-1]) >= 0 || strings.IndexByte("&*!", value[0]) >= 0 {
		return true
	}
	isName := skip(value, 0, isDotted) == len(value) && !isDigit(value[0])
	isCompound := isName && strings.ContainsAny(value, "._") && !hasAny(value, isDigit)
	isType := isName && (strings.HasSuffix(value, "Token") || strings.HasSuffix(value, "Key"))
	return isCompound || isType || strings.Contains(value, "].") || strings.Contains(value, ").")
}

// passwordInURL returns the password of "user:password@host" at an offset.
func passwordInURL(text string, start int) span {
	end := skip(text[:min(len(text), start+maxValue)], start, func(c byte) bool { return !isSpace(c) && !isQuote(c) && c != '/' })
	colon, at := strings.IndexByte(text[start:end], ':'), strings.LastIndexByte(text[start:end], '@')
	if colon < 0 || at < colon {
		return span{}
	}
	password := span{start + colon + 1, start + at}
	if !literal(passwordName, password.of(text)).isSecret() {
		return span{}
	}
	return password
}

// credentialInHeader returns what follows "Bearer" or the like at an offset.
func credentialInHeader(text string, start int) span {
	afterScheme := skip(text, start, isLetter)
	hasScheme := afterScheme < len(text) && text[afterScheme] == ' '
	if hasScheme {
		start = afterScheme + 1
	}
	credential := span{start, skip(text, start, isAnyBase64)}
	if !(setting{kind: tokenName, value: credential.of(text), isLiteral: hasScheme}).isSecret() {
		return span{}
	}
	return credential
}

// valueOfElement returns the secret in "<password>...</", given its first ">".
func valueOfElement(text string, sign int) span {
	name := nameBefore(text, sign)
	if name.start == 0 || text[name.start-1] != '<' {
		return span{}
	}
	kind := kindOfName(name.of(text))
	if kind == ordinaryName {
		return span{}
	}
	value := span{sign + 1, skip(text, sign+1, func(c byte) bool { return c != '<' && c != '\n' })}
	if !strings.HasPrefix(text[value.end:], "</") || !literal(kind, value.of(text)).isSecret() {
		return span{}
	}
	return value
}

// valueOfFlag returns the secret after "--token" on a command line or in a list
// of arguments, given the flag's second dash.
func valueOfFlag(text string, dash int) span {
	if text[dash-1] != '-' || dash+1 == len(text) || !isLetter(text[dash+1]) {
		return span{}
	}
	name := span{dash + 1, skip(text[:min(len(text), dash+maxName)], dash+1, isURLSafe)}
	kind := kindOfName(name.of(text))
	if kind == ordinaryName {
		return span{}
	}
	start := skip(text, name.end, isBlank)
	if strings.HasPrefix(text[name.end:], `",`) {
		start = skip(text, name.end+len(`",`), isSpace)
	}
	value, _ := valueAt(text, start)
	if start == name.end || strings.HasPrefix(value.of(text), "-") || !(setting{kind: kind, value: value.of(text)}).isSecret() {
		return span{}
	}
	return value
}
