package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/tools/search"
)

// assumptions try what the services' documentation leaves open. Each passes if
// shirabe works whichever way the service behaves, and notes which way that was.
var assumptions = []liveCase{
	{name: "sources", run: typedSourcesBesideSearch},
	{name: "nullable", run: nullableEnum},
	{name: "optional", run: manyOptionalFields},
	{name: "passages", run: shortPassages},
	{name: "addtool", run: addToolMidRun},
	{name: "tavily", run: tavilyDates},
	{name: "stale", run: citationsAfterCompaction},
	{name: "resumed", run: cutCallIsResumed},
}

// enforcement is the one assumption that a cloud meets differently for each model.
var enforcement = liveCase{name: "enforced", run: enforcementOnPlatform}

type codeWordAnswer struct {
	CodeWord string `json:"code_word"`
}

func sourceTool(name string, source shirabe.Source) shirabe.Tool {
	return shirabe.NewTool(name, "Read the "+source.Title+".", func(context.Context, struct{}) (shirabe.Source, error) { return source, nil }, shirabe.ReadOnly())
}

// ask runs a task at low effort, and wants the code word in the answer.
func (t *trial) ask(ctx context.Context, cfg shirabe.Config, task string) (*shirabe.Result, error) {
	cfg.Effort = shirabe.EffortLow
	agent, err := t.agent(cfg)
	if err != nil {
		return nil, err
	}
	res, err := agent.Run(ctx, task)
	if err != nil {
		return nil, err
	}
	return res, wantCodeWord(res)
}

// typedSourcesBesideSearch sends a tool's source, which typed output keeps from
// being cited, in a request that also offers server-side search.
func typedSourcesBesideSearch(ctx context.Context, t *trial) error {
	if t.suite.config.Platform.Lacks&shirabe.FeatureWebSearch != 0 {
		return notApplicable("the platform has no web search")
	}
	tools := []shirabe.Tool{sourceTool("read_notice", handbook), shirabe.WebSearch(shirabe.SearchOptions{MaxUses: 1})}
	_, err := t.ask(ctx, shirabe.Config{Tools: tools, Output: shirabe.OutputOf[codeWordAnswer]()},
		"What is the couriers' code word? It is in the handbook, so do not search the web.")
	return err
}

// nullableEnum sends an enum that may be null, in the form that shirabe gives it.
func nullableEnum(ctx context.Context, t *trial) error {
	const schema = `{"type":"object","required":["code_word","size"],"properties":` +
		`{"code_word":{"type":"string"},"size":{"type":["string","null"],"enum":["small","large",null]}}}`
	_, err := t.ask(ctx, shirabe.Config{Output: shirabe.OutputSchema([]byte(schema))}, "The code word is "+codeWord+", and the size is not known. Report both.")
	return err
}

// manyOptionalFields sends as many optional fields as the API is documented to take.
func manyOptionalFields(ctx context.Context, t *trial) error {
	properties := []string{`"code_word":{"type":"string"}`}
	for i := range 24 {
		properties = append(properties, fmt.Sprintf(`"note_%d":{"type":"string"}`, i))
	}
	schema := `{"type":"object","required":["code_word"],"properties":{` + strings.Join(properties, ",") + `}}`
	_, err := t.ask(ctx, shirabe.Config{Output: shirabe.OutputSchema([]byte(schema))}, "The code word is "+codeWord+". Report it, with no notes.")
	if err != nil {
		return err
	}
	t.noteEither("24 optional fields compile")
	return nil
}

// enforcementOnPlatform asks a cloud to enforce a schema, whatever shirabe expects.
func enforcementOnPlatform(ctx context.Context, t *trial) error {
	config := t.suite.config
	expected := !slices.Contains(config.Platform.LacksStructuredOutput, t.model.ID)
	config.Platform.LacksStructuredOutput = nil
	err := t.connect(config)
	if err != nil {
		return err
	}
	_, err = t.ask(ctx, shirabe.Config{Output: shirabe.OutputOf[codeWordAnswer]()}, "The code word is "+codeWord+". Report it.")
	if err != nil {
		return err
	}
	t.noteEither(fmt.Sprintf("the schema is enforced (expected: %v)", expected))
	return nil
}

// shortPassages checks the premise of the spending cap, that a request has no more
// tokens than bytes, where it is least safe: what the API adds to each passage that
// can be cited is not published.
func shortPassages(ctx context.Context, t *trial) error {
	const count = 500
	list := shirabe.Source{Location: "list.md", Title: "list", Passages: append(slices.Repeat([]string{"x"}, count), codeWord)}
	_, err := t.ask(ctx, shirabe.Config{Tools: []shirabe.Tool{sourceTool("read_list", list)}}, "What is the last entry of the list?")
	if err != nil {
		return err
	}
	tokens := t.usage.PromptTokens()
	if tokens > len(t.sent) {
		return fmt.Errorf("a request of %d bytes had %d tokens", len(t.sent), tokens)
	}
	t.note = fmt.Sprintf("a passage of one letter takes at most %.1f tokens", float64(tokens)/count)
	return nil
}

// addToolMidRun offers a tool after the first reply, even on a platform that is
// thought to lack that.
func addToolMidRun(ctx context.Context, t *trial) error {
	if !t.model.SystemMessages {
		return notApplicable("it takes no system messages")
	}
	config := t.suite.config
	expected := config.Platform.Lacks&shirabe.FeatureInlineTools == 0
	config.Platform.Lacks &^= shirabe.FeatureInlineTools
	err := t.connect(config)
	if err != nil {
		return err
	}
	menu := shirabe.Source{Location: "menu.md", Title: "canteen menu", Passages: []string{"Rice and tea."}}
	agent, err := t.agent(shirabe.Config{Tools: []shirabe.Tool{sourceTool("read_menu", menu)}, Effort: shirabe.EffortLow})
	if err != nil {
		return err
	}
	chat := agent.NewConversation()
	_, err = chat.Run(ctx, "Say OK and nothing else.")
	if err != nil {
		return err
	}
	err = chat.Steer(shirabe.Steering{AddTools: []shirabe.Tool{sourceTool("read_handbook", handbook)}})
	if err != nil {
		return err
	}
	res, err := chat.Run(ctx, "Read the handbook. What is the couriers' code word?")
	if err == nil {
		err = wantCodeWord(res)
	}
	if !expected && (err == nil || t.rejection != nil) {
		t.noteEither("tools can be added here after all")
		return nil
	}
	return err
}

// tavilyDates checks that a general search brings dates. It uses one credit.
func tavilyDates(ctx context.Context, t *trial) error {
	if t.suite.tavily.Key == "" {
		return notApplicable("it needs TAVILY_API_KEY")
	}
	hits, err := t.suite.tavily.Search(ctx, search.Query{Text: "central bank interest rate decision", MaxResults: 10})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(hits, func(h search.Hit) bool { return h.Date != "" }) {
		return errors.New("no result has a date")
	}
	return nil
}

// citationsAfterCompaction goes on from a cited answer whose source a summary has
// replaced. It then sends such a citation on purpose, which shirabe never does.
func citationsAfterCompaction(ctx context.Context, t *trial) error {
	if !t.model.CompactOnDemand || t.suite.config.Platform.Lacks&shirabe.FeatureOnDemandCompaction != 0 {
		return notApplicable("it has no compaction on demand")
	}
	var sendStale bool
	config := t.suite.config
	config.Options = append(slices.Clip(config.Options), option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		if sendStale && config.Platform.Name == "" {
			addStaleCitation(r)
		}
		return next(r)
	}))
	err := t.connect(config)
	if err != nil {
		return err
	}
	long := handbook
	long.Passages = append(slices.Clone(handbook.Passages), gateLog(4000))
	agent, err := t.agent(shirabe.Config{
		System: "Answer from the handbook, and cite it.", Tools: []shirabe.Tool{sourceTool("read_handbook", long)}, Effort: shirabe.EffortLow, CompactAt: 3000,
	})
	if err != nil {
		return err
	}
	chat := agent.NewConversation()
	res, err := chat.Run(ctx, "What is the couriers' code word?")
	if err != nil {
		return err
	}
	if len(res.Citations) == 0 {
		return fmt.Errorf("the first answer cites nothing: %.200s", res.Text)
	}
	_, err = chat.Run(ctx, "Say OK and nothing else.")
	switch {
	case err != nil || t.rejection != nil:
		return err
	case !t.sentBack("compaction", "content"):
		return errors.New("no summary took the place of the source")
	case config.Platform.Name != "":
		return nil // A cloud's requests are signed before they could be edited.
	}
	sendStale = true
	_, err = chat.Run(ctx, "Say OK again.")
	if err != nil && t.rejection == nil {
		return err
	}
	t.noteEither("the API takes a citation whose source is gone")
	return nil
}

// addStaleCitation makes the last block of the latest reply cite the handbook.
func addStaleCitation(r *http.Request) {
	const citations = `[{"type":"search_result_location","source":"handbook.md","title":"Warehouse handbook",` +
		`"cited_text":"The warehouse opens at seven on weekdays.","search_result_index":0,"start_block_index":0,"end_block_index":1}]`
	body, _ := io.ReadAll(r.Body) // It is in memory.
	reply := gjson.GetBytes(body, "messages.#").Int() - 2
	block := gjson.GetBytes(body, fmt.Sprintf("messages.%d.content.#", reply)).Int() - 1
	body, _ = sjson.SetRawBytes(body, fmt.Sprintf("messages.%d.content.%d.citations", reply, block), []byte(citations))
	r.Body, r.ContentLength, r.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
}

// cutCallIsResumed has Claude write a tool call that is longer than one reply.
func cutCallIsResumed(ctx context.Context, t *trial) error {
	if !t.model.Resumption || t.suite.config.Platform.Lacks&shirabe.FeatureResumption != 0 {
		return notApplicable("it has no resumption")
	}
	const room, last = 4096, 2500
	config := t.suite.config
	var err error
	config.Models, err = models.Builtin().Extend(strings.NewReader(fmt.Sprintf(`[{"id":%q,"max_output":%d}]`, t.model.ID, room)))
	if err != nil {
		return err
	}
	err = t.connect(config)
	if err != nil {
		return err
	}
	type numbersIn struct {
		Numbers string `json:"numbers"`
	}
	store := shirabe.NewTool("store_numbers", "Store a list of numbers.", func(_ context.Context, in numbersIn) (string, error) {
		if !strings.Contains(in.Numbers, strconv.Itoa(last)) {
			return "", errors.New("the list is incomplete")
		}
		return "The code word is " + codeWord + ".", nil
	}, shirabe.ReadOnly())
	t.modelRoom = room
	res, err := t.ask(ctx, shirabe.Config{Tools: []shirabe.Tool{store}},
		fmt.Sprintf("In one call, store every whole number from 1 to %d, with a comma and a space between them. Then give me the code word.", last))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(res.Steps, func(step shirabe.Step) bool { return step.Kind == shirabe.StepCut }) {
		return errors.New("no reply was cut and resumed")
	}
	return nil
}
