// Package agents reads agent files: Markdown whose body is a system prompt, and
// whose YAML front matter names the model, tools, limits and sub-agents.
//
//	---
//	name: bookkeeper
//	description: Answers questions about the ledger.
//	tools: calculate, read_file
//	limits:
//	  max_cost: 0.50
//	---
//	You keep our books. Show each sum.
//
// [Load] reads one, and [File.Config] turns it into a configuration with the
// tools of a [Toolbox]. The built-in agents are in the packages below this one.
package agents

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/textfile"
)

// maxFiles bounds the sub-agents of one agent, at all depths together.
const maxFiles = 200

// File is an agent file, with all that it refers to read in. It can be stored as
// JSON and used again once the files are gone.
type File struct {
	// Name defaults to the file's name without its extension.
	Name string `json:"name"`
	// Description tells a parent agent or an MCP client when to use this one.
	Description string         `json:"description,omitempty"`
	Model       string         `json:"model,omitempty"`
	Effort      shirabe.Effort `json:"effort,omitempty"`
	// Tools are names for a [Toolbox]. Nil, unlike an empty list, means the tools
	// of whoever runs the agent.
	Tools  []string       `json:"tools,omitzero"`
	Limits shirabe.Limits `json:"limits,omitzero"`
	// Output is the JSON Schema of the answer, if it has one.
	Output json.RawMessage `json:"output,omitempty"`
	// Agents are the sub-agents. Each is a tool under its name.
	Agents []*File `json:"agents,omitempty"`
	// System is the body of the file.
	System string `json:"system,omitempty"`

	// path and toolLines are for errors.
	path      string
	toolLines map[string]int
}

// Error is a mistake in an agent file. It matches [shirabe.ErrInvalid].
type Error struct {
	// Path is empty for the text given to [Parse].
	Path string
	// Line counts from 1. It is zero if the mistake is not on one line.
	Line int
	Err  error
}

func (e *Error) Error() string {
	var place []string
	if e.Path != "" {
		place = append(place, e.Path)
	}
	if e.Line > 0 {
		place = append(place, fmt.Sprintf("line %d", e.Line))
	}
	if place == nil {
		return e.Err.Error()
	}
	return strings.Join(place, ", ") + ": " + e.Err.Error()
}

func (e *Error) Unwrap() []error { return []error{e.Err, shirabe.ErrInvalid} }

// Load reads the agent file at path, its output schema and its sub-agents. Its
// errors are of type [*Error].
func Load(path string) (*File, error) { return LoadEncoded(path, "") }

// LoadEncoded is [Load] with the encoding, such as shift_jis, of those files that
// are neither UTF-8 nor marked as UTF-16.
func LoadEncoded(path, encoding string) (*File, error) {
	f, err := (&loader{encoding: encoding}).load(path)
	if err != nil && !hasPlace(err) {
		err = &Error{Err: err}
	}
	return f, err
}

// Parse is [Load] for text, which must give a name. Paths in it are relative to
// dir. They can lead anywhere, so parse only what you would trust as a program.
func Parse(data []byte, dir string) (*File, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, &Error{Err: err}
	}
	return new(loader).parse(&File{}, string(text), dir)
}

// A loader reads one tree of files.
type loader struct {
	encoding string
	// above are the files that lead to the one being read.
	above []openFile
	read  int
}

type openFile struct {
	path string
	info os.FileInfo
}

// load returns an [*Error] for a mistake inside the file, and any other error if
// the file cannot be used at all.
func (l *loader) load(path string) (*File, error) {
	l.read++
	if l.read > maxFiles {
		return nil, fmt.Errorf("there are more than %d sub-agents in all; name fewer", maxFiles)
	}
	text, err := l.readText(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(l.above, func(o openFile) bool { return os.SameFile(o.info, info) }); i >= 0 {
		var cycle []string
		for _, o := range l.above[i:] {
			cycle = append(cycle, filepath.Base(o.path))
		}
		return nil, fmt.Errorf("the sub-agents form a cycle (%s -> %s); remove one link", strings.Join(cycle, " -> "), cycle[0])
	}
	l.above = append(l.above, openFile{path, info})
	defer func() { l.above = l.above[:len(l.above)-1] }()
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return l.parse(&File{Name: name, path: path}, text, filepath.Dir(path))
}

func (l *loader) readText(path string) (string, error) {
	return textfile.ReadIn(path, l.encoding, extract.Text)
}
