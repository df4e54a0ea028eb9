// Reading measures how well shirabe reads web pages and documents.
//
//	go run ./bench/reading [-v] [-out DIR] CORPORA_DIR
//
// It prints the main-text F1 for each group of CORPORA_DIR/pages, the F1 of the
// tables in CORPORA_DIR/tables, and how many phrases of CORPORA_DIR/documents were
// found on their page. docs/measurements.md gives the methods.
package main

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

func main() {
	verbose := flag.Bool("v", false, "also print each page's score")
	out := flag.String("out", "", "write each page's text to this `folder`")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: reading [-v] [-out DIR] CORPORA_DIR")
		os.Exit(2)
	}
	if err := run(context.Background(), flag.Arg(0), *out, *verbose); err != nil {
		fmt.Fprintln(os.Stderr, "reading:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, corpora, out string, verbose bool) error {
	pages, err := scorePages(ctx, filepath.Join(corpora, "pages"))
	if err != nil {
		return err
	}
	if out != "" {
		if err := writeTexts(out, pages); err != nil {
			return err
		}
	}
	groups := map[string][]score{}
	for _, page := range pages {
		groups[page.group] = append(groups[page.group], page.score)
		if page.refusal != nil {
			fmt.Printf("%s: %v\n", page.name, page.refusal)
		}
		if verbose {
			printScores(page.name, page.score)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		printScores(group, groups[group]...)
	}
	printScores("all", slices.Concat(slices.Collect(maps.Values(groups))...)...)

	tables, err := scoreTables(ctx, filepath.Join(corpora, "tables"))
	if err != nil {
		return err
	}
	m := mean(tables)
	fmt.Printf("\ntables: %d PDFs  precision %.3f  recall %.3f  F1 %.3f\n", len(tables), m.precision, m.recall, m.f1())

	total, misses, err := checkPhrases(ctx, filepath.Join(corpora, "documents"))
	if err != nil {
		return err
	}
	fmt.Printf("\ndocuments: %d of %d expectations met\n", total-len(misses), total)
	for _, miss := range misses {
		fmt.Println("missed:", miss)
	}
	return nil
}

func printScores(label string, scores ...score) {
	m := mean(scores)
	fmt.Printf("%-36s %3d pages  precision %.3f  recall %.3f  F1 %.3f\n", label, len(scores), m.precision, m.recall, m.f1())
}

func writeTexts(dir string, pages []pageResult) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, page := range pages {
		if err := os.WriteFile(filepath.Join(dir, page.name+".txt"), []byte(page.text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
