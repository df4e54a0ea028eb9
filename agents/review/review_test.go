package review

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestLocate(t *testing.T) {
	l := newLocator(must(parseDiff(userDiff + "@@ -40,3 +40,3 @@\n \tdefer rows.Close()\n-a\n+// か\u3099ぞう\n }\n")))
	for _, tt := range []struct {
		path, code string
		line, want int
		location   Location
	}{
		{"user.go", query, 11, 11, Exact},
		{"./user.go", "db.Query(", 11, 11, Exact},
		{"b/user.go", query, 3, 11, Corrected},
		{"user.go", "func user(id string) {\n    " + query, 11, 11, Exact},
		{"user.go", "  11 + \t" + query + "\n  12   \tdefer rows.Close()", 0, 11, Corrected},
		{"user.go", "L11: \t" + query + "\nL12: \tdefer rows.Close()", 11, 11, Exact},
		{"user.go", "defer rows.Close()", 35, 40, Corrected},
		{"user.go", "// がぞう", 41, 41, Exact},
		{"user.go", "checkAccess(id)", 10, 11, Removed},
		{"user.go", "}\ndefer rows.Close()", 13, 13, Unlocated},
		{"user.go", "db.Exec(", 11, 11, Unlocated},
		{"user.go", " ", 11, 11, Unlocated},
		{"other.go", query, 11, 11, Unlocated},
	} {
		if f := l.locate(Claim{Path: tt.path, Line: tt.line, Code: tt.code}); f.Line != tt.want || f.Location != tt.location {
			t.Errorf("%s %q: %s at %d, want %s at %d", tt.path, tt.code, f.Location, f.Line, tt.location, tt.want)
		}
	}
}

func TestReadsAroundTheChangeAndRepairsOnce(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"user.go": "package app\n", "route.go": "package app\n\nuser(r.FormValue(\"id\"))\n", ".env": "KEY=1\n"})
	caller := Claim{Path: "route.go", Line: 1, Severity: High, Title: "Unchecked input", Code: `user(r.FormValue("id"))`}
	invented := Claim{Path: "user.go", Line: 12, Severity: Low, Title: "Invented", Code: "panic(err)"}
	guess := Claim{Path: ".env", Line: 1, Severity: Medium, Title: "A guess at a secret", Code: "KEY=1"}
	reply := say(invented, guess, caller, injection(), injection())
	srv := twoPasses(claudetest.Call("read_file", `{"path":"route.go"}`), reply, reply)
	c := must(FromDiff(t.Context(), strings.NewReader(userDiff), Options{Dir: dir}))
	r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))

	var got []string
	for _, f := range r.Findings {
		got = append(got, f.place()+" "+string(f.Location))
	}
	if want := []string{"user.go:11 exact", "route.go:3 corrected", ".env:1 unlocated", "user.go:12 unlocated"}; !slices.Equal(got, want) || !r.Complete {
		t.Errorf("got %v, want %v", got, want)
	}
	requests := srv.Requests()
	wantContains(t, requests[0].Task(), "  11 + \t"+query, "     - \tcheckAccess")
	wantContains(t, requests[1].ToolResults()[0].Text, "FormValue")
	wantContains(t, requests[3].LastText(), `"Invented"`)
	if !slices.Equal(requests[0].Tools, []string{"read_file", "list_files", "grep_files"}) || strings.Contains(strings.ToLower(string(requests[0].Body)), "reasoning") {
		t.Errorf("the tools are %v, or the request asks for reasoning", requests[0].Tools)
	}
	if r.Count(High) != 2 || r.Count(Low) != 4 {
		t.Errorf("counted %d and %d", r.Count(High), r.Count(Low))
	}
}

// findInPart answers a part of a largeDiff with a finding in its first file.
func findInPart(req *claudetest.Request) claudetest.Reply {
	var n int
	_, file, _ := strings.Cut(req.Task(), `<file path="f`)
	if _, err := fmt.Sscanf(file, "%d", &n); err != nil {
		return say()
	}
	return say(Claim{Path: fmt.Sprintf("f%d.go", n), Line: 7, Severity: Low, Title: "Slow", Code: fmt.Sprintf("weigh(%d, 7)", n)})
}

func TestPartsRunTogetherAsOneRun(t *testing.T) {
	var arrived atomic.Int32
	together := make(chan struct{})
	srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
		reply := findInPart(req)
		if strings.Contains(req.Task(), "<file") {
			reply.Blocks = append(reply.Blocks, claudetest.Hold(together))
			if arrived.Add(1) == 4 {
				close(together)
			}
		}
		return reply
	})
	c := must(readDiff(strings.NewReader(largeDiff(6, 700)), t.TempDir(), Options{}))
	c.Readable = []string{c.Dir}
	c.OnePass = true
	r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
	if len(r.Findings) != 6 || !r.Complete || len(r.Result.SubRuns) != 6 || math.Abs(r.Result.Cost-srv.Bill().Dollars) > 1e-6 {
		t.Errorf("%s Cost $%v of $%v", r.Summary(), r.Result.Cost, srv.Bill().Dollars)
	}
	for i, req := range srv.Requests()[1:] {
		if req.Bill().CacheRead == 0 || req.Effort != "high" {
			t.Errorf("part %d: %+v at effort %s", i, req.Bill(), req.Effort)
		}
	}
}

func TestStoppedReviewIsNotCleanAndResumes(t *testing.T) {
	for name, tt := range map[string]struct {
		maxCost float64
		fault   claudetest.Reply
		status  shirabe.Status
	}{
		"cap":     {maxCost: 0.15, status: shirabe.StatusLimit},
		"error":   {fault: claudetest.Fail(400), status: shirabe.StatusFailed},
		"refusal": {fault: claudetest.Refuse("cyber"), status: shirabe.StatusFailed},
	} {
		t.Run(name, func(t *testing.T) {
			var once sync.Once
			srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
				reply := findInPart(req)
				if tt.maxCost == 0 && strings.Contains(req.Task(), "(part 2 of") {
					once.Do(func() { reply = tt.fault })
				}
				return reply
			})
			c := must(readDiff(strings.NewReader(largeDiff(12, 700)), t.TempDir(), Options{}))
			c.OnePass = true
			reviewer := newReviewer(t, srv, c, shirabe.Config{MaxCost: tt.maxCost, Journal: shirabe.NewMemoryJournal()})
			first, err := reviewer.Run(t.Context())
			if err == nil || first.Complete || first.Result.Status != tt.status || len(first.Reviewed) == 0 || len(first.Reviewed)+len(first.Unreviewed) != 12 {
				t.Fatalf("%v; %s; %s", err, first.Result.Status, first.Summary())
			}
			if tt.maxCost > 0 && (!errors.Is(err, shirabe.ErrMaxCost) || srv.Bill().Dollars > tt.maxCost) {
				t.Errorf("%v after $%v", err, srv.Bill().Dollars)
			}
			wantContains(t, first.Text(), "INCOMPLETE", first.Unreviewed[0].Path)
			wantContains(t, first.Annotations(), "::error title=shirabe::Not reviewed")
			wantContains(t, string(must(first.SARIF())), `"executionSuccessful":false`, `"ruleId":"unreviewed"`)

			sent := len(srv.Requests())
			agent, _ := reviewer.Agent()
			second := c.Report(must(agent.Resume(t.Context(), first.Result.ID, shirabe.WithLimits(shirabe.Limits{MaxCost: 5}))))
			if again := len(srv.Requests()) - sent; !second.Complete || len(second.Findings) != 12 || again != len(first.Unreviewed) {
				t.Errorf("%s %d requests for the %d files left", second.Summary(), again, len(first.Unreviewed))
			}
		})
	}
}

func TestWrappedUpReviewKeepsItsFindingsAndIsIncomplete(t *testing.T) {
	dir := write(t, t.TempDir(), map[string]string{"user.go": "package app\n"})
	srv := twoPasses(claudetest.Call("list_files", `{}`), say(injection()))
	c := must(FromDiff(t.Context(), strings.NewReader(userDiff), Options{Dir: dir}))
	r, err := newReviewer(t, srv, c, shirabe.Config{MaxTurns: 2}).Run(t.Context())
	if !errors.Is(err, shirabe.ErrMaxTurns) || r.Complete || len(r.Findings) != 1 {
		t.Errorf("%v; %s", err, r.Summary())
	}
}
