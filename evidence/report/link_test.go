package report

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
)

// asGitHubRenders uses GitHub's own renderer.
func asGitHubRenders(t *testing.T, markdown string) string {
	t.Helper()
	if _, err := exec.LookPath("cmark-gfm"); err != nil {
		t.Skip("this test needs cmark-gfm on PATH")
	}
	cmd := exec.CommandContext(t.Context(), "cmark-gfm", "-e", "autolink", "-e", "table", "-e", "strikethrough", "-e", "footnotes")
	cmd.Stdin = strings.NewReader(markdown)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestNoInventedLinkIsClickableOnGitHub(t *testing.T) {
	target := regexp.MustCompile(`(?:href|src)="([^#"][^"]*)"`)
	for _, invented := range []string{
		"www.evil.example/x?q=1", "WWW.EVIL.EXAMPLE", "(www.evil.example)", "**www.evil.example**", "_www.evil.example_", "~www.evil.example",
		"詳細は www.evil.example/経費 を参照", "www&#46;evil.example", `www\.evil.example`, "https://evil.example/a_b", "HTTPS://evil.example",
		"ftp://evil.example", "me@evil.example", "mailto:me@evil.example", "xmpp:me@evil.example/r", "<https://evil.example>", "<me@evil.example>",
		"[www.evil.example](https://evil.example)", "[www.evil.example](#top)", "![www.evil.example](https://evil.example/p.png)", "`a`www.evil.example`b`",
	} {
		res := checked(t, "{See} "+invented+" now.\n\n| a |\n|-|\n| "+invented+" |\n\n## "+invented, "It is here.")
		// The same words also come from everywhere else that a report takes text from.
		res.Task = invented
		res.Sources[0].Date = invented
		res.Citations[0].Quote = invented
		row := shirabe.Evidence{Source: invented, Table: &shirabe.Table{Caption: invented, Columns: []shirabe.Column{{Header: invented}}, Rows: []shirabe.Row{{Cells: []string{invented}}}}}
		judgement{t, res}.faulted(shirabe.Unsupported, "See", "", invented, row)
		o := Options{Titled: true, Skipped: []Skip{{invented, invented}}}
		for _, m := range target.FindAllStringSubmatch(asGitHubRenders(t, Markdown(res, o))+pageOf(t, res, o), -1) {
			if m[1] != pageURL {
				t.Errorf("%q makes a link to %s in\n%s", invented, m[1], Markdown(res, o))
			}
		}
	}
}

func TestAWWWAddressIsCheckedAsALink(t *testing.T) {
	res := checked(t, "{See www.sec.example/filings.} Or www.evil.example.", "Filings are at www.sec.example/filings.")
	has(t, answerIn(Markdown(res, Options{})), "[www.sec.example/filings](https://www.sec.example/filings)", "`www.evil.example` (⚠ ")
}

func TestGitHubRendersTheRowInAFootnote(t *testing.T) {
	res := answered(t, "{West Virginia had 25,063.}", "25,063").cite(westVirginia()).res
	_, footnotes, _ := strings.Cut(asGitHubRenders(t, Markdown(res, Options{})), `class="footnotes"`)
	has(t, footnotes, "Totals</th>", "<strong>25,063</strong></td>")
}
