package flags

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/input"
	"github.com/shirabe-agent/shirabe/internal/spec"
)

// Spec returns the specification that the flags describe.
func (o *Options) Spec() (spec.Spec, error) {
	settings, err := o.ReadSettings()
	if err != nil {
		return spec.Spec{}, err
	}
	if o.Agent == "" {
		return spec.New(o.Kind, settings, nil), nil
	}
	kind, file, err := LoadAgent(o.Agent, o.Encoding)
	if err != nil {
		return spec.Spec{}, err
	}
	return spec.New(kind, settings, file), nil
}

// ReadSettings returns the settings in a form that can be used from any folder:
// their paths are absolute, and the policy and the schema are read in.
func (o *Options) ReadSettings() (s spec.Settings, err error) {
	s = o.Settings
	s.Folders, err = spec.FoldersAt(o.Folders.Roots)
	if err != nil {
		return s, err
	}
	s.ModelsFile = ModelsFile(o.ModelsFile)
	if o.MCPFile != "" {
		s.MCP = spec.MCPFile{Path: o.MCPFile, Dir: "."}
	}
	if err := makeAbsolute(&s.ModelsFile, &s.Out, &s.MCP.Path, &s.MCP.Dir); err != nil {
		return s, err
	}
	if o.PolicyFile != "" {
		s.Policy, err = input.Policy(o.PolicyFile, o.Encoding)
		if err != nil {
			return s, err
		}
	}
	if o.SchemaFile != "" {
		s.Schema, err = input.Schema(o.SchemaFile, o.Encoding)
	}
	return s, err
}

// ModelsFile returns the path that --models gave, or else that in the environment.
func ModelsFile(given string) string { return cmp.Or(given, os.Getenv("SHIRABE_MODELS")) }

// makeAbsolute leaves an empty path empty.
func makeAbsolute(paths ...*string) (err error) {
	for _, path := range paths {
		if *path == "" {
			continue
		}
		*path, err = filepath.Abs(*path)
		if err != nil {
			return err
		}
	}
	return nil
}

// LoadAgent reads a value of --agent: the name of a kind, or the path of an agent file.
func LoadAgent(name, encoding string) (spec.Kind, *agents.File, error) {
	kind := spec.Kind(name)
	isCommand := name == "classify" || kind != spec.Run && slices.Contains(spec.Kinds(), kind)
	switch {
	case slices.Contains(spec.Selectable(), kind):
		return kind, nil, nil
	case isCommand:
		return "", nil, exit.Usage("--agent: %s is a command of its own; see `shirabe %[1]s --help`", name)
	case !input.Exists(name) && !strings.ContainsAny(name, `./\`):
		return "", nil, exit.Usage("--agent: there is no agent %q; use %s or the path of an agent file", name, selectable())
	}
	file, err := agents.LoadEncoded(name, encoding)
	return spec.Run, file, err
}

// selectable lists the kinds that --agent can name.
func selectable() string {
	var names []string
	for _, kind := range spec.Selectable() {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}
