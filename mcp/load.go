package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/textfile"
)

// Load reads the servers of a JSON file: its mcpServers or, as VS Code writes it,
// its servers. The file may have comments and trailing commas, and keys that only
// other clients know are ignored. Its errors match [shirabe.ErrInvalid].
func Load(path string) (Servers, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, shirabe.Invalid("%w", err)
	}
	data = withEditorVariables(pretty.Spec(data), path) // Neither moves a line.
	var file struct {
		Usual  Servers `json:"mcpServers"`
		VSCode Servers `json:"servers"`
	}
	err = json.Unmarshal(data, &file)
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, shirabe.Invalid("%s, line %d: this is not JSON (%w)", path, line(bad.Offset), err)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && bad.Field != "" {
		return nil, shirabe.Invalid("%s, line %d: %s has a JSON %s in the wrong place; args and read_only_tools are lists of strings, and the values of env and headers are strings", path, line(bad.Offset), bad.Field, bad.Value)
	}
	switch {
	case err == nil && len(file.Usual) > 0:
		return file.Usual, nil
	case err == nil && len(file.VSCode) > 0:
		return file.VSCode, nil
	}
	return nil, shirabe.Invalid(`%s names no server; write {"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}`, path)
}

// withEditorVariables fills in, in the JSON of the file at path, the variables that
// VS Code and Cursor define. One that cannot be known is left to be reported as unset.
func withEditorVariables(data []byte, path string) []byte {
	values := map[string]string{"pathSeparator": string(filepath.Separator), "/": string(filepath.Separator)}
	if home, err := os.UserHomeDir(); err == nil {
		values["userHome"] = home
	}
	if folder, err := filepath.Abs(filepath.Dir(path)); err == nil {
		if name := filepath.Base(folder); name == ".vscode" || name == ".cursor" {
			folder = filepath.Dir(folder)
		}
		values["workspaceFolder"], values["workspaceFolderBasename"] = folder, filepath.Base(folder)
	}
	var pairs []string
	for name, value := range values {
		quoted, _ := json.Marshal(value)
		pairs = append(pairs, "${"+name+"}", string(quoted[1:len(quoted)-1]))
	}
	return []byte(strings.NewReplacer(pairs...).Replace(string(data)))
}
