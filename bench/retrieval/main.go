// Retrieval measures how well shirabe finds the passage that answers a question.
//
//	go run ./bench/retrieval CORPORA_DIR
//
// For each language in CORPORA_DIR/retrieval it prints the quality of the folder
// search, and of the selection within a long page. docs/measurements.md gives the method.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/shirabe-agent/shirabe/bench/retrieval/corpus"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: retrieval CORPORA_DIR")
		os.Exit(2)
	}
	for _, lang := range []string{"en", "ja"} {
		if err := run(context.Background(), os.Args[1], lang); err != nil {
			fmt.Fprintln(os.Stderr, "retrieval:", err)
			os.Exit(1)
		}
	}
}

func run(ctx context.Context, corpora, lang string) error {
	c, err := corpus.Read(corpora, lang)
	if err != nil {
		return err
	}
	folder, err := scoreFolder(ctx, c)
	if err != nil {
		return err
	}
	pages := scorePages(c)
	fmt.Printf("%s folder:     %d queries, recall@1 %.3f, recall@5 %.3f, MRR@10 %.3f\n",
		lang, len(c.Queries), folder.recall1, folder.recall5, folder.mrr)
	fmt.Printf("%s long pages: %d queries, answer kept %.3f, share of tokens sent %.3f on average and %.3f at most\n",
		lang, pages.queries, pages.kept, pages.meanShare, pages.maxShare)
	return nil
}
