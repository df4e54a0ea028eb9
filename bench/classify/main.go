// Classify measures the classify command: that rows survive rate limits and a
// kill, what they cost, and how much memory many of them take.
//
//	go run ./bench/classify [-rows N] CORPORA_DIR
//
// It builds the binary and runs it on CORPORA_DIR/inquiries against a simulated
// API, so it says nothing of accuracy. docs/measurements.md gives the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	rows := flag.Int("rows", 100_000, "the rows of the large table")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: classify [-rows N] CORPORA_DIR")
		os.Exit(2)
	}
	if err := run(context.Background(), filepath.Join(flag.Arg(0), "inquiries"), *rows); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, inquiries string, rows int) error {
	dir, err := os.MkdirTemp("", "classify")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b, err := newBench(ctx, dir)
	if err != nil {
		return err
	}
	var c *corpus
	for _, name := range []string{"banking77", "kosodate"} {
		c, err = readCorpus(filepath.Join(inquiries, name+".csv"))
		if err != nil {
			return err
		}
		for _, t := range []trial{{name: "direct"}, {name: "429s and a kill", throttle: true, kill: true}, {name: "batch", batch: true}, {name: "batch and a kill", batch: true, kill: true}} {
			f, err := b.measure(ctx, c, t)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", name, t.name, err)
			}
			fmt.Printf("%-10s %-17s %v\n", name, t.name, f)
		}
	}
	for _, t := range []trial{{name: "direct"}, {name: "batch", batch: true}} {
		f, err := b.measure(ctx, c.grown(rows), t)
		if err != nil {
			return err
		}
		fmt.Printf("%-10s %-17s %v\n", "large", t.name, f)
	}
	return nil
}
