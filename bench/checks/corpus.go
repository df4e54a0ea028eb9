package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

type passage struct {
	ID, Title, Text string
	// question and answer were written for the passage by a crowdworker, if at all.
	question, answer string
}

func (p passage) url() string { return "https://wiki.example/articles/" + p.ID }

func (p passage) source() shirabe.Source {
	return shirabe.Source{Location: p.url(), Title: p.Title, Page: 1, Passages: []string{p.Text}}
}

func readCorpus(dir string) ([]passage, error) {
	passages, err := readLines[passage](filepath.Join(dir, "corpus.jsonl.gz"))
	if err != nil {
		return nil, err
	}
	queries, err := readLines[struct {
		Query, Answer string
		Relevant      []string
	}](filepath.Join(dir, "queries.jsonl"))
	byID := map[string]*passage{}
	for i := range passages {
		byID[passages[i].ID] = &passages[i]
	}
	for _, q := range queries {
		p := byID[q.Relevant[0]]
		p.question, p.answer = q.Query, q.Answer
	}
	return passages, err
}

func readLines[T any](path string) (rows []T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		r, err = gzip.NewReader(file)
		if err != nil {
			return nil, err
		}
	}
	for dec := json.NewDecoder(r); dec.More(); {
		var row T
		if err := dec.Decode(&row); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}
