package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const modulePath = "github.com/shirabe-agent/shirabe"

// given declares what the manual's fragments take to exist already.
const given = `
var (
	ctx                          context.Context
	t                            *testing.T
	agent                        *shirabe.Agent
	db, runs                     *store.Store
	ledger                       *files.Folder
	stock, orders, refund        shirabe.Tool
	tools, myTools               []shirabe.Tool
	texts                        []string
	id, text, policy, gatewayKey string
	signedIn                     string
	pay                          func(context.Context, struct{ Yen int }) (string, error)
)`

// library type-checks code against the packages that the compiler has built.
type library struct {
	files    *token.FileSet
	importer types.Importer
	public   map[string]string // import paths, by the name that the manual uses
}

func loadLibrary(t *testing.T) *library {
	t.Helper()
	standard := []string{"context", "encoding/json", "errors", "fmt", "log", "net/http", "os", "testing", "time"}
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.DepOnly}} {{.Export}}", "./..."}, standard...)...)
	list.Dir, list.Stderr = checkout, os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	lib, exports := &library{files: token.NewFileSet(), public: map[string]string{}}, map[string]string{}
	for line := range strings.Lines(string(out)) {
		fields := strings.SplitN(strings.TrimRight(line, "\r\n"), " ", 4)
		pkg, name, indirect, export := fields[0], fields[1], fields[2] == "true", fields[3]
		exports[pkg] = export
		if !indirect && export != "" && name != "main" && !strings.Contains(pkg, "/internal/") && !strings.Contains(pkg, "/bench/") {
			lib.public[name] = pkg
		}
	}
	lib.importer = importer.ForCompiler(lib.files, "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exports[pkg]) })
	return lib
}

// check takes a whole file, or statements. These need no imports, can use what
// is given, and need not use what they declare.
func (lib *library) check(code string) error {
	fragment := !strings.HasPrefix(code, "package ")
	if fragment {
		var imports strings.Builder
		for _, pkg := range lib.public {
			fmt.Fprintf(&imports, "import %q\n", pkg)
		}
		code = fmt.Sprintf("package manual\n%s%s\nfunc _() error {\n//line block:1\n%s\nreturn nil\n}", &imports, given, code)
	}
	file, err := parser.ParseFile(lib.files, "block", code, 0)
	if err != nil {
		return err
	}
	var mistakes []error
	config := types.Config{Importer: lib.importer, Error: func(err error) {
		if !fragment || !strings.Contains(err.Error(), " and not used") {
			mistakes = append(mistakes, err)
		}
	}}
	_, _ = config.Check("manual", lib.files, []*ast.File{file}, nil) // it reports to config.Error
	return errors.Join(mistakes...)
}

// checkSignatures takes lines that must each open a function of the root package.
func checkSignatures(code string) error {
	paths, err := filepath.Glob(filepath.Join(checkout, "*.go"))
	if err != nil {
		return err
	}
	var source strings.Builder
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		source.Write(text)
	}
	for line := range strings.Lines(code) {
		signature := strings.TrimSpace(line)
		if !strings.Contains(source.String(), "\n"+signature+" {") {
			return fmt.Errorf("no function is declared as %s", signature)
		}
	}
	return nil
}

// qualifiedName finds such names as shirabe.Config.MaxCost, and Config.MaxCost.
var qualifiedName = regexp.MustCompile(`(?:^|[ (*])(?:([a-z]+)\.([A-Z]\w*)(?:\.([A-Z]\w*))?|([A-Z][a-z]\w*)\.([A-Z]\w*))`)

// declares reports whether a name exists. With no package, any of ours will do.
func (lib *library) declares(pkgName, name, member string) bool {
	for known, importPath := range lib.public {
		if known != pkgName && (pkgName != "" || !strings.HasPrefix(importPath, modulePath)) {
			continue
		}
		pkg, err := lib.importer.Import(importPath)
		if err != nil {
			continue
		}
		found := pkg.Scope().Lookup(name)
		if found != nil && member != "" {
			found, _, _ = types.LookupFieldOrMethod(found.Type(), true, pkg, member)
		}
		if found != nil {
			return true
		}
	}
	return false
}

func TestTheManualsGoCompiles(t *testing.T) {
	t.Parallel()
	lib := loadLibrary(t)
	if lib.check("_, _ = shirabe.New(shirabe.Config{Engine: id})") == nil || lib.declares("", "Config", "Engine") {
		t.Fatal("a field that does not exist was let through")
	}
	for _, page := range readManual(t) {
		for _, code := range page.blocks["go"] {
			check := lib.check
			if strings.HasPrefix(code, "func ") {
				check = checkSignatures
			}
			if err := check(code); err != nil {
				t.Errorf("%s: %v\n%s", page.path, err, code)
			}
		}
		for _, span := range page.spans {
			for _, m := range qualifiedName.FindAllStringSubmatch(span, -1) {
				pkg, name, member := m[1], m[2]+m[4], m[3]+m[5]
				if ours := pkg == "" || strings.HasPrefix(lib.public[pkg], modulePath); ours && !lib.declares(pkg, name, member) {
					t.Errorf("%s names %s, which does not exist", page.path, strings.Trim(m[0], " (*"))
				}
			}
		}
	}
}
