// Package corpus reads the passages and questions that the search benchmarks use.
package corpus

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Paragraph is part of the article called Title.
type Paragraph struct{ ID, Title, Text string }

// A Query is a question whose Answer is in the one Relevant paragraph.
type Query struct {
	Query, Answer string
	Relevant      []string
}

// Corpus is the data of one language.
type Corpus struct {
	Paragraphs []Paragraph
	Queries    []Query
}

// Read reads corpora/retrieval/lang.
func Read(corpora, lang string) (c Corpus, err error) {
	dir := filepath.Join(corpora, "retrieval", lang)
	c.Paragraphs, err = readLines[Paragraph](filepath.Join(dir, "corpus.jsonl.gz"))
	if err != nil {
		return c, err
	}
	c.Queries, err = readLines[Query](filepath.Join(dir, "queries.jsonl"))
	return c, err
}

func readLines[T any](path string) ([]T, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if filepath.Ext(path) == ".gz" {
		r, err = gzip.NewReader(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	var rows []T
	for dec := json.NewDecoder(r); dec.More(); {
		var row T
		if err := dec.Decode(&row); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
