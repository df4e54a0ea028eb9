package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/runs"
	"github.com/shirabe-agent/shirabe/internal/schema"
)

// Offer is an agent as a tool. Unless it has Run, its one input is the task, so a
// caller cannot change its folders, hosts, tools or limits, and cannot approve a call.
type Offer struct {
	// Name is up to 64 ASCII letters, digits, dashes or underscores.
	Name, Description string
	Agent             *shirabe.Agent
	// Options, if not nil, returns the options of each run.
	Options func() []shirabe.RunOption
	// Answer, if not nil, returns the text for a run that has an answer, in place
	// of [shirabe.Result.Text].
	Answer func(*shirabe.Result) string
	// HowToDecide, if not nil, says how a person can decide on a held call.
	HowToDecide func(runID string, call shirabe.Pending) string

	// Run, if not nil, takes the place of Agent, Options and Answer, for an agent that
	// is built anew for each call. It gets input that matches the JSON Schema in Input,
	// passes each event to note, and returns the run with the text to answer with.
	Run   func(ctx context.Context, input json.RawMessage, note func(shirabe.Event)) (*shirabe.Result, error)
	Input json.RawMessage
}

type request struct {
	Task string `json:"task" jsonschema:"the whole task or question; the agent sees nothing else of your conversation"`
}

// outcome is the structured content of a result.
type outcome struct {
	ID     string         `json:"id"`
	Status shirabe.Status `json:"status"`
	Reason string         `json:"reason,omitempty"`
	// Text repeats the text block, since some clients show only one of the two.
	Text    string            `json:"text"`
	Output  json.RawMessage   `json:"output,omitempty"`
	Pending []shirabe.Pending `json:"pending,omitempty"`
	Cost    float64           `json:"cost_usd"`
}

// outcomeSchema is the output schema of every tool. It describes an outcome.
const outcomeSchema = `{
	"type": "object",
	"properties": {
		"id": {"type": "string", "description": "the id of the run"},
		"status": {"type": "string", "description": "done, or how the run stopped short, such as waiting, limit, refused or failed"},
		"reason": {"type": "string", "description": "the limit, the category of a refusal, or what failed"},
		"text": {"type": "string", "description": "the answer, or why there is none"},
		"output": {"description": "the answer as JSON, if the agent gives one"},
		"pending": {"type": "array", "items": {"type": "object"}, "description": "the calls that wait for a person's decision"},
		"cost_usd": {"type": "number"}
	},
	"required": ["id", "status", "text", "cost_usd"],
	"additionalProperties": false
}`

// Serve is an MCP server over a pair of streams, such as standard input and
// output. It writes nothing but the protocol to out.
//
// Each call is a new run, which reports progress if asked to and stops if the
// call is cancelled. Serve returns once in or ctx has ended and the runs have
// stopped. The end of in is not an error.
func Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser, offers ...Offer) error {
	server := sdk.NewServer(implementation(), &sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for i, o := range offers {
		switch {
		case !schema.IsName(o.Name, "_-"):
			return shirabe.Invalid("%q cannot be a tool's name; give the agent a name of up to 64 ASCII letters, digits, dashes or underscores", o.Name)
		case slices.ContainsFunc(offers[:i], func(other Offer) bool { return other.Name == o.Name }):
			return shirabe.Invalid("two agents are named %q; rename one", o.Name)
		case o.Agent == nil && (o.Run == nil || o.Input == nil):
			return shirabe.Invalid("the offer %q has no Agent, nor Run and Input", o.Name)
		}
		tool := &sdk.Tool{Name: o.Name, Description: o.Description, OutputSchema: json.RawMessage(outcomeSchema)}
		if o.Run == nil {
			addTool(ctx, server, tool, o, o.runAgent)
		} else {
			tool.InputSchema = o.Input
			addTool(ctx, server, tool, o, o.Run)
		}
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out, MaxLineLength: maxMessage})
	if err != nil && ctx.Err() == nil && strings.HasSuffix(err.Error(), ": "+io.EOF.Error()) {
		return nil // the client left during a call; the SDK does not wrap the cause
	}
	return err
}

// addTool offers run as a tool, whose calls stop when serving ends.
func addTool[In any](serving context.Context, server *sdk.Server, tool *sdk.Tool, o Offer, run func(context.Context, In, func(shirabe.Event)) (*shirabe.Result, error)) {
	sdk.AddTool(server, tool, func(ctx context.Context, req *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		progress := startProgress(ctx, req)
		defer progress.stop()
		result, err := o.result(run(ctx, in, progress.note))
		return result, nil, err
	})
}

func (o Offer) runAgent(ctx context.Context, r request, note func(shirabe.Event)) (*shirabe.Result, error) {
	var options []shirabe.RunOption
	if o.Options != nil {
		options = o.Options()
	}
	return runs.Follow(o.Agent.Stream(ctx, r.Task, options...), note)
}

func (o Offer) result(res *shirabe.Result, err error) (*sdk.CallToolResult, error) {
	if res == nil {
		return nil, err
	}
	text := o.text(res, err)
	return &sdk.CallToolResult{
		Content: []sdk.Content{&sdk.TextContent{Text: text}}, IsError: err != nil,
		StructuredContent: outcome{res.ID, res.Status, res.Reason, text, res.Output, res.Pending, res.Cost},
	}, nil
}

func (o Offer) text(res *shirabe.Result, err error) string {
	switch {
	case err == nil:
		return o.answer(res)
	case errors.Is(err, shirabe.ErrLimit):
		return strings.TrimSpace(fmt.Sprintf("[%v, so this may be incomplete.]\n%s", err, o.answer(res)))
	case errors.Is(err, shirabe.ErrWaiting):
		return o.waiting(res)
	case runs.HasAnswer(res):
		return fmt.Sprintf("[%v. This answer was written before that.]\n%s", err, o.answer(res))
	}
	return err.Error()
}

func (o Offer) answer(res *shirabe.Result) string {
	if o.Run != nil {
		return res.Text
	}
	if o.Answer != nil && len(res.Output) == 0 {
		return o.Answer(res)
	}
	return cmp.Or(string(res.Output), res.Text)
}

func (o Offer) waiting(res *shirabe.Result) string {
	lines := []string{fmt.Sprintf("Run %s waits for a person's decision. You cannot give it, and calling again would only start another run. Show this to the user:", res.ID)}
	for _, p := range res.Pending {
		lines = append(lines, fmt.Sprintf("%s %s (call %s)", p.Name, p.Input, p.ID))
		if o.HowToDecide != nil {
			lines = append(lines, o.HowToDecide(res.ID, p))
		}
	}
	return strings.Join(lines, "\n")
}
