package main

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"golang.org/x/text/unicode/norm"
)

// readTSV returns the rows of a file, each keyed by the names in its header.
func readTSV(path string) ([]map[string]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimRight(string(data), "\n"), "\n")
	header := strings.Split(lines[0], "\t")
	var rows []map[string]string
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, field := range strings.SplitN(line, "\t", len(header)) {
			row[header[i]] = field
		}
		rows = append(rows, row)
	}
	return rows, nil
}

type pageResult struct {
	name, group string
	text        string
	refusal     error // why the page was not read; it then scores 0
	score       score
}

// scorePages gives the reader each page's bytes and address, but not its encoding.
func scorePages(ctx context.Context, dir string) ([]pageResult, error) {
	index, err := readTSV(filepath.Join(dir, "index.tsv"))
	if err != nil {
		return nil, err
	}
	var results []pageResult
	for _, row := range index {
		result := pageResult{name: row["name"], group: row["group"]}
		truth, err := os.ReadFile(filepath.Join(dir, "truth", result.name+".txt"))
		if err != nil {
			return nil, err
		}
		result.text, result.refusal = readPage(ctx, filepath.Join(dir, "html", result.name+".html.gz"), row["url"])
		result.score = compare(string(truth), result.text)
		results = append(results, result)
	}
	return results, nil
}

func readPage(ctx context.Context, path, address string) (string, error) {
	opts := extract.Options{ContentType: "text/html"}
	if u, err := url.Parse(address); err == nil && u.IsAbs() {
		opts.URL = u
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	page, err := gzip.NewReader(f)
	if err != nil {
		return "", err
	}
	doc, err := extract.Read(ctx, page, opts)
	if err != nil {
		return "", err
	}
	return extract.Plain(doc.Pages[0]), nil
}

// checkPhrases returns how many expectations there are, and those not met.
func checkPhrases(ctx context.Context, dir string) (total int, misses []string, err error) {
	rows, err := readTSV(filepath.Join(dir, "expect.tsv"))
	if err != nil {
		return 0, nil, err
	}
	var doc extract.Document
	var name string
	var refusal error
	for _, row := range rows {
		if row["file"] != name {
			name = row["file"]
			doc, refusal = readFile(ctx, filepath.Join(dir, name))
		}
		if !meets(doc, refusal, row["page"], row["expect"]) {
			misses = append(misses, fmt.Sprintf("%s, page %s: %s (error: %v)", name, row["page"], row["expect"], refusal))
		}
	}
	return len(rows), misses, nil
}

func readFile(ctx context.Context, path string) (extract.Document, error) {
	f, err := os.Open(path)
	if err != nil {
		return extract.Document{}, err
	}
	defer f.Close()
	return extract.Read(ctx, f, extract.Options{Name: path})
}

func meets(doc extract.Document, refusal error, page, expect string) bool {
	switch expect {
	case "encrypted":
		return errors.Is(refusal, extract.ErrEncrypted)
	case "no-text":
		_, isShown := errors.AsType[*extract.VisualError](refusal)
		return isShown || slices.ContainsFunc(doc.Blocks, func(b document.Block) bool { return b.OCR })
	}
	text := strings.Join(doc.Pages, "\n")
	if n, err := strconv.Atoi(page); err == nil {
		if n < 1 || n > len(doc.Pages) {
			return false
		}
		text = doc.Pages[n-1]
	}
	text = strings.ReplaceAll(text, "|", "") // a phrase may run along a row of a table
	return strings.Contains(withoutSpace(norm.NFKC.String(text)), withoutSpace(norm.NFKC.String(expect)))
}
