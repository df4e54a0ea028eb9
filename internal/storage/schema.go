package storage

import (
	"embed"
	"io/fs"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Migrations returns the scripts that build the schema, in the order of their
// names. A database's version is how many of them it has had, so add to the end
// and never edit a released one.
func Migrations() []string {
	// Neither call can fail, since the pattern is valid and the files are embedded.
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql")
	var scripts []string
	for _, name := range names {
		script, _ := migrationFiles.ReadFile(name)
		scripts = append(scripts, string(script))
	}
	return scripts
}
