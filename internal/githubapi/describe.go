package githubapi

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

// LabelNames returns the names of the issue's labels.
func (i Issue) LabelNames() []string {
	names := make([]string, len(i.Labels))
	for n, label := range i.Labels {
		names[n] = label.Name
	}
	return names
}

// Describe is the issue as Claude reads it, with its body cut to so many characters.
func (i Issue) Describe(bodyRunes int) string {
	kind := "Issue"
	if i.PullRequest != nil {
		kind = "Pull request"
	}
	state := i.State
	if i.Reason != "" {
		state += " (" + i.Reason + ")" // closed does not always mean fixed
	}
	return fmt.Sprintf("%s #%d: %s\nState: %s. Opened %s by %s, updated %s. Comments: %d. Reactions: %d. Labels: %s.%s\n\n%s",
		kind, i.Number, escapeTag(i.Title), state, i.Created.Format(time.DateOnly), i.User.name(), i.Updated.Format(time.DateOnly),
		i.Comments, i.Reactions.Total, cmp.Or(strings.Join(i.LabelNames(), ", "), "none"), i.plan(), clip(i.Body, bodyRunes))
}

// plan says who has the issue and what it is planned for, if anything.
func (i Issue) plan() string {
	var text string
	if len(i.Assignees) > 0 {
		var names []string
		for _, user := range i.Assignees {
			names = append(names, user.name())
		}
		text += " Assigned to: " + strings.Join(names, ", ") + "."
	}
	if i.Milestone.Title != "" {
		text += " Milestone: " + i.Milestone.Title + "."
	}
	if !i.Milestone.Due.IsZero() {
		text += " Due " + i.Milestone.Due.Format(time.DateOnly) + "."
	}
	return text
}

// Describe is the comment as Claude reads it, cut to so many characters. That of a
// maintainer is in a tag, which no text on GitHub can imitate.
func (c Comment) Describe(runes int) string {
	text := fmt.Sprintf("Comment by %s on %s:\n%s", c.User.name(), c.Created.Format(time.DateOnly), clip(c.Body, runes))
	if c.ByMaintainer() {
		return "<by_maintainer>\n" + text + "\n</by_maintainer>"
	}
	return text
}

var maintainerTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)<(\s*/?\s*by_maintainer)`) })

func escapeTag(text string) string { return maintainerTag().ReplaceAllString(text, "&lt;$1") }

func (u User) name() string { return cmp.Or(u.Login, "a deleted account") }

// codeOrComment matches Markdown code, as its first group, or an HTML comment.
var codeOrComment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)(```.*?```|~~~.*?~~~|`[^`\n]*`)|<!--.*?-->")
})

// visible returns Markdown without its HTML comments, such as the advice in an
// issue's template. GitHub does not show them, unless they are in code.
func visible(markdown string) string {
	if !strings.Contains(markdown, "<!--") {
		return markdown
	}
	return strings.TrimSpace(codeOrComment().ReplaceAllString(markdown, "$1"))
}

func clip(text string, runes int) string {
	text = escapeTag(visible(strings.ReplaceAll(text, "\r\n", "\n")))
	if short := fmt.Sprintf("%.*s", runes, text); len(short) < len(text) {
		return short + " [cut]"
	}
	return text
}
