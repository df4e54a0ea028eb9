// Package sourcecode tells source code from other files by name.
package sourcecode

import (
	"path"
	"strings"
)

// Is reports whether a path, with slashes, is that of a program's source code.
// Settings and data, such as YAML and JSON, are not.
func Is(name string) bool {
	base := strings.ToLower(path.Base(name))
	switch path.Ext(base) {
	case ".asm", ".bash", ".bat", ".c", ".cc", ".cjs", ".clj", ".cmake", ".cob", ".cpp", ".cs", ".css", ".cxx", ".dart", ".el", ".erl",
		".ex", ".exs", ".f90", ".fs", ".go", ".gradle", ".graphql", ".groovy", ".h", ".hpp", ".hs", ".java", ".jl", ".js", ".jsx",
		".kt", ".kts", ".lisp", ".lua", ".m", ".mjs", ".mk", ".ml", ".mm", ".nim", ".nix", ".php", ".pl", ".pm", ".proto", ".ps1",
		".py", ".pyi", ".r", ".rb", ".rs", ".s", ".scala", ".scss", ".sh", ".sol", ".sql", ".svelte", ".swift", ".tf", ".ts", ".tsx",
		".vb", ".vue", ".zig", ".zsh":
		return true
	}
	return base == "makefile" || base == "dockerfile"
}
