package markdown

import (
	"strings"
	"testing"
)

func TestPlain(t *testing.T) {
	for markdown, want := range map[string]string{
		"# Title\n\n> **Bold**, *slanted*, _this_ and ~~gone~~.\n":       "Title\n\nBold, slanted, this and ~~gone~~.\n",
		"**「経費」**は[規程](https://example.com/a_(b))による":                    "「経費」は規程による",
		"See [the `x` page](x.md \"title\") and <https://a.example>":     "See the x page and https://a.example",
		"[![build](b.svg)](https://ci.example) [[1]](https://a.example)": "build [1]",
		"| a | b\\|c |\n| --- | :-: |\n| 1 |  |\n":                       "a\tb|c\n1\t\n",
		"```go\n# *p* = [a](b/c)\n```\n`**x**` and `` a`b ``":            "# *p* = [a](b/c)\n**x** and a`b",
		"````\n```\n````\n": "```\n",
	} {
		if got := Plain(markdown); got != want {
			t.Errorf("Plain(%q) = %q, want %q", markdown, got, want)
		}
	}
}

func TestPlainLeavesTextAndCode(t *testing.T) {
	for _, text := range []string{
		"2 * 3 * 4 and a*b*c and 2**8 + x**2",
		"def __init__(self, *args, **kwargs): snake_case_name",
		"\thandlers[i](x)\n#include <stdio.h>\n",
		"/* note */ int *p, *q; /*tight*/",
		"- one\n1. two\n\n---\n",
		"a || b | c",
	} {
		if got := Plain(text); got != text {
			t.Errorf("Plain(%q) = %q, want it unchanged", text, got)
		}
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("# a\n| [b](c/d) | **e** |\n```\n`f`")
	f.Fuzz(func(t *testing.T, markdown string) {
		got := Plain(markdown)
		if len(got) > len(markdown) || !strings.ContainsAny(markdown, "#>|`~[<*_") && got != markdown {
			t.Fatalf("Plain(%q) = %q", markdown, got)
		}
	})
}
