package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
)

// checkout is the top of the repository.
const checkout = "../.."

// manualPage is a Markdown file, taken apart.
type manualPage struct {
	path           string              // from the top of the repository
	blocks         map[string][]string // fenced code, by language
	examples       []manualExample     // the same, in order, each with its output
	spans          []string            // inline code
	links, anchors []string
}

// manualExample is a block of code, with the "output" block after it if there is one.
type manualExample struct{ language, code, output string }

func (p *manualPage) addBlock(language, code string) {
	if language == "output" {
		p.examples[len(p.examples)-1].output = code
		return
	}
	p.blocks[language] = append(p.blocks[language], code)
	p.examples = append(p.examples, manualExample{language: language, code: code})
}

// readManual returns the READMEs and every page under docs.
func readManual(t *testing.T) (pages []manualPage) {
	t.Helper()
	for _, pattern := range []string{"README.md", "*/README.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := fs.Glob(os.DirFS(checkout), pattern)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range paths {
			pages = append(pages, readManualPage(t, path))
		}
	}
	if len(pages) == 0 {
		t.Fatal("the manual was not found")
	}
	return pages
}

func readManualPage(t *testing.T, path string) manualPage {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(checkout, path))
	if err != nil {
		t.Fatal(err)
	}
	page := manualPage{path: path, blocks: map[string][]string{}}
	for n := range descendants(parser.New().Parse(source)) {
		switch n := n.(type) {
		case *ast.CodeBlock:
			language, _ := n.Language(source)
			page.addBlock(language, n.Value.Str(source))
		case *ast.CodeSpan:
			page.spans = append(page.spans, n.Value.Value(source))
		case *ast.Link:
			page.links = append(page.links, n.Destination.Value(source))
		case *ast.Image:
			page.links = append(page.links, n.Destination.Value(source))
		case *ast.Heading:
			page.anchors = append(page.anchors, anchorOf(n, source))
		}
	}
	return page
}

func descendants(root ast.Node) func(yield func(ast.Node) bool) {
	return func(yield func(ast.Node) bool) {
		_ = ast.Walk(root, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
			if entering && !yield(n) {
				return ast.WalkStop, nil
			}
			return ast.WalkContinue, nil
		})
	}
}

// anchorOf names a heading as GitHub does.
func anchorOf(heading *ast.Heading, source []byte) string {
	var text strings.Builder
	for n := range descendants(heading) {
		switch n := n.(type) {
		case *ast.Text:
			text.WriteString(n.Value.Value(source))
		case *ast.CodeSpan:
			text.WriteString(n.Value.Value(source))
		}
	}
	return strings.Map(func(c rune) rune {
		switch {
		case c == ' ':
			return '-'
		case c == '-' || c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c):
			return unicode.ToLower(c)
		}
		return -1
	}, text.String())
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	linked := map[string]bool{"README.md": true}
	// Only the changelog's links are checked, since it also names what is gone.
	pages := append(readManual(t), readManualPage(t, "CHANGELOG.md"))
	for _, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := page.path
			if file != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(page.path), file))
			}
			linked[target] = true
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil {
				t.Errorf("%s links to %s: %v", page.path, link, err)
			} else if anchor != "" && !slices.Contains(readManualPage(t, target).anchors, anchor) {
				t.Errorf("%s links to %s, and there is no such heading", page.path, link)
			}
		}
	}
	for _, page := range pages {
		if !linked[page.path] {
			t.Errorf("no page links to %s", page.path)
		}
	}
}

var flagName = regexp.MustCompile(`--[a-z][a-z-]*`)

func TestTheManualNamesEveryFlagAndNoOther(t *testing.T) {
	t.Parallel()
	exists, named := map[string]bool{}, map[string]bool{"--help": true, "--output": true} // the manual says -o
	for _, flag := range flagsBelow(newUser(t)) {
		exists[flag] = true
	}
	for _, page := range readManual(t) {
		for _, code := range slices.Concat(page.spans, page.blocks["sh"]) {
			ours := strings.HasPrefix(code, "--") || strings.HasPrefix(code, "shirabe ") && !strings.Contains(code, "\n")
			for _, flag := range flagName.FindAllString(code, -1) {
				named[flag] = true
				if ours && !exists[flag] {
					t.Errorf("%s names %s, which no command has", page.path, flag)
				}
			}
		}
	}
	for flag := range exists {
		if !named[flag] {
			t.Errorf("the manual does not name %s", flag)
		}
	}
}

// flagsBelow asks shell completion for the flags of a command and of those under it.
func flagsBelow(u *user, command ...string) (flags []string) {
	offered := func(typed string) []string {
		words := strings.Fields(u.run(0, slices.Concat([]string{"__completeNoDesc"}, command, []string{typed})...).stdout)
		return words[:len(words)-1] // the last is for the shell
	}
	for _, flag := range offered("--") {
		flags = append(flags, strings.TrimSuffix(flag, "="))
	}
	if len(command) == 0 || slices.Equal(command, []string{"token"}) {
		for _, name := range offered("") {
			if name != "help" && name != "completion" {
				flags = append(flags, flagsBelow(u, append(slices.Clone(command), name)...)...)
			}
		}
	}
	return flags
}
