package review

import (
	"encoding/json"
	"math"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/reviewtest"
)

func TestOnlyWhatSurvivesTheSecondPassIsPosted(t *testing.T) {
	leak := Claim{Path: "user.go", Line: 12, Severity: High, Title: "The rows leak", Code: "defer rows.Close()"}
	srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
		switch {
		case !reviewtest.IsSecondPass(req):
			reply := say(leak, injection())
			reply.Blocks = append([]claudetest.Block{claudetest.Thinking("A hunch of the first pass.")}, reply.Blocks...)
			return reply
		case req.Turn() == 0:
			wantLacks(t, string(req.Body), "A hunch")
			return claudetest.Call("grep_files", `{"pattern":"Close"}`)
		}
		wantContains(t, req.ToolResults()[0].Text, "closed here")
		return reviewtest.Judge(req, func(text string) string {
			if strings.Contains(text, "leak") {
				return "refuted"
			}
			return "stands"
		})
	})
	dir := write(t, t.TempDir(), map[string]string{"user.go": "Close() // closed here\n"})
	c := must(FromDiff(t.Context(), strings.NewReader(userDiff), Options{Dir: dir}))
	r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))

	if len(r.Findings) != 1 || r.Findings[0].Verdict != Stands || r.Count(High) != 1 || math.Abs(r.Result.Cost-srv.Bill().Dollars) > 1e-6 {
		t.Fatalf("got %+v for $%v of $%v", r.Findings, r.Result.Cost, srv.Bill().Dollars)
	}
	wantContains(t, string(must(json.Marshal(r))), `"dropped":[{"path":"user.go"`, `"verdict":"refuted","evidence":"As scripted."`)
	gh, pull := openPull(t)
	must(pull.Post(t.Context(), r))
	wantLacks(t, r.Text()+r.Annotations()+string(must(r.SARIF()))+summaryOn(t, gh)+gh.LineComments()[0].Body, "leak")
}

func TestASecondPassThatFailsLosesNothingAndPostsNothing(t *testing.T) {
	for name, fault := range map[string]claudetest.Reply{
		"error": claudetest.Fail(400), "refusal": claudetest.Refuse("cyber"), "no verdict": claudetest.Say(`{"verdicts":[]}`),
	} {
		for _, files := range []int{1, 3} {
			t.Run(name+" in "+count(files, "part"), func(t *testing.T) {
				var mended atomic.Bool
				srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
					if !mended.Load() && reviewtest.IsSecondPass(req) && strings.Contains(req.Task(), `<file path="f0.go"`) {
						return fault
					}
					return reviewtest.Upholding(findInPart)(req)
				})
				c := must(readDiff(strings.NewReader(largeDiff(files, 700)), t.TempDir(), Options{}))
				reviewer := newReviewer(t, srv, c, shirabe.Config{Journal: shirabe.NewMemoryJournal()})
				first, err := reviewer.Run(t.Context())
				if err == nil || len(first.Unreviewed) != 1 || len(first.Findings) != files || first.Findings[0].Verdict != Pending {
					t.Fatalf("%v; %s", err, first.Text())
				}
				wantContains(t, first.Text(), "unconfirmed", "INCOMPLETE")
				gh, pull := openPull(t)
				if posted := must(pull.Post(t.Context(), first)); posted.New != files-1 {
					t.Errorf("posted %d findings", posted.New)
				}
				wantContains(t, summaryOn(t, gh), "INCOMPLETE", "1 unconfirmed finding left out")

				mended.Store(true)
				sent := len(srv.Requests())
				agent, _ := reviewer.Agent()
				second := c.Report(must(agent.Resume(t.Context(), first.Result.ID)))
				if again := len(srv.Requests()) - sent; !second.Complete || second.Findings[0].Verdict != Stands || again != 1 {
					t.Errorf("%d more requests; %s", again, second.Text())
				}
			})
		}
	}
}

func TestTheSecondPassHasTheLastWordOnAFix(t *testing.T) {
	for verdict, wantFixed := range map[string]int{"refuted": 1, "stands": 0, "repeat": 0} {
		earlier := found(injection())
		srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
			if reviewtest.IsSecondPass(req) {
				return reviewtest.Judge(req, func(string) string { return verdict })
			}
			return claudetest.Say(`{"findings":[],"fixed":["` + earlier.ID + `","invented"]}`)
		})
		c := must(readDiff(strings.NewReader(userDiff), t.TempDir(), Options{}))
		c.Earlier.Open = []Finding{earlier}
		r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
		if len(r.Fixed) != wantFixed || r.Count(Critical) != 1-wantFixed {
			t.Errorf("%s: %s", verdict, r.Text())
		}
	}
}

func TestAWorseFindingOnTheCodeOfAnEarlierOneCounts(t *testing.T) {
	earlier := found(injection())
	earlier.ID, earlier.Severity, earlier.Title = "earlier", Low, "The error is dropped"
	srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
		if reviewtest.IsSecondPass(req) {
			return reviewtest.Judge(req, func(string) string { return "stands" })
		}
		return say(injection())
	})
	c := must(readDiff(strings.NewReader(userDiff), t.TempDir(), Options{}))
	c.Earlier.Open = []Finding{earlier}
	if r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context())); r.Count(Critical) != 1 || len(r.Findings) != 2 {
		t.Error(r.Text())
	}
}

func TestTheSecondPassCanCorrectASeverityAndWithdrawASuggestion(t *testing.T) {
	claim := injection()
	claim.Suggestion = "rows := nil"
	srv := claudetest.NewServer(say(claim), claudetest.Say(`{"verdicts":[{"id":"`+claim.id()+`","evidence":"x","verdict":"stands","severity":"medium","bad_suggestion":true}]}`))
	c := must(readDiff(strings.NewReader(userDiff), t.TempDir(), Options{}))
	r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
	if len(r.Findings) != 1 || r.Findings[0].Suggestion != "" || r.Findings[0].Severity != Medium {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestOneOfTwoRepeatsIsKept(t *testing.T) {
	reworded := injection()
	reworded.Title = "The query is built from input"
	srv := claudetest.NewServerFunc(func(req *claudetest.Request) claudetest.Reply {
		if reviewtest.IsSecondPass(req) {
			return reviewtest.Judge(req, func(string) string { return "repeat" })
		}
		return say(injection(), reworded)
	})
	c := must(readDiff(strings.NewReader(userDiff), t.TempDir(), Options{}))
	r := must(newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context()))
	if len(r.Findings) != 1 || len(r.Dropped) != 1 {
		t.Errorf("got %s", r.Text())
	}
}

func TestAFencedAnswerOutlivesAFailedSecondPass(t *testing.T) {
	text := "```json\n" + string(must(json.Marshal(answer{Findings: []Claim{injection()}}))) + "\n```"
	srv := claudetest.NewServer(claudetest.Say(text), claudetest.Fail(400))
	c := must(readDiff(strings.NewReader(userDiff), t.TempDir(), Options{}))
	r, err := newReviewer(t, srv, c, shirabe.Config{}).Run(t.Context())
	if err == nil || len(r.Findings) != 1 || r.Findings[0].Verdict != Pending {
		t.Errorf("%v; %s", err, r.Text())
	}
}
