package review

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret"
)

// A checker looks at the findings of each part, and asks once for those that it
// cannot locate to be put right.
type checker struct {
	locator  locator
	snapshot *snapshot
	encoding string
}

// check gives one check for each finding, in order.
func (c checker) check(ctx context.Context, _ int, res *shirabe.Result) (v shirabe.Verdict, err error) {
	var a answer
	if err := res.Decode(&a); err != nil {
		return v, err
	}
	if err := c.snapshot.fill(ctx); err != nil {
		return v, err
	}
	for _, claim := range a.Findings {
		f := c.locator.locate(claim)
		if f.Location == Unlocated {
			f = c.onDisk(f.Claim)
		}
		check := shirabe.Check{Kind: shirabe.CheckQuote, Text: f.Code, Source: f.place(), Status: shirabe.Found, Why: string(f.Location)}
		if f.Location == Unlocated {
			check.Status = shirabe.NotFound
			v.Repair += fmt.Sprintf("\n- %q at %q", f.Title, f.place())
		}
		v.Checks = append(v.Checks, check)
	}
	if v.Repair != "" {
		v.Repair = "The code that these findings quote is not in the file that they name:" + v.Repair +
			"\n\nGive the whole answer again. Copy their code exactly, or drop any that the real code does not bear out. Keep the others as they are."
	}
	return v, nil
}

// onDisk locates a claim about code around the change.
func (c checker) onDisk(claim Claim) Finding {
	dir := c.snapshot.dir
	if dir == "" {
		return Finding{Claim: claim, Location: Unlocated}
	}
	name := filepath.ToSlash(relative(dir, filepath.Clean(claim.Path)))
	text, err := extract.Text(readIn(dir, name, maxFile), c.encoding)
	if err != nil || text == "" {
		return Finding{Claim: claim, Location: Unlocated}
	}
	text, _ = secret.Mask(text) // as Claude was shown it
	claim.Path = name
	return newLocator([]File{{Path: name, Hunks: wholeHunks(text)}}).locate(claim)
}

// fromCheck restores what [checker.onDisk] found, as the run stored it.
func fromCheck(f Finding, check shirabe.Check) Finding {
	colon := strings.LastIndex(check.Source, ":")
	if line, err := strconv.Atoi(check.Source[colon+1:]); err == nil && colon > 0 && check.Status == shirabe.Found {
		f.Path = check.Source[:colon]
		return movedTo(f.Claim, line)
	}
	return f
}
