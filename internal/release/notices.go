package main

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// go-pdfium embeds PDFium as WebAssembly, without the licences of what is in it.
// pdfiumVersion is the version that pdfium/README.md was last followed for.
const (
	pdfiumModule  = "github.com/klippa-app/go-pdfium"
	pdfiumVersion = "v1.21.5"
	pdfiumCredits = `This software is based in part on the work of the FreeType Team
(https://freetype.org), and in part on the work of the Independent JPEG Group.`
)

//go:embed pdfium/*.txt
var pdfiumLicences embed.FS

var (
	licenceName = regexp.MustCompile(`(?i)licen[cs]e|copying`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents|copyright)`)
)

// A component is other people's work in the binary.
type component struct {
	name, note string
	texts      []text
}

// A text is a licence or a notice, by its path in its component.
type text struct{ path, body string }

// A module is one that is linked, with the folders of its linked packages.
type module struct {
	Path, Version, Dir string
	Main               bool
	packageDirs        []string
}

// notices returns the licences and notices of all that is linked for t.
func (t target) notices(root string) ([]byte, error) {
	modules, err := t.modules(root)
	if err != nil {
		return nil, err
	}
	var components []component
	for _, m := range modules {
		c, err := m.component()
		if err != nil {
			return nil, err
		}
		components = append(components, c)
		if m.Path == pdfiumModule {
			c, err = pdfium(m.Version)
			if err != nil {
				return nil, err
			}
			components = append(components, c)
		}
	}
	return render(components), nil
}

// modules lists Go itself, and then the linked modules in order.
func (t target) modules(root string) ([]*module, error) {
	var env struct{ GOROOT, GOVERSION string }
	out, err := t.goTool(root, "env", "-json", "GOROOT", "GOVERSION")
	if err == nil {
		err = json.Unmarshal(out, &env)
	}
	if err != nil {
		return nil, err
	}
	out, err = t.goTool(root, "list", "-deps", "-json=Dir,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	std := &module{Path: "Go", Version: env.GOVERSION, Dir: env.GOROOT}
	byPath := map[string]*module{std.Path: std}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p struct {
			Dir    string
			Module *module
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		m := cmp.Or(p.Module, std)
		if m.Main {
			continue
		}
		m = cmp.Or(byPath[m.Path], m)
		m.packageDirs, byPath[m.Path] = append(m.packageDirs, p.Dir), m
	}
	return slices.SortedFunc(maps.Values(byPath), func(a, b *module) int { return strings.Compare(a.Path, b.Path) }), nil
}

// component reads the texts in each linked package and in the folders above it,
// since a package that was copied from elsewhere keeps a licence of its own.
func (m *module) component() (component, error) {
	folders := map[string]bool{".": true}
	for _, dir := range m.packageDirs {
		rel, err := filepath.Rel(m.Dir, dir)
		if err != nil {
			return component{}, err
		}
		for rel = filepath.ToSlash(rel); !folders[rel]; rel = path.Dir(rel) {
			folders[rel] = true
		}
	}
	c := component{name: m.Path + " " + m.Version}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		texts, err := readTexts(os.DirFS(m.Dir), folder, func(name string) bool {
			return path.Ext(name) != ".go" && (licenceName.MatchString(name) || noticeName.MatchString(name))
		})
		if err != nil {
			return component{}, fmt.Errorf("%s: %w", c.name, err)
		}
		c.texts = append(c.texts, texts...)
	}
	if !slices.ContainsFunc(c.texts, func(t text) bool { return path.Dir(t.path) == "." && licenceName.MatchString(t.path) && t.body != "" }) {
		return component{}, fmt.Errorf("%s has no licence in %s, so it cannot be shipped", c.name, m.Dir)
	}
	if slices.ContainsFunc(c.texts, func(t text) bool { return strings.HasPrefix(t.body, "Mozilla Public License") }) {
		c.note = fmt.Sprintf("It is used unchanged. Its source code is available under the licence below, at no\ncharge, from https://pkg.go.dev/%[1]s@%[2]s or with:\n\n\tgo mod download -json %[1]s@%[2]s", m.Path, m.Version)
	}
	return c, nil
}

func pdfium(version string) (component, error) {
	if version != pdfiumVersion {
		return component{}, fmt.Errorf("PDFium's licences were gathered for go-pdfium %s, not %s; follow internal/release/pdfium/README.md", pdfiumVersion, version)
	}
	texts, err := readTexts(pdfiumLicences, "pdfium", func(string) bool { return true })
	return component{"PDFium and the libraries in it, as built for go-pdfium " + version, pdfiumCredits, texts}, err
}

func readTexts(fsys fs.FS, folder string, wanted func(name string) bool) (texts []text, err error) {
	entries, err := fs.ReadDir(fsys, folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() || !wanted(entry.Name()) {
			continue
		}
		name := path.Join(folder, entry.Name())
		body, err := fs.ReadFile(fsys, name)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text{name, strings.TrimSpace(string(body))})
	}
	return texts, nil
}

// render gives each text once, since many modules have the same.
func render(components []component) []byte {
	var b bytes.Buffer
	b.WriteString("shirabe contains the software below, each under its own terms.\n")
	given := map[string]string{}
	for _, c := range components {
		fmt.Fprintf(&b, "\n%s\n%s\n%[1]s\n", strings.Repeat("=", 80), c.name)
		if c.note != "" {
			fmt.Fprintf(&b, "\n%s\n", c.note)
		}
		for _, t := range c.texts {
			body, repeated := given[t.body]
			if !repeated {
				body, given[t.body] = t.body, fmt.Sprintf("The same text as %s of %s, above.", t.path, c.name)
			}
			fmt.Fprintf(&b, "\n--- %s ---\n\n%s\n", t.path, body)
		}
	}
	return b.Bytes()
}
