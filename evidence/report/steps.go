package report

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// stepSection writes what the run did and what it cost. It leaves out the
// results of tools, which would be whole documents.
func (p *page) stepSection() {
	res, w := p.res, p.words
	p.add(`<section><h2>%s</h2>`, w.steps)
	p.steps(res)
	cost := fmt.Sprintf("$%.4f", res.Cost)
	if res.Estimated {
		cost = fmt.Sprintf(w.estimate, cost)
	}
	if res.Unconfirmed > 0 {
		cost += fmt.Sprintf(w.unconfirmed, res.Unconfirmed)
	}
	took := (time.Duration(res.Millis) * time.Millisecond).Round(100 * time.Millisecond)
	p.add(`<p class="cost"><strong>%s</strong> · %s · %s</p></section>`+"\n", cost, took.String(),
		fmt.Sprintf(w.usage, res.Model, res.Turns, grouped(res.Usage.PromptTokens()), 100*res.Usage.CacheShare(), grouped(res.Usage.OutputTokens), res.ID))
}

func (p *page) steps(run *shirabe.Result) {
	subRuns := map[string]*shirabe.Result{}
	for _, sub := range run.SubRuns {
		subRuns[sub.ID] = sub
	}
	calls := run.ToolCalls
	callsUpTo := func(turn int) {
		for ; len(calls) > 0 && calls[0].Turn <= turn; calls = calls[1:] {
			p.call(calls[0], subRuns[calls[0].SubRun])
		}
	}
	p.add(`<ol class="steps">`)
	for _, step := range run.Steps {
		if step.Kind == shirabe.StepNote {
			callsUpTo(step.Turn)
			p.add(`<li><span class="quiet">%s</span></li>`, p.words.noted+p.words.colon+oneLine(step.Text, maxLabel))
		}
	}
	callsUpTo(math.MaxInt)
	p.add("</ol>")
}

func (p *page) call(call shirabe.ToolCall, sub *shirabe.Result) {
	p.add(`<li><code>%s</code>`, call.Name)
	if about := subject(call); about != call.Name {
		p.add(" %s", oneLine(about, maxLabel))
	}
	switch {
	case call.Outcome == shirabe.OutcomeDenied:
		p.add(` <span class="warning">%s</span>`, p.words.denied)
	case call.IsError:
		p.add(` <span class="warning">%s</span>`, oneLine(call.Result, maxLabel))
	case call.Name == "calculate":
		p.add(" = %s", oneLine(call.Result, maxLabel))
	}
	if sub != nil {
		p.add(` <span class="quiet">$%.4f</span>`, sub.Cost)
		p.steps(sub)
	}
	p.add("</li>\n")
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
