package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/table"
)

// questionFiles are the names that a folder's list of questions can have.
var questionFiles = []string{"questions.jsonl", "questions.csv", "questions.tsv", "questions.xlsx"}

// A question has a known answer, which is in some documents or in none.
type question struct {
	// number counts from 1, in the order of the list.
	number int
	name   string
	text   string
	answer string
	// docs is the subfolder to research. Empty means all of them.
	docs string
}

// A questionSet is a folder with a list of questions, and their documents in its
// subfolders. Files beside the list are not documents, or Claude could read the answers.
type questionSet struct {
	folder     string
	subfolders []string
	questions  []question
}

func readQuestionSet(ctx context.Context, folder string) (*questionSet, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("-questions takes a folder: %w", err)
	}
	set := &questionSet{folder: folder}
	var lists []string
	for _, entry := range entries {
		name := entry.Name()
		info, err := os.Stat(filepath.Join(folder, name)) // a link to a folder counts as one
		switch {
		case err != nil:
			return nil, err
		case info.IsDir() && !strings.HasPrefix(name, "."):
			set.subfolders = append(set.subfolders, name)
		case slices.Contains(questionFiles, strings.ToLower(name)):
			lists = append(lists, name)
		}
	}
	if len(lists) != 1 {
		return nil, fmt.Errorf("%s must have exactly one of %s, and it has %d", folder, strings.Join(questionFiles, ", "), len(lists))
	}
	if len(set.subfolders) == 0 {
		return nil, fmt.Errorf("%s has no subfolder; put the documents in one, apart from the answers", folder)
	}
	list := filepath.Join(folder, lists[0])
	if err := set.readList(ctx, list); err != nil {
		return nil, fmt.Errorf("%s: %w", list, err)
	}
	return set, nil
}

func (s *questionSet) readList(ctx context.Context, path string) error {
	list, err := table.ReadFile(ctx, path, table.Options{Likely: []string{"question", "answer"}})
	if err != nil {
		return err
	}
	required, err := list.TextColumns([]string{"question", "answer"})
	if err != nil {
		return err
	}
	nameColumn, err := list.FirstColumn("id")
	if err != nil {
		return err
	}
	docsColumn, err := list.FirstColumn("docs")
	if err != nil {
		return err
	}
	for i, row := range list.Rows {
		cell := func(column int) string { return strings.TrimSpace(row.Cell(column)) }
		q := question{
			number: i + 1,
			name:   cmp.Or(cell(nameColumn), fmt.Sprint("line ", row.Line)),
			text:   cell(required[0]),
			answer: cell(required[1]),
			docs:   strings.TrimSuffix(cell(docsColumn), "/"),
		}
		if q.text == "" || q.answer == "" {
			return fmt.Errorf("line %d needs a question and an answer; if the documents have no answer, write that", row.Line)
		}
		if q.docs != "" && !slices.Contains(s.subfolders, q.docs) {
			return fmt.Errorf("line %d: docs is %q, and the subfolders are %q", row.Line, q.docs, s.subfolders)
		}
		s.questions = append(s.questions, q)
	}
	if len(s.questions) == 0 {
		return fmt.Errorf("there is no question under the header %s", list.Names())
	}
	return nil
}

// rootsOf returns the subfolders that a question is asked of.
func (s *questionSet) rootsOf(q question) []string {
	if q.docs == "" {
		return s.subfolders
	}
	return []string{q.docs}
}

// contains reports whether a path is the set's folder or lies in it.
func (s *questionSet) contains(path string) bool {
	folder, _ := filepath.Abs(s.folder) // it was just read
	absolute, _ := filepath.Abs(path)
	relative, err := filepath.Rel(folder, absolute)
	return path != "" && err == nil && filepath.IsLocal(relative)
}
