package review

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/shared"
)

func allLines(files ...File) (lines []line) {
	for _, f := range files {
		for _, h := range f.Hunks {
			lines = slices.AppendSeq(lines, h.lines())
		}
	}
	return lines
}

func TestCorpusAgreesWithGit(t *testing.T) {
	type file struct {
		Status, Path   string
		OldPath        string `json:"old_path"`
		Added, Deleted int
		Binary         bool
	}
	letters := map[Status]string{Added: "A", Modified: "M", Renamed: "R", Replaced: "T", Deleted: "D"}
	newRange := regexp.MustCompile(`(?m)^@@+ .*?\+(\d+)(?:,(\d+))? @@`)
	for row := range bytes.Lines(must(os.ReadFile(shared.Path(t, "corpora", "diffs", "expect.jsonl")))) {
		var want struct {
			Diff  string
			Files []file
		}
		if err := json.Unmarshal(row, &want); err != nil {
			t.Fatal(err)
		}
		t.Run(want.Diff, func(t *testing.T) {
			text := string(must(os.ReadFile(shared.Path(t, "corpora", "diffs", want.Diff))))
			files := must(parseDiff(text))
			var got []file
			for _, f := range files {
				marks := map[byte]int{}
				for _, l := range allLines(f) {
					marks[l.mark]++
				}
				got = append(got, file{letters[f.Status], f.Path, f.OldPath, marks['+'], marks['-'], f.Binary})
			}
			if want.Files[0].Status == "combined" { // git counts no lines for a merge
				want.Files[0] = file{Status: "M", Path: want.Files[0].Path, Added: 3, Deleted: 4}
			}
			if want.Diff == "rename-binary-non-ascii.diff" { // a bare rename does not say what the file holds
				want.Files[1].Binary = false
			}
			if !slices.Equal(got, want.Files) {
				t.Errorf("got  %v\nwant %v", got, want.Files)
			}

			var numbers, wantNumbers []int
			for _, m := range newRange.FindAllStringSubmatch(text, -1) {
				for i := range must(strconv.Atoi(cmp.Or(m[2], "1"))) {
					wantNumbers = append(wantNumbers, must(strconv.Atoi(m[1]))+i)
				}
			}
			locator := newLocator(files)
			for _, f := range files {
				for _, l := range allLines(f) {
					if l.mark == '-' {
						continue
					}
					numbers = append(numbers, l.number)
					if at := locator.locate(Claim{Path: f.Path, Line: l.number, Code: l.text}); squeeze(l.text) != "" && at.Location != Exact {
						t.Errorf("%s:%d is %s", f.Path, l.number, at.Location)
					}
				}
			}
			if !slices.Equal(numbers, wantNumbers) {
				t.Errorf("lines %v, want those of the hunk headers, %v", numbers, wantNumbers)
			}
			if c := must(readDiff(strings.NewReader(text), t.TempDir(), Options{})); len(c.Files)+len(c.Skipped) < len(files) {
				t.Errorf("%d files and %v leave out some of %d", len(c.Files), c.Skipped, len(files))
			}
		})
	}
}

func TestDiffsAsPeopleSaveThem(t *testing.T) {
	const hunk = "@@ -3,3 +3,3 @@\n 一\n\n--- 二\n+++ 三\n"
	const clean = "diff --git a/d/x y.sql b/d/x y.sql\n--- a/d/x y.sql\t\n+++ b/d/x y.sql\t\n" + hunk
	want := []File{{Path: "d/x y.sql", Status: Modified, Hunks: []Hunk{{3, " 一\n \n--- 二\n+++ 三\n"}}}}
	for name, diff := range map[string]string{
		"clean":      clean,
		"BOM, CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"PowerShell": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"Shift_JIS":  must(japanese.ShiftJIS.NewEncoder().String(clean)),
		"no newline": strings.TrimSuffix(clean, "\n"),
		"no prefix":  strings.NewReplacer(" a/", " ", " b/", " ").Replace(clean),
		"mnemonic":   strings.NewReplacer(" a/", " i/", " b/", " w/").Replace(clean),
		"mail":       "From 1 Mon\nSubject: x\n\n---\n d/x | 2\n\n" + clean + "-- \n2.47.0\n",
		"diff -u":    "--- old.sql\t2026-01-01\n+++ d/x y.sql\t2026-01-02\n" + hunk,
	} {
		c, err := readDiff(strings.NewReader(diff), t.TempDir(), Options{Encoding: "shift_jis"})
		if err != nil || !reflect.DeepEqual(c.Files, want) {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
}

func TestBadDiffs(t *testing.T) {
	for diff, want := range map[string]string{
		"package main\n": "not a unified diff",
		"\x1b[1m" + strings.ReplaceAll(userDiff, "\n", "\n\x1b[m"): "--no-color",
		strings.TrimSuffix(userDiff, " }\n"):                       "ends in the middle of user.go",
		strings.TrimSuffix(userDiff, " }\n") + userDiff:            "line 9: a hunk of user.go",
		userHunk: "hunk of a named file",
		strings.Replace(userDiff, "id", "\x93\xfa\x96\x7b", 1): "--encoding",
	} {
		if _, err := readDiff(strings.NewReader(diff), t.TempDir(), Options{}); !errors.Is(err, shirabe.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v, want %q", diff, err, want)
		}
	}
}

func TestSplitKeepsEveryLineAndItsNumber(t *testing.T) {
	text := rapid.SampledFrom([]string{"+a\n", "-b\n", " \n", "+" + strings.Repeat("語", 6000) + "\n", "-" + strings.Repeat("x", 19_000) + "\n"})
	hunk := rapid.Custom(func(t *rapid.T) Hunk {
		return Hunk{rapid.IntRange(1, 999).Draw(t, "line"), strings.Join(rapid.SliceOfN(text, 1, 12).Draw(t, "text"), "")}
	})
	file := rapid.Map(rapid.SliceOfN(hunk, 1, 3), func(h []Hunk) File { return File{Path: "f", Hunks: h} })
	rapid.Check(t, func(t *rapid.T) {
		c := Change{Files: rapid.SliceOfN(file, 1, 3).Draw(t, "files")}
		for _, part := range c.split() {
			if size := len(show(part)); size > partBytes {
				t.Fatalf("a part has %d bytes", size)
			}
		}
		if !slices.Equal(allLines(slices.Concat(c.split()...)...), allLines(c.Files...)) {
			t.Fatal("the parts do not add up to the change")
		}
	})
}

func FuzzParseDiff(f *testing.F) {
	f.Add(userDiff)
	f.Add("diff --cc f\n@@@ -1,1 -1,1 +1,1 @@@\n- a\n -b\n++c\n")
	f.Add("diff --git \"a/\\346\" \"b/\\346\"\nrename from x\nrename to y\nBinary files a and b differ\n")
	f.Fuzz(func(t *testing.T, diff string) {
		commits, messages := commitsIn(diff)
		if len(commits) != len(messages) {
			t.Fatalf("%d commits have %d messages", len(commits), len(messages))
		}
		files, _ := parseDiff(diff)
		lines := allLines(files...)
		for _, l := range lines {
			if l.number < 1 || !slices.Contains([]byte("+- "), l.mark) || !strings.Contains(diff, l.text) {
				t.Fatalf("line %+v", l)
			}
		}
		if !slices.Equal(allLines(slices.Concat((&Change{Files: files}).split()...)...), lines) {
			t.Fatal("the parts do not add up to the diff")
		}
	})
}

// BenchmarkLargeDiff reads, splits and shows one long file, and locates a
// misplaced finding in it.
func BenchmarkLargeDiff(b *testing.B) {
	for _, lines := range []int{2000, 20_000, 200_000} {
		diff, dir := largeDiff(1, lines), b.TempDir()
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c := must(readDiff(strings.NewReader(diff), dir, Options{}))
				for _, part := range c.split() {
					show(part)
				}
				if f := newLocator(c.Files).locate(Claim{Path: "f0.go", Line: 1, Code: "weigh(0, 1999)"}); f.Line != 1999 {
					b.Fatal(f)
				}
			}
		})
	}
}
