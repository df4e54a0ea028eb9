package webpage

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/shirabe-agent/shirabe/internal/document"
)

// The pages that stand in front of the one that was wanted.
var (
	ErrNeedsJavaScript = errors.New("the page shows its text only with JavaScript; save it from a browser and read that file")
	ErrLoginWall       = errors.New("the page asks for a login; save it from a browser and read that file")
	ErrBotCheck        = errors.New("the page is a check for bots, not the page that was asked for; save that from a browser and read the file")
)

// A ForwardError reports a page that only sends its reader to another.
type ForwardError struct {
	// To is a web address. It is relative if the page's own is not known.
	To string
}

func (e *ForwardError) Error() string {
	return fmt.Sprintf("the page only forwards to %.200s; read that instead", e.To)
}

// The sizes of the pages that can be walls, in letters. A page with more text
// has something to say of its own, whatever else is on it.
const (
	notice      = 200
	form        = 600
	explanation = 2000
)

func pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)` + strings.Join(alternatives, "|"))
	})
}

var (
	asksForScript = pattern(`(enable|turn on|requires?|needs?|without) (javascript|js\b)`,
		`javascript (is |must be )?(required|disabled|enabled|not available)`, `javascript ?[をが].{0,8}(有効|無効|必要|オン)`)
	isPlaceholder = pattern(`(?m)^(loading|please wait|読み込み中)[.… ]*$`)
	asksForLogin  = pattern(`(log|sign) ?in to (continue|view|read|see)`, `please (log|sign) ?in`, `must be (logged|signed) in`,
		`ログイン(が必要です|してください)`)
	speaksOfLogin = pattern(`\b(log|sign) ?(in|on)\b`, `password|ログイン|サインイン|パスワード`)

	// titlesBotCheck matches the whole of a title, but for a site's name after it.
	titlesBotCheck = pattern(`^(just a moment|one (more step|moment,? please)|attention required|access denied|access to this page has been denied|` +
		`request (rejected|blocked)|pardon our interruption|(\w+ )?security (check|checkpoint|verification)|client challenge|ddos-guard|` +
		`(human|bot|browser) (verification|check)|robot (check|or human)|captcha|are you (a )?(human|robot)|しばらくお待ちください)[.…!? ]*($|[|–—-] )`)
	// speaksToBot matches what a check says to its visitor, unlike an article about such checks.
	speaksToBot = pattern(
		`(verify(ing)?|confirm|prove|(make|making) sure|check(ing)?) (that )?you(['’]re| are) (a human|human|a real|not a (ro)?bot)`,
		`(checking|verifying) (your browser|if the site connection)`, `(unusual|automated|suspicious) (traffic|requests|activity) from your`,
		`think you (were|are|might be) a (ro)?bot`, `(complete|solve) the (security check|captcha|challenge)`, `incapsula incident`,
		`ロボットではないことを`, `人間であることを(確認|証明)`, `ブラウザ.{0,3}を確認(中|してい)`)

	speaksOfForwarding = pattern(`redirect|forward|\bmoved\b|click here|移動|移転|転送|ジャンプ|リダイレクト`)
	goesToAddress      = pattern(`\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\s*\()\s*["']([^"'\s]+)["']\s*(?:[;)}\n]|$)`)
	hasCondition       = pattern(`\bif\b|\bfunction\b|=>|&&`)
	refreshContent     = pattern(`^\s*(\d+)[\d.]*\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)`)
)

// screen returns doc, unless it is a page that stands in front of the one that was wanted.
func (p *page) screen(doc document.Document, facts pageFacts, address *url.URL) (document.Document, error) {
	if len(doc.Pages[0]) > 20*explanation {
		return doc, nil
	}
	text := strings.TrimSpace(document.InForce(doc.Pages[0]))
	size := letters(text)
	forward := p.forwardAddress(facts, text, address)
	switch {
	case isBotCheck(facts, text):
		return document.Document{}, ErrBotCheck
	case forward != "":
		return document.Document{}, &ForwardError{To: forward}
	case facts.hasPassword && size < form && (text == "" || speaksOfLogin().MatchString(facts.title+" "+text)),
		size < notice && asksForLogin().MatchString(text):
		return document.Document{}, ErrLoginWall
	case size < notice && asksForScript().MatchString(text),
		facts.hasScript && size < notice && (facts.hasEmptyApp || text == "" || isPlaceholder().MatchString(text)),
		facts.hasScript && size < headline && asksForScript().MatchString(facts.noscript):
		return document.Document{}, ErrNeedsJavaScript
	}
	if frames := p.frameAddresses(facts); size < notice && frames != "" {
		if text == "" {
			return document.Document{}, fmt.Errorf("%w of its own; read what it shows in frames: %s", document.ErrEmpty, frames)
		}
		doc.AddUnread("what it shows in frames was not read: " + frames)
	}
	if facts.hasScript && (facts.hasEmptyApp && size < form || facts.hasData && size < notice) {
		doc.AddUnread("the part that a script fills in was not read")
	}
	return doc, nil
}

func isBotCheck(facts pageFacts, text string) bool {
	size := letters(text)
	if size >= explanation {
		return false
	}
	opening, _, _ := strings.Cut(strings.TrimLeft(text, "# "), "\n")
	const aroundPhrase = 10 // a headline about such checks has more words than the phrase itself
	phrase := speaksToBot().FindString(facts.title)
	hasTitle := titlesBotCheck().MatchString(facts.title) || titlesBotCheck().MatchString(opening) ||
		phrase != "" && len(facts.title) <= len(phrase)+aroundPhrase
	speaks := speaksToBot().MatchString(text)
	isShort := size < notice || facts.hasScript && size < form
	needsScript := facts.hasScript && asksForScript().MatchString(facts.noscript)
	return facts.hasChallenge || isShort && (hasTitle || speaks) || hasTitle && (speaks || needsScript)
}

// isChallenge recognises the elements that the common bot checks are built of.
func isChallenge(n *html.Node) bool {
	switch attr(n, "id") {
	case "challenge-form", "challenge-running", "challenge-error-text", "cf-challenge-running", "anubis_challenge", "px-captcha", "sec-if-cpt-container":
		return true
	}
	return strings.Contains(attr(n, "src"), "captcha-delivery.com/")
}

// isEmptyApp reports whether n is where a script would put the page's text, and has none.
func isEmptyApp(n *html.Node) bool {
	isMount := n.DataAtom == atom.Main || n.Data == "app-root" ||
		n.DataAtom == atom.Div && slices.Contains([]string{"root", "app", "__next", "__nuxt", "___gatsby", "content", "main"}, attr(n, "id"))
	return isMount && !hasText(textOf(n))
}

// forwardAddress returns where a page sends its reader, if it does little else.
func (p *page) forwardAddress(facts pageFacts, text string, own *url.URL) string {
	size := letters(text)
	saysSo := speaksOfForwarding().MatchString(facts.title + " " + text)
	var to string
	switch {
	case facts.refresh != "" && (size < notice || size < form && saysSo):
		to = p.resolve(facts.refresh)
	case facts.scripted != "" && (text == "" || size < notice && (saysSo || facts.alwaysGoes)):
		to = p.resolve(facts.scripted)
	}
	if own != nil && to == own.String() {
		return ""
	}
	return to
}

// refreshAddress returns the address in a refresh such as "0; url=/new". After a
// long wait, it is the end of a session and no forward.
func refreshAddress(content string) string {
	const longestWait = 30 // seconds
	m := refreshContent().FindStringSubmatch(content)
	if m == nil {
		return ""
	}
	if wait, err := strconv.Atoi(m[1]); err != nil || wait > longestWait {
		return ""
	}
	return m[2]
}

// scriptedAddress returns the address that a short script sends the browser to.
func scriptedAddress(script string) string {
	const longest = 1000
	if len(script) > longest {
		return ""
	}
	m := goesToAddress().FindStringSubmatch(script)
	if m == nil {
		return ""
	}
	return strings.ReplaceAll(m[1], `\/`, "/")
}

func (p *page) frameAddresses(facts pageFacts) string {
	const most = 5
	var addresses []string
	for _, frame := range facts.frames {
		if address := p.resolve(frame); address != "" && len(addresses) < most {
			addresses = append(addresses, fmt.Sprintf("%.300s", address))
		}
	}
	return strings.Join(addresses, ", ")
}
