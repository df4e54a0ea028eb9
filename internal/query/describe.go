package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/plural"
)

// SHOW TABLES reads files to give their columns, up to these limits.
const (
	mostFilesShown = 20
	mostBytesShown = 8 << 20
	// mostTablesShown is how many tables of one file get their columns listed.
	mostTablesShown = 8
)

const documentsHint = `The tables in documents are named by file, page and number, as "report_p12_1" is; ` +
	`DESCRIBE "report.pdf" or DESCRIBE report_p12 lists them.`

// descriptions holds what has been said of the tables of files.
type descriptions map[described]string

// described is all that a description depends on.
type described struct {
	file    string
	version int64
	// name is the file's as a table, and rest is what was asked for after that.
	name, rest string
	// isListing is set for SHOW TABLES.
	isListing bool
}

// recall returns a description, and calls write if it has none.
func (known descriptions) recall(key described, write func() (string, error)) (string, error) {
	const mostKept = 256
	if text, ok := known[key]; ok {
		return text, nil
	}
	text, err := write()
	if err != nil || key.version == 0 {
		return text, err
	}
	if len(known) == mostKept {
		clear(known)
	}
	known[key] = text
	return text, nil
}

// describe answers DESCRIBE or, with no subject, SHOW TABLES.
func (c *catalog) describe(ctx context.Context, subject string, known descriptions) (string, error) {
	if subject == "" {
		return c.showTables(ctx, known)
	}
	write := func() (string, error) { return c.describeSubject(ctx, subject) }
	files, rest := c.filesFor(subject)
	if len(files) != 1 {
		return write()
	}
	file := files[0]
	return known.recall(described{file: file.Name, version: file.Version, name: c.nameOf(file), rest: rest}, write)
}

func (c *catalog) describeSubject(ctx context.Context, subject string) (string, error) {
	m, err := c.match(ctx, subject)
	if err != nil {
		return "", err
	}
	if len(m.grids) > 1 {
		return c.listWithColumns(ctx, m)
	}
	r, err := c.relation(ctx, m, m.grids[0])
	if err != nil {
		return "", err
	}
	return r.describe(), nil
}

func (c *catalog) dataFiles() (files []*File) {
	for i := range c.files {
		if c.files[i].isData() {
			files = append(files, &c.files[i])
		}
	}
	return files
}

func (c *catalog) showTables(ctx context.Context, known descriptions) (string, error) {
	var lines, unread []string
	var bytes int64
	files := c.dataFiles()
	for _, file := range files {
		if len(lines) >= mostFilesShown || bytes+file.Size > mostBytesShown {
			unread = append(unread, quote(c.nameOf(file)))
			continue
		}
		bytes += file.Size
		key := described{file: file.Name, version: file.Version, name: c.nameOf(file), isListing: true}
		text, err := known.recall(key, func() (string, error) { return c.showFile(ctx, file) })
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if err != nil {
			text = fmt.Sprintf("%s: %v", quote(c.nameOf(file)), err)
		}
		lines = append(lines, text)
	}
	switch {
	case len(files) == 0:
		lines = append(lines, "There is no CSV, TSV, JSONL or spreadsheet file.")
	case len(unread) > 0:
		lines = append(lines, "DESCRIBE gives the columns of "+some(unread, mostListed)+".")
	}
	if len(files) < len(c.files) {
		lines = append(lines, documentsHint)
	}
	return strings.Join(lines, "\n"), nil
}

func (c *catalog) showFile(ctx context.Context, file *File) (string, error) {
	grids, err := c.read(ctx, file)
	if err != nil {
		return "", err
	}
	return c.listWithColumns(ctx, match{file: file, grids: grids})
}

// listWithColumns has a line for each table that matches, with its columns if they are few.
func (c *catalog) listWithColumns(ctx context.Context, m match) (string, error) {
	if len(m.grids) == 0 || len(m.grids) > mostTablesShown {
		return c.listGrids(m.file, m.grids), nil
	}
	var lines []string
	for _, g := range m.grids {
		r, err := c.relation(ctx, m, g)
		if err != nil {
			return "", err
		}
		lines = append(lines, r.withColumns(dataView))
	}
	return strings.Join(lines, "\n"), nil
}

// listNames names the tables that can be known without reading a file.
func (c *catalog) listNames() string {
	var names []string
	for _, file := range c.dataFiles() {
		names = append(names, quote(c.nameOf(file)))
	}
	var sentences []string
	if len(names) > 0 {
		sentences = append(sentences, "The tables are "+some(names, mostListed)+".")
	}
	if len(names) < len(c.files) {
		sentences = append(sentences, documentsHint)
	}
	return strings.Join(sentences, " ")
}

// listGrids names tables of one file, each with a few words to know it by.
func (c *catalog) listGrids(file *File, grids []*grid) string {
	if len(grids) == 0 {
		return "No table was found in " + file.Name + "."
	}
	name := c.nameOf(file)
	lines := []string{fmt.Sprintf("%s has %s:", file.Name, plural.Count(len(grids), "table"))}
	for _, g := range grids[:min(len(grids), mostListed)] {
		about := cmp.Or(g.caption, g.firstLabels())
		lines = append(lines, fmt.Sprintf("%s %s: %s", quote(name+g.suffixes[0]), plural.Count(g.body.rows(), "row"), shorten(about, 60)))
	}
	if len(grids) > mostListed {
		last := grids[len(grids)-1].suffixes[0]
		lines = append(lines, fmt.Sprintf("… and so on to %s. DESCRIBE with the start of a name, up to its page, lists those of that page.", quote(name+last)))
	}
	return strings.Join(lines, "\n")
}

func (g *grid) firstLabels() string {
	var labels []string
	for index := range min(g.columns, mostExamples+1) {
		labels = append(labels, joinLabels(g.header, index))
	}
	if g.body.rows() > 0 {
		labels = append(labels, g.body.cell(0, 0).text)
	}
	return strings.Join(slices.DeleteFunc(slices.Compact(labels), func(label string) bool { return label == "" }), ", ")
}

// heading names a table, and says where it is from and how large.
func (s *summary) heading(v view) string {
	facts := []string{s.file, s.place, shorten(s.caption, 100), s.unit, plural.Count(s.dataRows, "row")}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return fmt.Sprintf("%s (%s)", quote(s.name+string(v)), strings.Join(facts, "; "))
}

// withColumns describes a table in one line.
func (s *summary) withColumns(v view) string {
	var columns []string
	for _, c := range s.columns {
		if c.kind == textKind || v == rawView {
			columns = append(columns, quote(c.name))
		} else {
			columns = append(columns, quote(c.name)+" "+string(c.kind))
		}
	}
	if v == allView {
		columns = append(columns, quote(totalColumn))
	}
	return s.heading(v) + ": " + some(columns, mostListed)
}

// describe has a line for each column, and every warning.
func (s *summary) describe() string {
	const mostInFull = 200
	lines := []string{s.heading(dataView)}
	for _, warning := range s.warningsOn(dataView) {
		lines = append(lines, "Warning: "+warning+".")
	}
	var rest []string
	for i, c := range s.columns {
		if i >= mostInFull {
			rest = append(rest, quote(c.name))
			continue
		}
		line := fmt.Sprintf("%s %s", quote(c.name), c.kind)
		if c.heading != "" {
			line += ", headed " + cite(c.heading)
		}
		if c.details != "" {
			line += ": " + c.details
		}
		lines = append(lines, strings.Join(append([]string{line}, c.warnings...), ". Warning: "))
	}
	if len(rest) > 0 {
		lines = append(lines, "And "+some(rest, maxColumns))
	}
	return strings.Join(lines, "\n")
}
