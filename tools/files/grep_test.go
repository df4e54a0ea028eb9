package files

import (
	"bytes"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

// grepAll goes through every page, and returns "path:number" for each line.
func grepAll(t *testing.T, f *Folder, pattern, path string) []string {
	t.Helper()
	var lines []string
	for more := true; more; {
		result := grep(t, f, grepInput{pattern, path, len(lines) + 1})
		for _, s := range result.Sources {
			for _, line := range s.Passages {
				line = line[strings.LastIndex(line, "\n")+1:] // a table's header can come first
				number, _, _ := strings.Cut(line[1:], ":")
				lines = append(lines, place(s.Location, s.Page)+":"+number)
			}
		}
		more = strings.Contains(result.Text, fmt.Sprintf("Continue with offset %d,", len(lines)+1))
	}
	return lines
}

func TestGrepAgreesWithGit(t *testing.T) {
	const repository = "../.."
	f := open(t, Options{Unrooted: true}, repository)
	for pattern, path := range map[string]string{`^func \(f \*Folder\)`: "", `経費|<title>`: "", `^\)$`: "evidence", `^[|] `: "docs/files.md"} {
		git := exec.CommandContext(t.Context(), "git", "-C", repository, "grep", "--untracked", "-I", "-n", "-z", "-E", "-e", pattern, "--", "./"+path)
		out, err := git.Output()
		if err != nil {
			t.Skipf("skipped: this needs git and a checkout: %v", err)
		}
		var want []string
		for line := range bytes.Lines(out) {
			fields := strings.SplitN(string(line), "\x00", 3)
			want = append(want, fields[0]+":"+fields[1])
		}
		// Git does not look into documents, which are kept only as test data.
		isTestData := func(line string) bool { return strings.Contains(line, "testdata/") }
		got, want := slices.DeleteFunc(grepAll(t, f, pattern, path), isTestData), slices.DeleteFunc(want, isTestData)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", pattern, got, want)
		}
	}
	if f.catalog.isOpen() {
		t.Error("grep opened the index")
	}
}

func TestGrep(t *testing.T) {
	token := secrettest.Token()
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{
		"a.txt": "one\r\nFare: 12\r\n", "b.pdf": pdfOf("Cover", "The fare is 14"), "c.txt": "\xff\xfef\x00a\x00r\x00e\x00", "d.bin": "\x00\x01fare",
		"sjis.txt": "\x8c\x6f\x94\xef\nfare", "ci.sh": "login " + token, "long.txt": strings.Repeat("1234567 ", 500) + "needle" + strings.Repeat(" 1234567", 500),
	}))
	if got, want := grepAll(t, f, "(?i)fare", ""), []string{"a.txt:2", "b.pdf#page=2:1", "c.txt:1", "sjis.txt:2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantContains(t, grep(t, f, grepInput{Pattern: "zebra"}).Text, "No line matches in 7 files.", "not readable text: d.bin, sjis.txt.")

	long := grep(t, f, grepInput{Pattern: "needle"}).Sources[0].Passages[0]
	if len(long) > 2*grepLineBytes || !regexp.MustCompile(`^L1: …(1234567 )+needle( 1234567)+ ?…$`).MatchString(long) {
		t.Errorf("a long line became %q, want whole numbers around the match", long)
	}

	if guess := grep(t, f, grepInput{Pattern: token[:6]}); len(guess.Sources) > 0 {
		t.Errorf("a guess at a secret was confirmed: %+v", guess)
	}
	masked := grep(t, f, grepInput{Pattern: "login"})
	secrettest.Lacks(t, masked.Sources[0].Passages[0], token)
	wantContains(t, masked.Text, maskedNote)

	for in, want := range map[grepInput]string{{}: "empty", {Pattern: "f(x"}: `put \ before`, {"one", "", 2}: "past the end", {"a", "*.go", 0}: "no file"} {
		if _, err := f.grep(t.Context(), in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", in, err, want)
		}
	}
}

func TestAMatchingRowComesWithItsHeader(t *testing.T) {
	f := open(t, Options{}, write(t, t.TempDir(), map[string]string{
		"a.csv": "state,permit,rifle\nOhio,60,881\nUtah,22,695\nIowa,9,10\n",
		"b.md":  "(In millions)\n\n| Line | 2024 |\n|---|---|\n| Ohio | 913 |\n\nOhio is a state.\n",
	}))
	sources := grep(t, f, grepInput{Pattern: "Ohio|Iowa"}).Sources
	for i, want := range [][]string{
		{"state,permit,rifle\nL2: Ohio,60,881", "L4: Iowa,9,10"},
		{"(In millions)\n| Line | 2024 |\n|---|---|\nL5: | Ohio | 913 |", "L7: Ohio is a state."},
	} {
		if !slices.Equal(sources[i].Passages, want) {
			t.Errorf("got %q, want %q", sources[i].Passages, want)
		}
	}
	table := sources[0].Layout.Tables[0]
	if got := fmt.Sprint(table.Columns[2].Header, table.Rows[0].Cells, table.Rows[1].Cells); got != "rifle[Ohio 60 881] [Iowa 9 10]" {
		t.Errorf("the checks get %s", got)
	}
}
