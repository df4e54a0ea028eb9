package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/schema"
	"github.com/shirabe-agent/shirabe/mcp"
)

// offers is one agent, with a tool that is held and one that calls wait.
func offers(url string, wait func(context.Context)) []mcp.Offer {
	tool := func(ctx context.Context, _ struct{}) (string, error) {
		if wait != nil {
			wait(ctx)
		}
		return "ok", nil
	}
	agent, _ := shirabe.New(shirabe.Config{BaseURL: url, APIKey: "dummy", MaxTurns: 3, Tools: []shirabe.Tool{
		shirabe.NewTool("pay", "Pay.", tool, shirabe.NeedsApproval()), shirabe.NewTool("look", "Look.", tool, shirabe.ReadOnly()),
	}})
	return []mcp.Offer{{Name: "clerk", Description: "Does the books.", Agent: agent,
		HowToDecide: func(string, shirabe.Pending) string { return "Ask the manager." }}}
}

// served is a session with Serve, which sends its error to ended.
type served struct {
	*sdk.ClientSession
	stdin io.Closer
	ended chan error
}

func serve(ctx context.Context, t *testing.T, wait func(context.Context), replies ...ct.Reply) served {
	t.Helper()
	srv := ct.NewServer(replies...)
	t.Cleanup(srv.Close)
	in, toServer := io.Pipe()
	fromServer, out := io.Pipe()
	ended := make(chan error, 1)
	go func() { ended <- mcp.Serve(ctx, in, out, offers(srv.URL, wait)...) }()
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: fromServer, Writer: toServer}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return served{session, toServer, ended}
}

// wantDeclared checks a result against the output schema that its tool is listed with.
func (s served) wantDeclared(t *testing.T, res *sdk.CallToolResult) {
	t.Helper()
	list, err := s.ListTools(t.Context(), nil)
	if err != nil || list.Tools[0].OutputSchema == nil {
		t.Fatalf("no output schema is listed (%v)", err)
	}
	// Both came as JSON, so both encode.
	declared, _ := json.Marshal(list.Tools[0].OutputSchema)
	content, _ := json.Marshal(res.StructuredContent)
	parsed, err := schema.Parse(declared)
	if err == nil {
		err = parsed.Validate(content)
	}
	if err != nil {
		t.Errorf("%s: %v", content, err)
	}
}

func task(arguments map[string]any) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: "clerk", Arguments: arguments}
}

func TestServeTellsHowARunEnded(t *testing.T) {
	look, work := ct.Call("look", `{}`), map[string]any{"task": "Work."}
	for _, tt := range []struct {
		name      string
		arguments map[string]any
		replies   []ct.Reply
		want      string
	}{
		{"done", work, []ct.Reply{look, ct.Say("済みました。")}, "済みました。"},
		{"waiting", work, []ct.Reply{ct.Call("pay", `{}`)}, "Ask the manager."},
		{"limit", work, []ct.Reply{look, look, ct.Say("Half.")}, "may be incomplete.]\nHalf."},
		{"refused", work, []ct.Reply{ct.Refuse("cyber")}, "refused"},
		{"empty task", map[string]any{"task": " "}, nil, "empty"},
		{"further input", map[string]any{"task": "Work.", "dir": "docs"}, nil, "additional properties"},
	} {
		session := serve(t.Context(), t, nil, tt.replies...)
		res, err := session.CallTool(t.Context(), task(tt.arguments))
		if err != nil {
			t.Fatal(err)
		}
		if tt.replies != nil {
			session.wantDeclared(t, res)
		}
		if text := res.Content[0].(*sdk.TextContent).Text; !strings.Contains(text, tt.want) || res.IsError == (tt.name == "done") {
			t.Errorf("%s: got %q (error: %v)", tt.name, text, res.IsError)
		}
		if outcome, _ := res.StructuredContent.(map[string]any); tt.replies != nil && outcome["status"] != tt.name {
			t.Errorf("%s: got %v", tt.name, outcome)
		}
	}
}

func TestServeStopsARun(t *testing.T) {
	for _, how := range []string{"the call is cancelled", "the client leaves", "the server is stopped"} {
		t.Run(how, func(t *testing.T) {
			serving, stopServing := context.WithCancel(t.Context())
			defer stopServing()
			calling, cancelCall := context.WithCancel(t.Context())
			defer cancelCall()
			began, stopped := make(chan struct{}), make(chan struct{})
			s := serve(serving, t, func(ctx context.Context) { close(began); <-ctx.Done(); close(stopped) }, ct.Call("look", `{}`))
			go func() { _, _ = s.CallTool(calling, task(map[string]any{"task": "Work."})) }()
			<-began
			var want error
			switch how {
			case "the call is cancelled":
				cancelCall()
				<-stopped
				s.stdin.Close()
			case "the client leaves":
				s.stdin.Close()
			default:
				stopServing()
				want = context.Canceled
			}
			<-stopped
			if err := <-s.ended; !errors.Is(err, want) {
				t.Errorf("Serve returned %v, want %v", err, want)
			}
		})
	}
}

func TestServeRefusesBadNames(t *testing.T) {
	clerk := offers("", nil)[0]
	for _, list := range [][]mcp.Offer{{clerk, clerk}, {{Name: "経理", Agent: clerk.Agent}}} {
		if err := mcp.Serve(t.Context(), nil, nil, list...); !errors.Is(err, shirabe.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
}

func TestServeGivesAnAnswerWhoseCheckFailed(t *testing.T) {
	api := ct.NewServer(ct.Say("Twelve."))
	defer api.Close()
	agent, err := shirabe.New(shirabe.Config{
		BaseURL: api.URL,
		Check: func(context.Context, *shirabe.Result) (shirabe.Verdict, error) {
			return shirabe.Verdict{}, errors.New("the ledger is down")
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	var serving sync.WaitGroup
	defer serving.Wait()
	serving.Go(func() { _ = mcp.Serve(t.Context(), serverIn, serverOut, mcp.Offer{Name: "clerk", Agent: agent}) })
	client, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	res, err := client.CallTool(t.Context(), &sdk.CallToolParams{Name: "clerk", Arguments: map[string]string{"task": "Count."}})
	if err != nil {
		t.Fatal(err)
	}
	if text := res.Content[0].(*sdk.TextContent).Text; !res.IsError || !strings.Contains(text, "the ledger is down") || !strings.HasSuffix(text, "\nTwelve.") {
		t.Errorf("got %q (error: %v)", text, res.IsError)
	}
}
