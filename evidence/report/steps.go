package report

import (
	"fmt"
	"math"
	"strconv"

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
	took := fmt.Sprintf(w.seconds, float64(res.Millis)/1000)
	usage := fmt.Sprintf(w.usage, res.Model, res.Turns, grouped(res.Usage.PromptTokens()), 100*res.Usage.CacheShare(), grouped(res.Usage.OutputTokens), res.ID)
	p.add(`<p class="cost"><strong>%s</strong> · %s · %s</p></section>`+"\n", cost, took, usage)
}

func (p *page) steps(run *shirabe.Result) {
	subRuns := subRunsByID(run)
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
			p.add(`<li><span class="quiet">%s</span></li>`, p.withDetail(p.words.noted, step.Text))
		}
	}
	callsUpTo(math.MaxInt)
	p.add("</ol>")
}

// withDetail adds to our words what Claude was told, if that is in the report's language.
func (p *page) withDetail(words, english string) string {
	if !p.words.isEnglish() {
		return words
	}
	return words + p.words.colon + oneLine(english, maxLabel)
}

func (p *page) call(call shirabe.ToolCall, sub *shirabe.Result) {
	p.add(`<li><code>%s</code>`, call.Name)
	if about := callSubject(call); about != call.Name {
		p.add(" %s", oneLine(about, maxLabel))
	}
	switch {
	case call.Outcome == shirabe.OutcomeDenied:
		p.add(` <span class="warning unchecked">%s</span>`, p.words.denied)
	case call.IsError:
		p.add(` <span class="warning unchecked">%s</span>`, p.withDetail(p.words.failed, call.Result))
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
