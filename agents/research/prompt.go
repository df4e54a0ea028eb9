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
