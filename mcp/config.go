package mcp

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// The limits, in seconds, of a [Server] that sets none.
const (
	DefaultStartupTimeout = 30
	DefaultToolTimeout    = 120
)

// Servers are MCP servers by name: the mcpServers object of the usual JSON file.
type Servers map[string]Server

// Server says how to reach one server: by Command or by URL. In its text,
// [Connect] replaces ${VAR} and ${VAR:-default} from the environment.
type Server struct {
	// Type is "stdio", "http" or, for the older HTTP transport, "sse". Empty means
	// whichever of the first two the other fields suit.
	Type string `json:"type,omitempty"`

	// Command is a program that speaks MCP on its standard streams.
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	// Env is added to a minimal environment: PATH, HOME, the locale and the like.
	Env map[string]string `json:"env,omitempty"`
	// Dir is where the program runs, relative to [Options.Dir].
	Dir string `json:"cwd,omitempty"`

	// URL is an HTTP endpoint. Headers go to no other origin.
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	// StartupTimeout is the seconds it may take to start and list its tools, and
	// ToolTimeout to answer a call. Zero means [DefaultStartupTimeout] and
	// [DefaultToolTimeout].
	StartupTimeout float64 `json:"startup_timeout_sec,omitempty"`
	ToolTimeout    float64 `json:"tool_timeout_sec,omitempty"`
	// ReadOnlyTools names the tools, as the server does, that you know to change
	// nothing. They become [shirabe.ReadOnly]. That does not spare them approval.
	ReadOnlyTools []string `json:"read_only_tools,omitempty"`
	// Disabled leaves the server out.
	Disabled bool `json:"disabled,omitempty"`
}

const typeSSE = "sse"

func (s Server) check() error {
	overHTTP := slices.Contains([]string{"http", "streamable-http", "streamable_http", "streamableHttp", typeSSE}, s.Type)
	switch {
	case s.Type != "" && s.Type != "stdio" && !overHTTP:
		return fmt.Errorf(`its type is %q; use "stdio", "http" or "sse"`, s.Type)
	case (s.Command == "") == (s.URL == ""), s.Type != "" && overHTTP != (s.URL != ""):
		return errors.New(`give either a "command" (type stdio) or a "url" (type http or sse)`)
	case min(s.StartupTimeout, s.ToolTimeout) < 0 || max(s.StartupTimeout, s.ToolTimeout) > 86400:
		return errors.New("give its timeouts in seconds, up to a day")
	}
	if u, err := url.Parse(s.URL); s.URL != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("its url must be a whole http:// or https:// address")
	}
	return nil
}

var variable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)
})

// expand returns s with its variables replaced, and the secrets that it then has.
func (s Server) expand() (Server, secrets, error) {
	var unset []string
	var asksForInput bool
	found := secrets{}
	expand := func(text string) string {
		text = variable().ReplaceAllStringFunc(text, func(reference string) string {
			match := variable().FindStringSubmatch(reference)
			value, set := os.LookupEnv(match[1])
			if fallback, ok := strings.CutPrefix(match[2], ":-"); ok && value == "" {
				return fallback
			} else if !set {
				unset = append(unset, match[1])
			}
			found.note(match[1], value)
			return value
		})
		found.noteInURL(text)
		asksForInput = asksForInput || strings.Contains(text, "${input:")
		return text
	}
	s.Command, s.Dir, s.URL = expand(s.Command), expand(s.Dir), expand(s.URL)
	s.Args, s.Env, s.Headers = slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	flag := ""
	for i := range s.Args {
		s.Args[i] = expand(s.Args[i])
		found.note(flag, s.Args[i])
		flag = ""
		if strings.HasPrefix(s.Args[i], "-") {
			var value string
			flag, value, _ = strings.Cut(s.Args[i], "=")
			found.note(flag, value)
			if value != "" {
				flag = ""
			}
		}
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name := range values {
			values[name] = expand(values[name])
			found.note(name, values[name])
		}
	}
	if asksForInput {
		return s, nil, errors.New("it has an ${input:...}, which only an editor can ask you for; write ${env:NAME} there, and set that variable")
	}
	if len(unset) > 0 {
		return s, nil, fmt.Errorf("the variable %s is not set; set it, or write ${%[1]s:-default}", slices.Min(unset))
	}
	return s, found, s.check()
}
