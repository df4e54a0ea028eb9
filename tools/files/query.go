package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
	model "github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/query"
	"github.com/shirabe-agent/shirabe/internal/secret"
	"github.com/shirabe-agent/shirabe/internal/sourcelayout"
	"github.com/shirabe-agent/shirabe/internal/table"
)

// The limits of one query, and of the result that Claude or a program gets.
const (
	queryTime   = 30 * time.Second
	queryMemory = 512 << 20

	toolRows, toolBytes       = 200, 20_000
	programRows, programBytes = 100_000, 64 << 20
)

// QueryResult is the answer to one statement.
type QueryResult struct {
	// Description is set, and nothing else is, by SHOW TABLES and DESCRIBE.
	Description string `json:"description,omitempty"`

	Columns []string `json:"columns"`
	// Rows holds a string, a [encoding/json.Number] or nil for each cell.
	Rows [][]any `json:"rows"`
	// Cut is true if there were more rows than a result can have.
	Cut bool `json:"cut"`
	// Files names those that the query read.
	Files []string `json:"files"`
	// Unit is the remark, such as "(In millions)", that all the tables read share.
	Unit string `json:"unit,omitempty"`
	// Warnings say what was left out of those tables, or may have been misread. Show
	// them with the rows.
	Warnings []string `json:"warnings"`
}

// Query runs one read-only SQLite statement over the tables in the folder's files, as
// query_tables does, and returns up to 100,000 rows. Its errors, but for that of ctx,
// match [shirabe.ErrInvalid].
func (f *Folder) Query(ctx context.Context, sql string) (*QueryResult, error) {
	entries, err := f.match(ctx, "")
	if err != nil {
		return nil, err
	}
	result, err := f.query(ctx, entries, sql, programRows, programBytes)
	if err != nil && ctx.Err() == nil {
		return nil, shirabe.Invalid("%w", err)
	}
	return result, err
}

func (f *Folder) query(ctx context.Context, entries []entry, sql string, rows, bytes int) (*QueryResult, error) {
	var read []entry
	onRead := func(e entry) { read = append(read, e) }
	files := make([]query.File, len(entries))
	for i, e := range entries {
		files[i] = f.queryFile(e, onRead)
	}
	found, err := f.tables.Run(ctx, files, sql, query.Limits{Time: queryTime, Memory: queryMemory, Rows: rows, Bytes: bytes})
	for _, e := range read {
		if e.stored != nil {
			f.shared.hold(e.stored.Key, true)
		}
	}
	if err != nil {
		return nil, err
	}
	result := QueryResult(*found)
	// In JSON, a list with nothing in it is still a list.
	result.Rows, result.Columns = append([][]any{}, result.Rows...), append([]string{}, result.Columns...)
	result.Files, result.Warnings = append([]string{}, result.Files...), append([]string{}, result.Warnings...)
	masked := 0
	for _, row := range result.Rows {
		for _, cell := range row {
			masked += strings.Count(query.Text(cell), secret.Mark)
		}
	}
	if masked > 0 {
		result.Warnings = append(result.Warnings, secret.Note(masked))
	}
	return &result, nil
}

// queryFile has secrets masked before they reach SQLite, where a query could take
// them apart. onRead is called if the query reads the file.
func (f *Folder) queryFile(e entry, onRead func(entry)) query.File {
	readTable := func(ctx context.Context) (*table.Table, error) {
		onRead(e)
		file, err := f.open(ctx, e)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		t, err := table.Read(ctx, file, table.Options{Encoding: f.encoding(e), Rewrite: func(text string) string {
			masked, _ := secret.Mask(text)
			return masked
		}})
		if err != nil && f.shared != nil {
			return nil, f.shared.source.Reword(err)
		}
		return t, err
	}
	readDocument := func(ctx context.Context) (*model.Document, error) {
		onRead(e)
		doc, err := f.document(ctx, e)
		if err != nil {
			return nil, err
		}
		return doc.model(), nil
	}
	return query.File{Name: e.location(), Size: e.info.Size(), Version: f.stamp(e), Table: readTable, Document: readDocument}
}

type queryInput struct {
	SQL string `json:"sql"`
}

const queryDescription = "Run one SQLite SELECT over CSV files, spreadsheets and the tables in documents. sales.csv is the table sales. " +
	`SHOW TABLES lists those of data files, DESCRIBE "report.pdf" those of a document, and DESCRIBE name the values in one. ` +
	"Numbers and dates are typed, sums are exact, and / keeps the fraction."

// QueryTables returns the query_tables tool. Its result is a source, which has up to
// 200 rows and the warnings that bear on them.
func (f *Folder) QueryTables() shirabe.Tool {
	return shirabe.NewTool("query_tables", queryDescription, func(ctx context.Context, in queryInput) (shirabe.ToolResult, error) {
		return f.queryTool(ctx, strings.TrimSpace(in.SQL))
	}, shirabe.StartEarly(), shirabe.Private())
}

func (f *Folder) queryTool(ctx context.Context, sql string) (shirabe.ToolResult, error) {
	entries, err := f.match(ctx, "")
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	found, err := f.query(ctx, entries, sql, toolRows, toolBytes)
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	result, err := found.forClaude(sql)
	if len(result.Sources) == 0 {
		return result, err
	}
	// The source is named after the first file that was read, so it has that one's version.
	for _, e := range entries {
		if e.location() == found.Files[0] {
			result.Sources[0].Version = e.source().Version
		}
	}
	return result, err
}

func (r *QueryResult) forClaude(sql string) (shirabe.ToolResult, error) {
	if r.Description != "" {
		return shirabe.ToolResult{Text: r.Description}, nil
	}
	doc, err := r.document()
	if err != nil {
		return shirabe.ToolResult{}, err
	}
	if len(r.Files) == 0 {
		return shirabe.ToolResult{Text: doc.Pages[0] + "\n\nThis is not a source, since the query read no table."}, nil
	}
	passages, spans := passagesOf(&doc)
	// The same query may give another result once a file has changed.
	id := sha256.Sum256([]byte(sql + "\n" + doc.Pages[0]))
	source := shirabe.Source{
		Location: fmt.Sprintf("%s#query=%x", r.Files[0], id[:4]),
		Title:    "Query of " + strings.Join(r.Files, ", "),
		Passages: passages, Layout: sourcelayout.Of(&doc, 1, passages, spans), Query: sql,
	}
	if source.Layout != nil {
		for i := range source.Layout.Tables {
			source.Layout.Tables[i].Caption, source.Layout.Tables[i].Unit = "", r.Unit
		}
	}
	return shirabe.ToolResult{Sources: []shirabe.Source{source}}, nil
}

// document writes the result as a table, with its unit above and its warnings below.
func (r *QueryResult) document() (model.Document, error) {
	rows := [][]string{slices.Clone(r.Columns)}
	for _, row := range r.Rows {
		var cells []string
		for _, cell := range row {
			// A document leaves out a row that is blank, and here each row counts.
			text := cmp.Or(strings.TrimSpace(query.Text(cell)), "''")
			if cell == nil {
				text = "NULL"
			}
			cells = append(cells, text)
		}
		rows = append(rows, cells)
	}
	var b model.Builder
	b.Add(model.Block{}, r.Unit)
	b.AddTable(model.Block{}, model.Grid{Rows: rows, HeaderRows: 1})
	notice := func(text string) { b.Add(model.Block{Kind: model.KindNotice}, model.OneLine(text)) }
	if len(r.Rows) == 0 {
		notice("No rows match.")
	}
	if r.Cut {
		notice("There are more rows than these. Aggregate them, or go on with LIMIT and OFFSET.")
	}
	for _, warning := range r.Warnings {
		notice(warning)
	}
	return b.Document()
}

// passagesOf cuts a result between rows. A short one stays whole, so that whoever
// reads a citation of it sees the warnings too.
func passagesOf(doc *model.Document) (passages []string, spans []model.Span) {
	const passageBytes = 1000
	text, start := doc.Pages[0], 0
	cut := func(end int) {
		passages, spans = append(passages, text[start:end]), append(spans, model.Span{Start: start, End: end})
		start = end
	}
	for _, block := range doc.Blocks {
		for row := 2; block.Table != nil && row < block.Table.Len(); row++ {
			if at := block.Table.Row(row).Span.Start; at-start > passageBytes {
				cut(at)
			}
		}
	}
	cut(len(text))
	return passages, spans
}
