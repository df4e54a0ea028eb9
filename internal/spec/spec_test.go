package spec

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/tools/files"
)

func TestResolveOrder(t *testing.T) {
	// A choice is a model and a limit, either of which may be left out.
	type choice struct {
		model string
		turns int
	}
	for name, tt := range map[string]struct {
		operator, file, explicit choice
		allowed                  []string
		mostTurns                int
		want                     choice
	}{
		"the built-in default":        {},
		"the operator's default":      {operator: choice{"a", 20}, want: choice{"a", 20}},
		"the file over the operator":  {operator: choice{"a", 20}, file: choice{"b", 2}, want: choice{"b", 2}},
		"a choice over the file":      {file: choice{"b", 2}, explicit: choice{"c", 9}, want: choice{"c", 9}},
		"each setting by itself":      {operator: choice{"a", 20}, file: choice{turns: 2}, want: choice{"a", 2}},
		"a ceiling raises nothing":    {file: choice{"b", 2}, allowed: []string{"a", "b"}, mostTurns: 20, want: choice{"b", 2}},
		"a ceiling over the file":     {operator: choice{model: "a"}, file: choice{"b", 99}, allowed: []string{"a"}, mostTurns: 20, want: choice{"a", 20}},
		"a ceiling over a choice":     {explicit: choice{"c", 99}, allowed: []string{"a"}, mostTurns: 20, want: choice{"", 20}},
		"a ceiling with nothing else": {mostTurns: 80, want: choice{"", 80}},
	} {
		settings := func(c choice) Settings { return Settings{Model: c.model, Limits: shirabe.Limits{MaxTurns: c.turns}} }
		file := &agents.File{Model: tt.file.model, Limits: shirabe.Limits{MaxTurns: tt.file.turns}}
		s := New(Run, settings(tt.explicit), file)
		resolved := s.Resolve(Env{
			Defaults: settings(tt.operator),
			Ceilings: Ceilings{Models: tt.allowed, Limits: shirabe.Limits{MaxTurns: tt.mostTurns}},
		})
		if got := (choice{resolved.Model, resolved.MaxTurns}); got != tt.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tt.want)
		}
		if file.Model != tt.file.model || file.Limits.MaxTurns != tt.file.turns {
			t.Errorf("%s: the file was changed to %+v", name, file)
		}
	}
}

// everySetting gives each setting a value, which differs with n.
func everySetting(t *testing.T, n int) (s Settings) {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC)))
		case v.Kind() == reflect.Struct:
			for _, field := range v.Fields() {
				fill(field)
			}
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			fill(v.Index(0))
		case v.Kind() == reflect.String:
			v.SetString(strings.Repeat("x", n))
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.CanInt(), v.CanFloat():
			v.Set(reflect.ValueOf(n).Convert(v.Type()))
		default:
			t.Fatalf("there is no way to fill a %v", v.Type())
		}
	}
	fill(reflect.ValueOf(&s).Elem())
	return s
}

// A new field of Settings is covered here with no further work.
func TestEverySettingIsStoredResolvedAndAmended(t *testing.T) {
	first, second := everySetting(t, 1), everySetting(t, 2)
	s := New(Run, first, nil)
	data, err := json.Marshal(s)
	if err != nil {
		t.Fatal(err)
	}
	if stored, err := Decode(data); err != nil || !reflect.DeepEqual(stored, s) {
		t.Errorf("it came back as %+v, %v", stored, err)
	}
	if got := s.Resolve(Env{Defaults: second}).Settings; !reflect.DeepEqual(got, first) {
		t.Errorf("the choices did not override the defaults: %+v", got)
	}
	if got := new(Spec).Resolve(Env{Defaults: second}).Settings; !reflect.DeepEqual(got, second) {
		t.Errorf("the defaults did not apply: %+v", got)
	}
	if err := s.Amend(New("", first, nil)); err != nil || !reflect.DeepEqual(s.Settings, first) {
		t.Errorf("repeating every setting gave %+v, %v", s.Settings, err)
	}
}

func TestAmend(t *testing.T) {
	stored := func() Spec {
		return New(Research, Settings{
			Lang: "ja", Thinking: "off", AllowHosts: []string{"b.example"}, Limits: shirabe.Limits{MaxCost: 1, MaxTurns: 5},
			Folders: Folders{Roots: []string{"docs"}, Base: "/home"},
		}, nil)
	}
	s := stored()
	err := s.Amend(New("", Settings{
		Lang: "en", AllowHosts: []string{"a.example"}, Limits: shirabe.Limits{MaxCost: 2},
		Folders: Folders{Roots: []string{"/home/docs"}},
	}, nil))
	want := stored()
	want.Lang = "en"
	want.AllowHosts = []string{"a.example", "b.example"}
	want.MaxCost = 2
	if err != nil || !reflect.DeepEqual(s, want) {
		t.Errorf("got %+v, %v\nwant %+v", s, err, want)
	}

	for words, given := range map[string]Spec{
		"keeps the --thinking": New("", Settings{Thinking: "adaptive"}, nil),
		"keeps the --deep":     New("", Settings{Deep: true}, nil),
		"keeps the --dir":      New("", Settings{Folders: Folders{Roots: []string{"docs"}, Base: "/elsewhere"}}, nil),
		"keeps the --agent":    New(Run, Settings{}, &agents.File{Name: "other"}),
		"is not support":       New(Support, Settings{}, nil),
	} {
		s := stored()
		if err := s.Amend(given); !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal with %q", err, words)
		}
	}
}

// These have every key that the first release could store, but for the input of a
// review or a triage, which is those packages' own.
func TestDecodeTheFirstRelease(t *testing.T) {
	const ofACommand = `{"kind":"research","model":"m","effort":"low","thinking":"off","thinking_budget":2048,"display":"omitted",
		"tool_choice":"any","fallbacks":["f"],"cache_ttl":"1h","idle_timeout_ns":1000000000,"no_compact":true,"threads":true,
		"platform":"vertex","models_file":"/m.json","lang":"ja","system":"s","schema":"{}","tools":["t"],
		"folders":{"roots":["docs"],"base":"/home"},"encoding":"shift_jis","allow_hosts":["h"],"allow_tools":["a"],
		"sites":["in"],"exclude_sites":["out"],"since":"2026-04-01T00:00:00Z","agent":{"name":"n"},"policy":"p",
		"mcp":{"path":"/s.json","dir":"/home"},"web":true,"deep":true,"judge":"j","strict":true,"out":"/r.md",
		"fail_on":"high","files":3,"skipped":[{"Path":"x.bin","Reason":"binary"}]}`
	const ofTheServer = `{"served":true,"model":"m","effort":"low","max_cost_usd":2,"lang":"ja","web":true,
		"documents":[{"id":"doc_1","name":"a.pdf","size":5,"warning":"a scan"}]}`

	for data, want := range map[string]Spec{
		ofACommand: {
			Version: version, Kind: Research, File: &agents.File{Name: "n"}, Indexed: 3, Skipped: []report.Skip{{Path: "x.bin", Reason: "binary"}},
			Settings: Settings{
				Model: "m", Effort: "low", Thinking: "off", ThinkingBudget: 2048, Display: "omitted", ToolChoice: "any", Fallbacks: []string{"f"},
				CacheTTL: "1h", IdleTimeout: time.Second, NoCompact: true, Threads: true, Platform: "vertex", ModelsFile: "/m.json",
				Lang: "ja", System: "s", Schema: "{}", Tools: []string{"t"}, Folders: Folders{Roots: []string{"docs"}, Base: "/home"},
				Encoding: "shift_jis", AllowHosts: []string{"h"}, AllowTools: []string{"a"}, Sites: []string{"in"}, ExcludeSites: []string{"out"},
				Since: time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC), Policy: "p", MCP: MCPFile{Path: "/s.json", Dir: "/home"},
				Web: true, Deep: true, Judge: "j", Strict: true, Out: "/r.md", FailOn: "high",
			},
		},
		ofTheServer: NewServed(
			Settings{Model: "m", Effort: "low", Limits: shirabe.Limits{MaxCost: 2}, Lang: "ja", Web: true},
			[]storage.Upload{{ID: "doc_1", Name: "a.pdf", Size: 5, Warning: "a scan"}},
		),
	} {
		if got, err := Decode([]byte(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v\nwant %+v", got, err, want)
		}
	}
}

func TestDecodeRefusesOtherData(t *testing.T) {
	for data, want := range map[string]error{
		``:                                  ErrForeign,
		`"a customer"`:                      ErrForeign,
		`{"kind":"invoice","version":7}`:    ErrForeign,
		`{"spec_version":2,"kind":["run"]}`: ErrNewer,
	} {
		if _, err := Decode([]byte(data)); !errors.Is(err, want) {
			t.Errorf("for %s got %v, want %v", data, err, want)
		}
	}
}

// The table is trusted to know an agent's own tools, so that no MCP server's tool
// is given the same name.
func TestTheTableNamesEachAgentsOwnTools(t *testing.T) {
	for kind, settings := range map[Kind]Settings{
		Research: {Deep: true, Web: true},
		Support:  {Policy: "Be kind.", Tools: []string{NoTools}},
	} {
		api := claudetest.NewServer(claudetest.Say("Done."))
		defer api.Close()
		folder, err := files.Open([]string{t.TempDir()}, files.Options{CacheDir: t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		defer folder.Close()

		s := New(kind, settings, nil)
		agent, err := s.Build(Env{
			Base:    shirabe.Config{BaseURL: api.URL, APIKey: "test"},
			Toolbox: agents.Toolbox{Folder: folder, Search: new(shirabe.WebSearch(shirabe.SearchOptions{}))},
		})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := agent.Run(t.Context(), "Go"); err != nil {
			t.Fatal(err)
		}
		if sent := without(api.LastRequest().Tools, "calculate"); !reflect.DeepEqual(sent, s.OwnTools()) {
			t.Errorf("%s has the tools %v, and the table says %v", kind, sent, s.OwnTools())
		}
	}
}
