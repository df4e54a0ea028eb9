package secret

import (
	"bytes"
	"encoding/base64"
	"slices"
	"strings"
)

const (
	// maxKeyBytes is beyond the longest key, indented and quoted.
	maxKeyBytes = 32 << 10
	// keyLine is the least base64 in a row that is taken for a line of a key.
	keyLine = 16
	// maxGap is the most bytes, other than white space, between two lines of a
	// key: quotes, escapes, comment marks and the like.
	maxGap = 12
	// maxScraps is the most short runs between two lines of a key, which wrapping
	// it again or escaping it for a URL leaves.
	maxScraps = 2
	// maxHeaders is the most bytes from a key's BEGIN line to its first line.
	maxHeaders = 400
)

// findPrivateKeys finds the keys that have a BEGIN line or an END line, as in
// PEM, OpenSSH and PGP, and those in PuTTY's format. Those lines stay, to say
// what was there. Source code that only names them has nothing to mask.
func findPrivateKeys(text string) []finding {
	var findings []finding
	add := func(lines []span) {
		if len(lines) > 0 {
			findings = append(findings, lines)
		}
	}
	lines := armorLines(text)
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		before, after := span{0, line.start}, span{line.end, len(text)}
		if i > 0 {
			before.start = lines[i-1].end
		}
		if i+1 < len(lines) {
			after.end = lines[i+1].start
		}
		if !line.begins {
			before.start = max(before.start, before.end-maxKeyBytes)
			add(keyBefore(text, before))
			continue
		}
		if i+1 < len(lines) && !lines[i+1].begins && after.size() <= maxKeyBytes {
			whole := keyFilling(text, after)
			if len(whole) > 0 {
				add(whole)
				i++
				continue
			}
		}
		add(keyAfter(text, after))
	}
	return append(findings, findPuttyKeys(text)...)
}

// armorLine is "BEGIN RSA PRIVATE KEY", "END PRIVATE KEY" or the like.
type armorLine struct {
	span
	begins bool
}

func armorLines(text string) []armorLine {
	const label, longestKind = "PRIVATE KEY", len("BEGIN SSH2 ENCRYPTED ")
	var lines []armorLine
	for from := 0; ; {
		i := strings.Index(text[from:], label)
		if i < 0 {
			return lines
		}
		at := from + i
		start := max(from, at-longestKind)
		from = at + len(label)
		if strings.HasPrefix(text[from:], " BLOCK") {
			from += len(" BLOCK")
		}
		if begin := strings.LastIndex(text[start:at], "BEGIN "); begin >= 0 {
			lines = append(lines, armorLine{span{start + begin, from}, true})
		} else if end := strings.LastIndex(text[start:at], "END "); end >= 0 {
			lines = append(lines, armorLine{span{start + end, from}, false})
		}
	}
}

// nextRun returns the first run of base64 within a part of text. It is empty if
// there is none.
func nextRun(text string, within span) span {
	text = text[:within.end]
	for i := within.start; i < len(text); i++ {
		if !isBase64(text[i]) || isEscaped(text, i) {
			continue
		}
		run := span{i, skip(text, i, isBase64)}
		if run.of(text) != "+" { // which joins strings, or marks a line of a diff
			return run
		}
	}
	return span{within.end, within.end}
}

func allRuns(text string, within span) []span {
	var runs []span
	for run := nextRun(text, within); run.size() > 0; run = nextRun(text, span{run.end, within.end}) {
		runs = append(runs, run)
	}
	return runs
}

// keyFilling returns all the base64 between a BEGIN line and an END line, however
// it is wrapped, unless what is there is mostly words.
func keyFilling(text string, between span) []span {
	const longerThanWords = 12
	runs := allRuns(text, between)
	all, long := 0, 0
	for _, run := range runs {
		all += run.size()
		isAlone := len(runs) == 1 && run.size() >= longerThanWords
		if isAlone || run.size() >= longerThanWords && looksRandom(run.of(text)) || run.size() >= 3*keyLine {
			long += run.size()
		}
	}
	if 2*long < all {
		return nil
	}
	return runs
}

// keyAfter returns the lines of a key that follow its BEGIN line.
func keyAfter(text string, after span) []span {
	for run := nextRun(text, after); run.size() > 0 && run.start-after.start <= maxHeaders; {
		// A header of an encrypted key has hexadecimal digits, in capitals.
		if isKeyLine(run.of(text)) && hasAny(run.of(text), isLower) {
			return keyFrom(text, run, after.end)
		}
		run = nextRun(text, span{run.end, after.end})
	}
	return nil
}

// keyFrom returns a key's first line and those that follow it, up to an offset.
func keyFrom(text string, first span, end int) []span {
	lines := []span{first}
	sure := len(lines)
	for len(lines)-sure <= maxScraps {
		last := lines[len(lines)-1]
		next := nextRun(text, span{last.end, min(end, last.end+maxKeyBytes)})
		if next.size() == 0 || !areAdjacent(text, last, next) {
			break
		}
		lines = append(lines, next)
		if continuesKey(next.of(text)) {
			sure = len(lines)
		}
	}
	if sure < len(lines) && isLastLine(text, lines[sure]) {
		sure++
	}
	return lines[:sure]
}

// keyBefore returns the lines of a key that lead up to its END line.
func keyBefore(text string, before span) []span {
	var lines []span
	sure := 0
	next := span{skipBack(text, before.end, func(c byte) bool { return c == '-' }), before.end}
	for _, run := range slices.Backward(allRuns(text, before)) {
		if len(lines)-sure > maxScraps || !areAdjacent(text, run, next) {
			break
		}
		lines = append(lines, run)
		if continuesKey(run.of(text)) || len(lines) == 1 && isLastLine(text, run) {
			sure = len(lines)
		}
		next = run
	}
	slices.Reverse(lines[:sure])
	return lines[:sure]
}

func continuesKey(run string) bool { return len(run) >= 3*keyLine || isKeyLine(run) }

func isKeyLine(run string) bool { return len(run) >= keyLine && looksRandom(run) }

// isLastLine reports whether a run could be the short last line of a key.
func isLastLine(text string, run span) bool {
	line := strings.TrimPrefix(run.of(text), "+")
	inFours := len(line)%4 == 0 || run.size()%4 == 0
	endsLine := run.end == len(text) || strings.IndexByte("\r\n\\\"'", text[run.end]) >= 0
	return inFours && endsLine && (strings.HasSuffix(line, "=") || looksRandom(line))
}

func areAdjacent(text string, first, second span) bool {
	gap := 0
	for i := first.end; i < second.start && gap <= maxGap; i++ {
		if !isSpace(text[i]) {
			gap++
		}
	}
	return gap <= maxGap
}

func findPuttyKeys(text string) []finding {
	const label = "Private-Lines: "
	var findings []finding
	for from := 0; ; {
		i := strings.Index(text[from:], label)
		if i < 0 {
			return findings
		}
		from = skip(text, from+i+len(label), isDigit)
		first := nextRun(text, span{from, len(text)})
		if isKeyLine(first.of(text)) {
			key := keyFrom(text, first, len(text))
			findings = append(findings, key)
			from = key[len(key)-1].end
		}
	}
}

// bareKeyBytes is how much base64 [startsBareKey] reads.
const bareKeyBytes = 56

// startsBareKey reports whether text begins with the base64 of a private key that
// has no BEGIN line, or of a whole key file, as Kubernetes keeps them.
func startsBareKey(text string) bool {
	if len(text) < bareKeyBytes || skip(text[:bareKeyBytes], 0, isBase64) < bareKeyBytes {
		return false
	}
	data, err := base64.StdEncoding.DecodeString(text[:bareKeyBytes])
	if err != nil {
		return false
	}
	isKeyFile := bytes.HasPrefix(data, []byte("-----BEGIN ")) && bytes.Contains(data, []byte("PRIVATE KEY"))
	isServiceAccount := data[0] == '{' && bytes.Contains(data, []byte(`"service_account"`))
	return isKeyFile || isServiceAccount || bytes.HasPrefix(data, []byte("openssh-key-v1")) || isPrivateDER(data)
}

// isPrivateDER reports whether data is a sequence that opens with a version of 0
// or 1. PKCS #1, PKCS #8 and SEC 1 keys do; certificates and public keys do not.
func isPrivateDER(data []byte) bool {
	const sequence, integer, longLength = 0x30, 0x02, 0x80
	if data[0] != sequence || data[1] > longLength+2 {
		return false
	}
	content := data[2:]
	if data[1] > longLength {
		content = content[data[1]-longLength:]
	}
	return content[0] == integer && content[1] == 1 && content[2] <= 1
}

// findBase64Lines finds each group of lines that hold a long run of base64 and
// no word beside it.
func findBase64Lines(text string) []finding {
	const shortest = 40
	var findings []finding
	for from := 0; from < len(text); {
		line := span{from, skip(text, from, func(c byte) bool { return c != '\n' })}
		run := nextRun(text, line)
		content := run.of(text)
		isAlone := nextRun(text, span{run.end, line.end}).size() == 0
		isMixed := hasAny(content, isUpper) && hasAny(content, isLower) && looksRandom(content)
		from = line.end + 1
		if run.size() >= shortest && isAlone && isMixed {
			key := keyFrom(text, run, len(text))
			findings = append(findings, key)
			from = max(from, key[len(key)-1].end)
		}
	}
	return findings
}
