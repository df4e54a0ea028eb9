package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
)

// A mark is what became of one question.
type mark struct {
	question question
	// result is nil if the run did not start.
	result      *shirabe.Result
	grade       grade
	gradingCost float64
	// err is why there is no grade.
	err error
}

// isGreen reports whether the report opens by saying that every claim is supported.
func (m mark) isGreen() bool {
	_, status := report.Verdict(m.result, report.Options{})
	return status == shirabe.Found
}

// cost includes the judge, and leaves out the grading.
func (m mark) cost() float64 {
	if m.result == nil {
		return 0
	}
	return m.result.Cost
}

func (m mark) turns() int { return m.result.Turns }

// inputTokens adds up all that the researcher read in each turn, cached or not.
func (m mark) inputTokens() (tokens int) {
	for _, step := range m.result.Steps {
		if step.Kind == shirabe.StepReply && step.Spend != nil {
			tokens += step.Spend.Usage.PromptTokens()
		}
	}
	return tokens
}

// wasRepaired reports whether the checks sent a finished answer back.
func (m mark) wasRepaired() bool {
	answers := 0
	for _, step := range m.result.Steps {
		if step.Kind == shirabe.StepReply && step.Stop == "end_turn" {
			answers++
		}
	}
	return answers > 1
}

// print quotes the name and the reason, which can hold any words.
func (m mark) print(w io.Writer) {
	if m.err != nil {
		fmt.Fprintf(w, "%-7s  %3d  %-12q  $%.4f  %q\n", notRun, m.question.number, m.question.name, m.cost(), m.err)
		return
	}
	outcome, badge := "WRONG", "marked"
	if m.grade.Right {
		outcome = "right"
	}
	if m.isGreen() {
		badge = "green"
	}
	fmt.Fprintf(w, "%-7s  %3d  %-12q  $%.4f  %-6s  %2d turns  %7d tokens",
		outcome, m.question.number, m.question.name, m.cost(), badge, m.turns(), m.inputTokens())
	if m.wasRepaired() {
		fmt.Fprint(w, "  repaired")
	}
	if !m.grade.Right {
		fmt.Fprintf(w, "  %q", m.grade.Reason)
	}
	fmt.Fprintln(w)
}

// A score is the marks of an exam.
type score []mark

func (s score) where(keep func(mark) bool) score {
	return slices.DeleteFunc(slices.Clone(s), func(m mark) bool { return !keep(m) })
}

func (s score) graded() score { return s.where(func(m mark) bool { return m.err == nil }) }

func (s score) median(measure func(mark) int) float64 {
	var values []int
	for _, m := range s {
		values = append(values, measure(m))
	}
	slices.Sort(values)
	return float64(values[(len(values)-1)/2]+values[len(values)/2]) / 2
}

func (s score) costs() (answers, grading float64) {
	for _, m := range s {
		answers += m.cost()
		grading += m.gradingCost
	}
	return answers, grading
}

func (s score) print(w io.Writer, model string, maxCost float64) {
	fmt.Fprintln(w)
	if graded := s.graded(); len(graded) > 0 {
		graded.printAccuracy(w, model)
	}
	answers, grading := s.costs()
	fmt.Fprintf(w, "Spent $%.4f of $%g, of which grading was $%.4f.\n", answers+grading, maxCost, grading)
}

// printAccuracy is for marks that all have a grade.
func (s score) printAccuracy(w io.Writer, model string) {
	right := s.where(func(m mark) bool { return m.grade.Right })
	wrong := s.where(func(m mark) bool { return !m.grade.Right })
	answers, _ := s.costs()
	count := float64(len(s))
	fmt.Fprintf(w, "%s answered %d of %d right (%.0f%%), for $%.4f a question.\n", model, len(right), len(s), 100*float64(len(right))/count, answers/count)
	fmt.Fprintf(w, "Median: %g turns, %.0f input tokens.\n", s.median(mark.turns), s.median(mark.inputTokens))
	fmt.Fprintf(w, "Wrong with a green badge: %d. Right without one: %d. Sent back for a repair: %d.\n",
		len(wrong.where(mark.isGreen)), len(right)-len(right.where(mark.isGreen)), len(s.where(mark.wasRepaired)))
}
