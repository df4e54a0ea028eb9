package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A pair is a cell and the next filled one to its right or below it.
type pair struct {
	from, to string
	isBelow  bool
}

// scoreTables scores each NAME.pdf in dir against the true tables in NAME.json.
func scoreTables(ctx context.Context, dir string) ([]score, error) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.pdf"))
	if err != nil {
		return nil, err
	}
	var scores []score
	for _, path := range paths {
		truth, err := truePairs(strings.TrimSuffix(path, ".pdf") + ".json")
		if err != nil {
			return nil, err
		}
		found, err := foundPairs(ctx, path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		var right float64
		for p := range found {
			if truth[p] {
				right++
			}
		}
		scores = append(scores, score{precision: right / float64(max(len(found), 1)), recall: right / float64(len(truth))})
	}
	return scores, nil
}

func truePairs(path string) (map[pair]bool, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var tables []struct{ Rows [][]string }
	if err := json.Unmarshal(data, &tables); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	pairs := map[pair]bool{}
	for _, table := range tables {
		addPairs(pairs, table.Rows)
	}
	return pairs, nil
}

func foundPairs(ctx context.Context, path string) (map[pair]bool, error) {
	doc, err := readFile(ctx, path)
	if err != nil {
		return nil, err
	}
	pairs := map[pair]bool{}
	for _, block := range doc.Blocks {
		if block.Table == nil {
			continue
		}
		rows := make([][]string, block.Table.Len())
		for r := range rows {
			rows[r] = block.Table.Values(r)
		}
		addPairs(pairs, rows)
	}
	return pairs, nil
}

// addPairs leaves out a pair of equal cells, so that a merged cell may be repeated or left blank.
func addPairs(pairs map[pair]bool, rows [][]string) {
	above := map[int]string{}
	for _, row := range rows {
		var left string
		for column, cell := range row {
			text := lettersAndDigits(cell)
			if text == "" {
				continue
			}
			for _, p := range []pair{{left, text, false}, {above[column], text, true}} {
				if p.from != "" && p.from != p.to {
					pairs[p] = true
				}
			}
			left, above[column] = text, text
		}
	}
}

func lettersAndDigits(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, norm.NFKC.String(text))
}
