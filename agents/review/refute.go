package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/internal/parts"
)

// secondPassName is the name of the sub-agent, by which its runs are found again.
const secondPassName = "second-pass"

// A secondPass gives the findings of a part to a sub-agent that has seen nothing of
// how they were reached, and has it try to refute them.
type secondPass struct {
	system string
	// task returns what the first pass was shown of a part.
	task    func(part int) string
	earlier []Finding
}

// ruling is a [Verdict] that Claude can give.
type ruling Verdict

func (ruling) Enum() []string { return []string{string(Stands), string(Refuted), string(Repeat)} }

type judgement struct {
	ID            string   `json:"id"`
	Evidence      string   `json:"evidence" jsonschema:"the file and line that settle it, and what they show"`
	Verdict       ruling   `json:"verdict"`
	Severity      Severity `json:"severity,omitempty"`
	BadSuggestion bool     `json:"bad_suggestion,omitempty"`
}

type secondAnswer struct {
	Verdicts []judgement `json:"verdicts"`
}

// run judges what the part has claimed, but for what an earlier call has judged.
func (s secondPass) run(ctx context.Context, part parts.Answer) error {
	var a answer
	if err := part.Result.Decode(&a); err != nil {
		return err
	}
	open := unjudged(s.claimsOf(a), judgements(part.Run.SubRuns...))
	if len(open) == 0 {
		return nil
	}
	cfg := part.Config
	cfg.Name = secondPassName
	cfg.System = s.system
	cfg.Output = shirabe.OutputOf[secondAnswer]()
	cfg.Check = func(_ context.Context, res *shirabe.Result) (v shirabe.Verdict, err error) {
		var given secondAnswer
		err = res.Decode(&given)
		if left := unjudged(open, given.byID()); len(left) > 0 {
			v.Repair = "These findings have no verdict: " + listIDs(left) + ". Give the whole answer again, with a verdict for each id."
		}
		return v, err
	}
	agent, err := shirabe.New(cfg)
	if err != nil {
		return err
	}
	res, err := shirabe.RunSub(ctx, agent, "Try to refute the findings\n\n"+s.task(part.Part)+showFindings("findings", open))
	if err != nil {
		return fmt.Errorf("the second pass: %w", err)
	}
	if left := unjudged(open, judgements(res)); len(left) > 0 {
		return fmt.Errorf("the second pass gave no verdict on %s", count(len(left), "finding"))
	}
	return nil
}

// claimsOf returns the findings of an answer, and the earlier ones that it calls
// fixed. Those are fixed only if the second pass can refute them.
func (s secondPass) claimsOf(a answer) (claims []Finding) {
	for _, claim := range a.Findings {
		f := Finding{Claim: claim, ID: claim.id()}
		if !slices.ContainsFunc(claims, f.hasSameID) {
			claims = append(claims, f)
		}
	}
	for _, f := range s.earlier {
		if slices.Contains(a.Fixed, f.ID) && !slices.ContainsFunc(claims, f.hasSameID) {
			claims = append(claims, f)
		}
	}
	return claims
}

func (f Finding) hasSameID(other Finding) bool { return f.ID == other.ID }

func (a secondAnswer) byID() map[string]judgement {
	byID := map[string]judgement{}
	for _, j := range a.Verdicts {
		byID[j.ID] = j
	}
	return byID
}

// judgements returns the verdicts of the second passes among runs that finished.
func judgements(runs ...*shirabe.Result) map[string]judgement {
	var all secondAnswer
	for _, run := range runs {
		var a secondAnswer
		if run.Agent == secondPassName && parts.Problem(run) == "" && run.Decode(&a) == nil {
			all.Verdicts = append(all.Verdicts, a.Verdicts...)
		}
	}
	return all.byID()
}

func unjudged(findings []Finding, judged map[string]judgement) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return judged[f.ID].Verdict != "" })
}

func listIDs(findings []Finding) string {
	ids := make([]string, len(findings))
	for i, f := range findings {
		ids[i] = f.ID
	}
	return strings.Join(ids, ", ")
}
