package secret

import (
	"slices"
	"strings"
)

// nameKind is what the name of a setting says of its value.
type nameKind int

const (
	ordinaryName nameKind = iota
	passwordName          // chosen by a person, so it can be any word
	tokenName             // generated, or at least not a plain word
	keyName               // secret only if long and random, as most keys are of maps
	headerName            // a scheme such as Bearer, and then a token
)

// kindOfName goes by the end of a name, in any case and with any separators:
// DB_PASSWORD and dbPassword are passwords, and PASSWORD_FILE is not.
func kindOfName(name string) nameKind {
	name = strings.TrimRight(name, "0123456789_")
	switch {
	case name == "PWD", name == "OLDPWD", endsWith(name, "pagetoken", "page_token", "nexttoken", "next_token"):
		return ordinaryName
	case endsWith(name, "password", "passwd", "passphrase"), endsWithWord(name, "pwd"), len(name) > len("pass") && endsWithWord(name, "pass", "pw"):
		return passwordName
	case endsWith(name, "authorization"):
		return headerName
	case endsWith(name, "secret", "token", "apikey", "keybase"):
		return tokenName
	case endsWithWord(name, "auth", "credential", "credentials", "pat"):
		return keyName
	case endsWith(name, "key"):
		return kindOfKey(strings.TrimRight(name[:len(name)-len("key")], "_-."), !hasAny(name, isLower))
	case !hasAny(name, isLower) && (strings.Contains(name, "SECRET") || strings.Contains(name, "PASSWORD") || strings.Contains(name, "TOKEN_") || strings.HasSuffix(name, "_SALT")):
		return keyName // such as SECRET_KEY_BASE, or TOKEN_STAGING
	}
	return ordinaryName
}

// kindOfKey judges a name that ends in "key", by what comes before that.
func kindOfKey(purpose string, inCapitals bool) nameKind {
	switch {
	case endsWith(purpose, "public", "pub", "publishable"):
		return ordinaryName
	case endsWith(purpose, "api", "secret", "access", "private", "auth", "master", "signing", "encryption", "license", "subscription"):
		return tokenName
	case inCapitals && purpose != "":
		return keyName
	}
	return ordinaryName
}

func endsWith(name string, endings ...string) bool {
	for _, ending := range endings {
		if len(name) >= len(ending) && strings.EqualFold(name[len(name)-len(ending):], ending) {
			return true
		}
	}
	return false
}

// endsWithWord is [endsWith] for endings that other words have too, as "bypass" does.
func endsWithWord(name string, words ...string) bool {
	for _, word := range words {
		if !endsWith(name, word) {
			continue
		}
		start := len(name) - len(word)
		if start == 0 || !isLetter(name[start-1]) || isLower(name[start-1]) && isUpper(name[start]) {
			return true
		}
	}
	return false
}

// A setting is a value whose name says that it may be a secret.
type setting struct {
	kind  nameKind
	value string
	// isLiteral is set if the value cannot be an expression.
	isLiteral bool
	// isVariable is set for a variable of the environment, whose value is never a
	// label or a message.
	isVariable bool
}

func literal(kind nameKind, value string) setting {
	return setting{kind: kind, value: value, isLiteral: true}
}

func (s setting) isSecret() bool {
	const shortestPassword, shortestToken, shortestKey = 4, 8, 16
	isText := strings.Contains(s.value, " ") || hasAny(s.value, isBeyondASCII)
	switch {
	case len(s.value) < shortestPassword || isPlaceholder(s.value):
		return false
	case s.kind == passwordName && isText:
		// Most are labels and messages, such as "Enter your password".
		return s.isVariable && !isLabel(s.value)
	case s.kind == passwordName:
		return looksRandom(s.value) || s.isLiteral && !isLabel(s.value)
	case isText || isAddress(s.value):
		return false
	case s.kind == keyName:
		return len(s.value) >= shortestKey && looksRandom(s.value)
	case len(s.value) < shortestToken:
		return false
	}
	isChosenPhrase := s.isVariable || s.isLiteral && len(s.value) >= shortestKey
	return looksRandom(s.value) || isChosenPhrase && !isLabel(s.value)
}

// isPlaceholder reports whether a value only stands for a secret, as ${TOKEN},
// <your key> and xxxx do.
func isPlaceholder(value string) bool {
	isVariable := value[0] == '$' && skip(value, 1, isURLSafe) == len(value) && (!hasAny(value, isLower) || !hasAny(value, isDigit))
	isEnclosed := strings.IndexByte("<[{(%", value[0]) >= 0 && strings.IndexByte(">]})%s", value[len(value)-1]) >= 0
	isFiller := strings.Trim(value, "xX*.-_") == ""
	isTemplate := strings.Contains(value, "${") || strings.Contains(value, "$(") || strings.Contains(value, "{{") || strings.HasSuffix(value, "...")
	return isVariable || isEnclosed || isFiller || isTemplate || strings.Contains(value, Mark) || strings.HasSuffix(value, "****")
}

// isLabel reports whether a value is a word about secrets, a type or the name of
// a variable of the environment.
func isLabel(value string) bool {
	if strings.ContainsAny(value, "!@#%&*+") {
		return false
	}
	lower := strings.ToLower(value)
	for _, word := range [...]string{"password", "passwd", "token", "credential", "your", "example"} {
		if strings.Contains(lower, word) {
			return true
		}
	}
	isName := !hasAny(value, isLower) && strings.Contains(value, "_")
	return isName || slices.Contains([]string{
		"pass", "string", "text", "bytes", "bool", "boolean", "true", "false", "null", "none", "undefined", "required", "optional", "hidden", "secretstr",
	}, lower)
}

func isAddress(value string) bool {
	isPath := strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || value[0] == '/' && !hasAny(value, isUpper)
	return isPath || strings.Contains(value, "://")
}
