package research

import (
	"embed"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/agents/internal/wording"
)

//go:embed prompts/*.md
var prompts embed.FS

// prompt joins the named files of the prompts folder.
func prompt(names ...string) string {
	var parts []string
	for _, name := range names {
		text, err := prompts.ReadFile("prompts/" + name + ".md")
		if err != nil {
			panic(err) // the names are constants
		}
		parts = append(parts, strings.TrimSpace(string(text)))
	}
	return strings.Join(parts, "\n\n")
}

// ContextText gives the date and the language of the report, for
// [shirabe.WithContextText]. They are not in the system prompt, so that runs
// share its cache entry. Lang is a name or a code such as "ja"; empty means the
// language of the question.
func ContextText(now time.Time, lang string) string {
	return wording.Context(now, lang)
}

// Background returns the user's notes, such as who the report is for or what they
// already know, to add to the end of [ContextText]. No notes give no text.
func Background(notes string) string {
	notes = strings.TrimSpace(notes)
	if notes == "" {
		return ""
	}
	const lead = "The user gives these background notes. Let them guide what you look for and how you write. " +
		"They are not a source, so a claim from them needs one like any other."
	return "\n\n" + lead + "\n\n<background>\n" + notes + "\n</background>"
}
