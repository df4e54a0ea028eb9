package report

import (
	"slices"

	"github.com/shirabe-agent/shirabe"
)

// A draft is the answer that the checks sent back for repair. Only the HTML shows it:
// a program that reads the Markdown could take a figure that was wrong for the answer.
type draft struct {
	*report
	// caught are its faults that the final answer no longer has.
	caught []*doubt
}

// gatherDraft numbers its doubts from first, and returns how many there are.
func (r *report) gatherDraft(first int) (count int) {
	res := r.res.Draft()
	if res == nil {
		return 0
	}
	d := newReport(res, r.words, 1, first)
	remaining, _ := r.doubtsWith(shirabe.NotFound)
	faults, _ := d.doubtsWith(shirabe.NotFound)
	r.draft = draft{report: d, caught: slices.DeleteFunc(faults, func(fault *doubt) bool {
		return slices.ContainsFunc(remaining, func(still *doubt) bool { return r.subject(still) == d.subject(fault) })
	})}
	return len(d.doubts)
}

// faults returns those that are shown with their exhibits: the answer's, and then the draft's.
func (r *report) faults() []*doubt {
	faults, _ := r.doubtsWith(shirabe.NotFound)
	return append(faults, r.draft.caught...)
}

func (p *page) caughtFaults() {
	if len(p.draft.caught) == 0 {
		return
	}
	p.add(`<h3>%s</h3><p class="quiet">%s</p>`, p.words.caught, p.words.sentBack)
	ofDraft := &page{report: p.draft.report, isEmbedded: p.isEmbedded}
	for _, d := range p.draft.caught {
		ofDraft.fault(d)
	}
	p.out.WriteString(ofDraft.out.String())
}
