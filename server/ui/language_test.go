package ui_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/store"
)

var (
	// properNames stay in Latin letters in Japanese text.
	properNames = regexp.MustCompile(`shirabe|Claude|claude-[\w-]+|GitHub|PDF|Word|Excel|HTML|Markdown|UTC|ID|[KMG]B|English|（[\w-]+）|\.(md|pdf|xlsx|csv|txt)`)
	latinWord   = regexp.MustCompile(`[A-Za-z]{2,}`)
	japanese    = regexp.MustCompile(`[\p{Hiragana}\p{Katakana}\p{Han}]`)
)

func hasEnglish(text string) bool {
	return latinWord.MatchString(properNames.ReplaceAllString(text, ""))
}

// prefer sets the browser's languages, as an Accept-Language header lists them.
func (p *tab) prefer(languages string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: "test", AcceptLanguage: languages})
	must(p.t, err)
}

// visitIn is visit in a browser that prefers some languages.
func (s *site) visitIn(languages string, rights ...store.Right) *tab {
	s.t.Helper()
	_, secret := s.token(rights...)
	p := newTab(s.t, s.url)
	p.prefer(languages)
	p.open("#token=" + secret)
	p.see(".account", s.tenant)
	return p
}

// wantNoEnglish looks at all that the page shows or gives a screen reader, apart
// from code. The test's own questions and documents must be in Japanese.
func (p *tab) wantNoEnglish() {
	p.t.Helper()
	texts := eval[[]string](p, `[document.title, ...shown("body *, :host *").filter((e) => !e.closest("code, pre, [translate=no]")).flatMap((e) => [
		...[...e.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data),
		...[...e.options ?? []].map((option) => option.text),
		...["aria-label", "placeholder", "title", "alt"].map((name) => e.getAttribute(name) ?? ""),
		...["::before", "::after"].map((part) => getComputedStyle(e, part).content).filter((content) => content.startsWith('"')),
	])]`)
	for _, text := range texts {
		if hasEnglish(text) {
			p.t.Errorf("%s shows English: %q", eval[string](p, "location.hash"), text)
		}
	}
}

// A table is the words of one export of a file in page/words, by key and language.
// A sentence with gaps has a digit in each.
type table map[string]map[string]string

// tables returns those of a file by their names.
func (p *tab) tables(file string) map[string]table {
	return eval[map[string]table](p, `(async () => {
		const { chooseLanguage } = await import("./language.js");
		const gap = (digit) => Object.assign((text) => text, { toString: () => digit, *[Symbol.iterator]() { yield digit; } });
		const text = (word) => (typeof word === "function" ? [word(gap("1"), gap("2"), gap("3"))].flat().join("") : word ?? "");
		const tables = {};
		for (const [name, words] of Object.entries(await import("./words/" + %s))) {
			tables[name] = Object.fromEntries(Object.keys(words).map((key) => [key, {}]));
			for (const language of ["ja", "en"]) {
				chooseLanguage(language);
				for (const [key, word] of Object.entries(words)) tables[name][key][language] = text(Array.isArray(words) ? word[language] : word);
			}
		}
		return tables;
	})()`, file)
}

func TestEveryWordIsInBothLanguages(t *testing.T) {
	p := newSite(t, ct.NewServer()).visit()
	files, err := os.ReadDir("page/words")
	must(t, err)
	all := map[string]map[string]table{}
	for _, file := range files {
		all[file.Name()] = p.tables(file.Name())
		for name, words := range all[file.Name()] {
			for key, word := range words {
				english, translation := word["en"], word["ja"]
				if english == "" || translation == "" || japanese.MatchString(english) || hasEnglish(translation) {
					t.Errorf("%s: %s.%s is %q in English and %q in Japanese", file.Name(), name, key, english, translation)
				}
			}
		}
	}

	imports := regexp.MustCompile(`import \{ (.*) \} from "\./words/(.*)";`)
	modules, err := filepath.Glob("page/*.js")
	must(t, err)
	for _, module := range modules {
		source, err := os.ReadFile(module)
		must(t, err)
		for _, line := range imports.FindAllStringSubmatch(string(source), -1) {
			for name := range strings.SplitSeq(line[1], ", ") {
				for _, use := range regexp.MustCompile(`[^\w./]`+name+`\.(\w+)`).FindAllStringSubmatch(string(source), -1) {
					if _, found := all[line[2]][name][use[1]]; !found && use[1] != "find" {
						t.Errorf("%s uses %s.%s, which %s lacks", module, name, use[1], line[2])
					}
				}
			}
		}
	}

	for _, tool := range slices.Concat(builtin.Names(), []string{"hand_over", "research_files", "research_web"}) {
		if _, found := all["names.js"]["tools"][tool]; !found {
			t.Errorf("the tool %s has no name for people", tool)
		}
	}
}

func TestTheLanguageIsTheBrowsersUntilItIsSwitched(t *testing.T) {
	s := newSite(t, ct.NewServer(ct.Say("Yes.")))
	run := s.post("runs?wait=2m", `{"agent":"support","task":"Was it paid?"}`)
	p := s.visitIn("fr,ja-JP,en")
	p.see("html[lang=ja] h1", "何を調べますか？")
	p.attach(file(t, "policy.md", hotelRule))
	p.write("宿泊費の上限は？")

	p.tabTo("#language")
	p.press(kb.Enter)
	p.see("html[lang=en] h1", "What do you want to find out?")
	p.until(`focused().matches("#language[lang=ja]") && all("#question")[0].value === "宿泊費の上限は？"`)
	p.see("[data-state=ready]", "policy.md")
	p.do(chromedp.Reload())
	p.see("html[lang=en] h1", "What do you want to find out?")

	p.click("#language")
	p.see("html[lang=ja] h1", "何を調べますか？")
	p.open("#/history")
	p.see("[role=status]", "1件")
	p.see("time", run.Created.In(time.UTC).Format("2006/01/02"))
	p.see(`.task[lang=""]`, "Was it paid?")
}
