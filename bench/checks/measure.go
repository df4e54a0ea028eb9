package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/research"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/evidence/check"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// A claim is one line of claims.jsonl.
type claim struct {
	// Source is a path within the folder "sources", with "#page=N" for a PDF.
	Source   string `json:"source"`
	Sentence string `json:"sentence"`
	// Kind is "right", or the kind of its error.
	Kind string `json:"kind"`
	// Evidence holds words of the source. The passages that have them are cited.
	Evidence []string `json:"evidence"`
}

type score struct {
	tried, flagged, unchecked int
	mistakes                  []string
}

// measure returns the score of each kind of sentence.
func measure(ctx context.Context, dir string) (map[string]*score, error) {
	data, err := os.ReadFile(filepath.Join(dir, "claims.jsonl"))
	if err != nil {
		return nil, err
	}
	docs, err := files.Open([]string{filepath.Join(dir, "sources")}, files.Options{})
	if err != nil {
		return nil, err
	}
	defer docs.Close()

	var current atomic.Pointer[claim]
	server := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply { return current.Load().reply(r) })
	defer server.Close()
	server.ForgetRequests()
	agent, err := research.New(research.Config{Agent: shirabe.Config{BaseURL: server.URL, APIKey: "none"}, Docs: docs, NoJudge: true})
	if err != nil {
		return nil, err
	}

	scores := map[string]*score{}
	for line := range strings.Lines(string(data)) {
		var c claim
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			return nil, err
		}
		current.Store(&c)
		res, err := agent.Run(ctx, "What does the file say?")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Source, err)
		}
		if len(res.Citations) == 0 {
			return nil, fmt.Errorf("%s does not have %q", c.Source, c.Evidence)
		}
		if scores[c.Kind] == nil {
			scores[c.Kind] = new(score)
		}
		scores[c.Kind].add(c, res.Checks)
	}
	return scores, nil
}

// reply reads the source, and then gives the sentence, also when asked to repair it.
func (c *claim) reply(r *claudetest.Request) claudetest.Reply {
	if r.Turn() == 0 {
		return claudetest.Call("read_file", fmt.Sprintf(`{"path":%q}`, c.Source))
	}
	var cited []string
	for _, evidence := range c.Evidence {
		cited = append(cited, passagesWith(r.SearchResults(), evidence)...)
	}
	// A block of the simulated API has one citation, so the sentence is cut into as many.
	var blocks []claudetest.Block
	letters := []rune(c.Sentence)
	for i, passage := range cited {
		part := letters[i*len(letters)/len(cited) : (i+1)*len(letters)/len(cited)]
		blocks = append(blocks, claudetest.Cite(string(part), passage))
	}
	if len(blocks) == 0 {
		return claudetest.Say(c.Sentence)
	}
	return claudetest.Turn(blocks...)
}

// passagesWith returns the shortest run of passages that has some words.
func passagesWith(sources []claudetest.SearchResult, words string) []string {
	for length := 1; length <= 3; length++ {
		for _, s := range sources {
			for end := length; end <= len(s.Passages); end++ {
				if run := s.Passages[end-length : end]; strings.Contains(squeeze(strings.Join(run, "")), squeeze(words)) {
					return run
				}
			}
		}
	}
	return nil
}

func squeeze(text string) string {
	isFiller := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(norm.NFKC.String(text), isFiller), "")
}

func (s *score) add(c claim, checks []shirabe.Check) {
	with := func(status shirabe.CheckStatus) int {
		return slices.IndexFunc(checks, func(c shirabe.Check) bool { return c.Status == status })
	}
	s.tried++
	fault := with(shirabe.NotFound)
	switch {
	case fault >= 0:
		s.flagged++
	case with(shirabe.Unchecked) >= 0:
		s.unchecked++
	}
	if fault >= 0 && c.Kind == "right" {
		s.mistakes = append(s.mistakes, fmt.Sprintf("%s: %s [%s: %s]", c.Source, c.Sentence, checks[fault].Text, check.Explain(checks[fault], "en")))
	} else if fault < 0 && c.Kind != "right" {
		s.mistakes = append(s.mistakes, c.Source+": "+c.Sentence)
	}
}
