package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/tools/files"
)

const defaultParallel = 4

// An exam puts a set of questions to the research agent, with its default settings,
// and has each answer graded.
type exam struct {
	set    *questionSet
	client *shirabe.Client
	model  string
	// budget caps the questions and their grading together.
	budget   *shirabe.Budget
	maxCost  float64
	parallel int
	// reports is a folder to write each report to, or empty.
	reports string
}

// run prints a line for each question as it ends, and then the score. A wrong answer
// is a measurement, and so no error; a question that could not be graded is one.
func (e *exam) run(ctx context.Context, w io.Writer) error {
	if e.reports != "" {
		if err := os.MkdirAll(e.reports, 0o700); err != nil {
			return err
		}
	}
	folders := map[string]*files.Folder{}
	for _, q := range e.set.questions {
		if folders[q.docs] != nil {
			continue
		}
		folder, err := files.Open(e.set.rootsOf(q), files.Options{Base: e.set.folder})
		if err != nil {
			return err
		}
		defer folder.Close()
		// Read first, so that the early questions meet the same index as the later ones.
		if _, err := folder.Index(ctx); err != nil {
			return err
		}
		folders[q.docs] = folder
	}

	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	var (
		mu    sync.Mutex
		total score
		group errgroup.Group
	)
	group.SetLimit(e.parallel)
	for _, q := range e.set.questions {
		group.Go(func() error {
			m := e.attempt(ctx, q, folders[q.docs])
			if isKeyRefused(m.err) {
				halt(errKeyRefused)
			}
			mu.Lock()
			defer mu.Unlock()
			total = append(total, m)
			m.print(w)
			return e.save(m)
		})
	}
	saveErr := group.Wait()
	total.print(w, e.model, e.maxCost)
	if left := len(total) - len(total.graded()); left > 0 {
		return errors.Join(saveErr, fmt.Errorf("%d of %d questions were not graded", left, len(total)))
	}
	return saveErr
}

func (e *exam) attempt(ctx context.Context, q question, docs *files.Folder) mark {
	m := mark{question: q}
	if ctx.Err() != nil {
		m.err = context.Cause(ctx)
		return m
	}
	m.result, m.err = e.ask(ctx, q, docs)
	if m.err != nil {
		return m
	}
	m.grade, m.gradingCost, m.err = gradeAnswer(ctx, e.client, e.budget, q, m.result.Text)
	return m
}

// ask returns an error unless the run had its full chance. One that used up its own
// turns or its own cap did, and its answer is graded as it stands.
func (e *exam) ask(ctx context.Context, q question, docs *files.Folder) (*shirabe.Result, error) {
	agent, err := research.New(research.Config{
		Docs:  docs,
		Agent: shirabe.Config{Client: e.client, Model: e.model, Budget: e.budget},
	})
	if err != nil {
		return nil, err
	}
	res, err := agent.Run(ctx, q.text, shirabe.WithContextText(research.ContextText(time.Now(), "")))
	switch {
	case res == nil:
		return nil, err
	case res.OutOfBudget:
		return res, errors.New("too little of the cap is left; raise -max-cost")
	case res.Status == shirabe.StatusLimit || res.Status == shirabe.StatusRefused:
		return res, nil
	}
	return res, err
}

// save names a report by its question's number, since an id can hold anything.
func (e *exam) save(m mark) error {
	if e.reports == "" || m.result == nil {
		return nil
	}
	path := filepath.Join(e.reports, fmt.Sprintf("%03d.md", m.question.number))
	return os.WriteFile(path, []byte(report.Markdown(m.result, report.Options{Titled: true})), 0o600)
}
