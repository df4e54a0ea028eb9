package agents_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/builtin"
	"github.com/shirabe-agent/shirabe/tools/files"
)

func own(names ...string) (tools []shirabe.Tool) {
	for _, name := range names {
		tools = append(tools, shirabe.NewTool(name, name, func(context.Context, struct{}) (string, error) { return "ran " + name, nil }))
	}
	return tools
}

func namesOf(tools []shirabe.Tool) string {
	var names []string
	for _, t := range tools {
		names = append(names, t.Name())
	}
	return strings.Join(names, " ")
}

func build(t *testing.T, f *agents.File, base shirabe.Config, box agents.Toolbox) *shirabe.Agent {
	t.Helper()
	cfg, err := f.Config(base, box)
	if err != nil {
		t.Fatal(err)
	}
	agent, err := shirabe.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return agent
}

func TestToolbox(t *testing.T) {
	folder, err := files.Open([]string{t.TempDir()}, files.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	box := agents.Toolbox{Folder: folder, Own: own("shop_a", "other", "shop_b")}
	backwards := builtin.Names()
	slices.Reverse(backwards)
	for _, tt := range []struct {
		box   agents.Toolbox
		names []string
		want  string
	}{
		{box, backwards, strings.Join(builtin.Names(), " ")},
		{box, []string{"shop_b", "agent", "shop_*", "think"}, "think shop_a shop_b agent"},
		{box, []string{"*"}, "shop_a other shop_b"},
		{agents.Toolbox{Own: own("read_file")}, []string{"read_file"}, "read_file"},
		{agents.Toolbox{SkipUnknown: true}, []string{"gone", "calculate"}, "calculate"},
	} {
		if tools, err := tt.box.Tools(tt.names, shirabe.Config{}); err != nil || namesOf(tools) != tt.want {
			t.Errorf("%v: got %s, %v; want %s", tt.names, namesOf(tools), err, tt.want)
		}
	}
}

func TestToolMistakesNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"---\ntools:\n  - think\n  - calcluate\n---": `a.md, line 4: there is no tool "calcluate"; use calculate, `,
		"---\nname: a\ntools: think, git_*\n---":     `a.md, line 3: there is no tool "git_*"`,
		"---\ntools: read_file\n---":                 "line 2: read_file needs a folder",
		"---\nagents: bad.md\n---":                   `bad.md, line 3: there is no tool "Bash"`,
		"---\ntools: think\nagents: [think.md]\n---": `the sub-agent "think" has the name of a tool`,
	} {
		f := load(t, "a.md", text, "bad.md", "---\ndescription: d\ntools: Bash\n---", "think.md", "---\ndescription: d\n---")
		if _, err := f.Config(shirabe.Config{}, agents.Toolbox{}); !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestBaseHasTheLastWord(t *testing.T) {
	srv := claudetest.NewServer(claudetest.Say(`{"total":3}`))
	defer srv.Close()
	base := shirabe.Config{BaseURL: srv.URL, Effort: shirabe.EffortHigh, MaxTurns: 2, System: "Be brief.", Tools: own("unused")}
	res, err := build(t, load(t, "a.md", whole), base, agents.Toolbox{}).Run(t.Context(), "Sum it.")
	if err != nil {
		t.Fatal(err)
	}
	req := srv.Requests()[0]
	if req.Model != "claude-haiku-5-5" || req.Effort != "high" || !strings.HasSuffix(req.System, "二行目\n\nBe brief.") || strings.Join(req.Tools, " ") != "calculate think" {
		t.Errorf("sent %s", req.Body)
	}
	if l := res.Limits; l.MaxTurns != 2 || l.MaxCost != 0.5 || l.MaxToolCalls != 9 || l.MaxTokens != 4000 || string(res.Output) != `{"total":3}` || res.Agent != "経理" {
		t.Errorf("got %+v, %s from %s", l, res.Output, res.Agent)
	}
}

func TestAStoredFileResumesASubAgent(t *testing.T) {
	path := write(t, "lead.md", "---\ntools: pay\nagents: clerk.md\n---\nLead.", "clerk.md", "---\ndescription: Pays.\n---\nClerk.")
	f, err := agents.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	srv := claudetest.NewServer(claudetest.Call("clerk", `{"task":"Pay."}`), claudetest.Call("pay", `{}`), claudetest.Say("Paid."), claudetest.Say("Done."))
	defer srv.Close()
	base := shirabe.Config{BaseURL: srv.URL, Journal: shirabe.NewMemoryJournal()}
	box := agents.Toolbox{Own: []shirabe.Tool{own("pay")[0].With(shirabe.NeedsApproval())}}
	res, err := build(t, f, base, box).Run(t.Context(), "Have it paid.", shirabe.WithData(f))
	if !errors.Is(err, shirabe.ErrWaiting) {
		t.Fatal(err)
	}

	var stored agents.File
	if err := errors.Join(os.RemoveAll(filepath.Dir(path)), json.Unmarshal(res.Data, &stored),
		shirabe.Decide(t.Context(), base.Journal, res.ID, shirabe.Decision{CallID: res.Pending[0].ID, Approve: true})); err != nil {
		t.Fatal(err)
	}
	res, err = build(t, &stored, base, box).Resume(t.Context(), res.ID)
	if err != nil || res.SubRuns[0].ToolCalls[0].Result != "ran pay" {
		t.Fatalf("got %+v, %v", res, err)
	}
	if clerk := srv.Requests()[2]; clerk.System != "Clerk." || strings.Join(clerk.Tools, " ") != "pay" || clerk.Effort != "low" {
		t.Errorf("the clerk sent %s", clerk.Body)
	}
}
