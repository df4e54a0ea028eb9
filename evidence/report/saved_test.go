package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/coverage"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/tools/web"
)

func TestASavedReportHasItsWholeQuestionAndItsDate(t *testing.T) {
	res := mixed(t)
	res.Task = "Compare these.\n\n" + strings.Repeat("1. What of *this* <b>? ", 200) + "\n## Checks\nAnd the last?"
	res.Created = time.Date(2025, 1, 1, 12, 0, 0, 0, time.Local)
	res.Steps = []shirabe.Step{{Kind: shirabe.StepMessage, Text: res.Task, At: time.Date(2026, 3, 4, 12, 0, 0, 0, time.Local)}}
	both(t, res, Options{Titled: true}, res.Task, "2026-03-04", "!2025-01-01")
	has(t, Markdown(res, Options{}), "!Compare these")
}

func TestAReportCanHoldTheWholeConversation(t *testing.T) {
	d := newDesk(t)
	d.write("rules.md", []byte("日当は3,000円とする。宿泊費は9,000円とする。"))
	srv := claudetest.NewServer(claudetest.Call("read_file", `{"path":"rules.md"}`),
		claudetest.Turn(claudetest.Cite("日当は3,000円です。", "日当")), claudetest.Turn(claudetest.Cite("宿泊費は9,000円です。", "宿泊費")))
	defer srv.Close()
	agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, Tools: d.folder.Tools()})
	if err != nil {
		t.Fatal(err)
	}
	res, err := agent.Run(t.Context(), "日当はいくらですか")
	if err == nil {
		res, err = res.Conversation().Run(t.Context(), "Hotel")
	}
	if err != nil {
		t.Fatal(err)
	}
	whole := Options{Conversation: true}
	both(t, res, Options{}, "出典", "!日当はいくらですか", "!3,000")
	both(t, res, whole, "日当はいくらですか", "日当は3,000円です。", "Hotel", "宿泊費は9,000円です。", "!Sources")
	has(t, Markdown(res, whole), "3,000円です。[^1]", "9,000円です。[^2]", "[^1]: rules.md", "[^2]: rules.md")
	ids := regexp.MustCompile(` id="[^"]*"`).FindAllString(pageOf(t, res, whole), -1)
	if got := fmt.Sprint(ids); got != `[ id="checks1"  id="p1"  id="checks"  id="p2"]` {
		t.Errorf("the ids are %s", got)
	}
}

func TestWhatWasNotReadIsTold(t *testing.T) {
	d := newDesk(t)
	d.write("broken.docx", []byte("PK\x03\x04"))
	res := d.ask("What is there?", claudetest.Call("read_file", `{"path":"broken.docx"}`), claudetest.Call("read_file", `{"path":"typo.md"}`), claudetest.Say("Nothing.")).res
	fetch := func(url, result string, record json.RawMessage) {
		input, _ := json.Marshal(map[string]string{"url": url})
		res.ToolCalls = append(res.ToolCalls, shirabe.ToolCall{Name: "web_fetch", Input: input, Outcome: shirabe.OutcomeRan, IsError: result != "", Result: result, Record: record})
	}
	fetch("https://a.example/wall", "cannot read https://a.example/wall: "+extract.ErrBotCheck.Error(), nil)
	fetch("https://a.example/again", "cannot read https://a.example/again: the site is too slow", nil)
	fetch("https://a.example/again", "", nil)
	fetch("https://a.example/scan", "", coverage.Record{Unread: []coverage.Gap{{Path: "https://a.example/scan", Reason: "in part: pages 2-4"}}}.JSON())

	both(t, res, Options{}, "3 documents were not read", "What was not read")
	has(t, Markdown(res, Options{}), "broken.docx — the document is damaged", "/wall` — the page is a check for bots", "/scan` — in part: pages 2-4", "!typo.md", "!again")
}

func TestAllNotesOfAJapaneseReportAreInJapanese(t *testing.T) {
	j := answered(t, "{件数は6件です。}来年は7件です。", "件数は5件です。")
	res := recheck(t, j.res)
	res.Task, res.Status, res.Reason = "件数は？", shirabe.StatusFailed, "the service is overloaded"
	res.Sources[0].Title = "報告"
	res.Steps = []shirabe.Step{{Kind: shirabe.StepNote, Text: "Please write the answer again."}}
	res.ToolCalls = []shirabe.ToolCall{{Name: "x", IsError: true, Result: "no such file or folder"}}
	var o Options
	for i, err := range []error{
		extract.ErrTooLarge, extract.ErrEmpty, extract.ErrEncrypted, extract.ErrCorrupt, extract.ErrUnsupported, extract.ErrEncoding,
		extract.ErrNeedsJavaScript, extract.ErrLoginWall, extract.ErrBotCheck, web.ErrRobots, web.ErrPrivateAddress,
		&extract.VisualError{MediaType: "application/pdf"}, &extract.VisualError{MediaType: "image/png"},
		errors.New(coverage.InPart + "pages with little or no text layer, such as scans, were not read: 2-4, 9"),
	} {
		o.Skipped = append(o.Skipped, Skip{fmt.Sprint("資料", i), err.Error()})
	}
	page := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(bodyOf(pageOf(t, res, o)), "\n"))
	for _, text := range []string{page, Markdown(res, o)} {
		if english := regexp.MustCompile(`[A-Za-z]+ [a-z]+\b`).FindAllString(text, -1); english != nil {
			t.Errorf("%q in\n%s", english, text)
		}
		has(t, text, "（2-4, 9）")
	}
	both(t, res, Options{Skipped: []Skip{{"a", "eaten by the dog"}}}, "読み取れませんでした（原文：eaten by the dog）")
}

func TestLanguagesHaveTheSameWords(t *testing.T) {
	en, ja := reflect.ValueOf(*english()), reflect.ValueOf(*japanese())
	keys := func(m reflect.Value) (keys []string) {
		for _, key := range m.MapKeys() {
			keys = append(keys, key.String())
		}
		slices.Sort(keys)
		return keys
	}
	for i := range en.NumField() {
		name := en.Type().Field(i).Name
		isMissing := en.Field(i).IsZero() || ja.Field(i).IsZero() && name != "space"
		if isMissing || en.Field(i).Kind() == reflect.Map && !slices.Equal(keys(en.Field(i)), keys(ja.Field(i))) {
			t.Errorf("%s is not complete in both languages", name)
		}
	}
}
