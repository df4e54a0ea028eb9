package classifycmd

import (
	"fmt"
	"sync"
	"time"

	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/plural"
	"github.com/shirabe-agent/shirabe/internal/term"
)

// logInterval is how often progress is logged where it cannot be drawn.
const logInterval = 10 * time.Second

type progress struct {
	log    *term.Screen
	logged time.Time

	mu  sync.Mutex
	now classify.Progress
}

func (p *progress) note(now classify.Progress) {
	p.mu.Lock()
	before := p.now
	p.now = now
	p.mu.Unlock()
	switch {
	case now.Model != before.Model:
		p.log.Print(term.Dim, fmt.Sprintf("Asking %s about %s, for about %s.", now.Model, plural.Count(now.Total, "text"), output.Dollars(now.Estimate-now.Cost)))
	case now.Waiting && !before.Waiting:
		text := fmt.Sprintf("Waiting for %s in a batch, which can take a day. You can stop now, and repeat the command to collect it.", plural.Count(now.Batched, "text"))
		if rest := now.Total - now.Done - now.Batched; rest > 0 {
			text += fmt.Sprintf(" %d more follow in later rounds; a higher --max-cost lets more go at once.", rest)
		}
		p.log.Print(term.Dim, text)
	case time.Since(p.logged) < logInterval || now.Waiting || p.log.Format().Width > 0:
		return
	default:
		p.log.Print(term.Dim, status(now))
	}
	p.logged = time.Now()
}

func status(p classify.Progress) string {
	return fmt.Sprintf("%d of %d%s%s of about %s", p.Done, p.Total, output.Separator, output.Dollars(p.Cost), output.Dollars(p.Estimate))
}

func (p *progress) view(f term.Format, _ int) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.now.Total == 0 {
		return nil
	}
	return []string{f.Paint(term.Dim, term.Clip(term.Bar(p.now.Done, p.now.Total, 20)+" "+status(p.now), f.Width))}
}
