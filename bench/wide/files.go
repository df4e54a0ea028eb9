//go:build linux

package main

import (
	"fmt"
	"strconv"
	"strings"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/table"
)

// A toolCall is a call of a file tool, and a part of what it must return.
type toolCall struct{ tool, input, want string }

func fileJobs() []job {
	var jobs []job
	add := func(name string, size int, prepare func(t *trial, n int) toolCall) {
		for _, d := range doors {
			jobs = append(jobs, job{name, d.name, size, func(t *trial, n int) { callTool(t, d, prepare(t, n)) }})
		}
	}
	add("`search_files`, 10 MB in 100 files", 100, func(t *trial, n int) toolCall {
		writeNotes(t, n)
		return toolCall{"search_files", `{"query":"route R77 cost"}`, "R77 "}
	})
	add("`grep_files`, 10 MB in 100 files", 100, func(t *trial, n int) toolCall {
		writeNotes(t, n)
		return toolCall{"grep_files", `{"pattern":"R7+ cost \\d+"}`, "R777 "}
	})
	add("`query_tables`, 200,000-row XLSX", 200_000, func(t *trial, n int) toolCall {
		writeSales(t, n)
		return toolCall{"query_tables", `{"sql":"SELECT sum(quantity) FROM sales"}`, strconv.Itoa(2 * n)}
	})
	add("`view_page`, 500-page PDF", 500, func(t *trial, n int) toolCall {
		compilePDFReader(t)
		t.write("docs/book.pdf", pdf(n))
		return toolCall{"view_page", `{"path":"book.pdf","page":40}`, `"media_type"`}
	})
	return append(jobs,
		job{"200,000-row XLSX", "CLI, `read`", 200_000, func(t *trial, n int) {
			expect(t.run("", "read", writeSales(t, n)), fmt.Sprintf("S%d ", n-1))
		}},
		job{"5,000 rows to label", "CLI, `classify`", 5000, classifyRows},
	)
}

func callTool(t *trial, through door, call toolCall) {
	t.play(ct.Call(call.tool, call.input), ct.Say(lastWord))
	expect(through.ask(t), lastWord)
	if t.api.LastRequest().ToolResults()[0].IsError {
		panic(t.api.LastToolResult())
	}
	expect(string(t.api.LastRequest().Body), call.want)
}

// writeNotes writes n files of 100 kB.
func writeNotes(t *trial, n int) {
	const inFile = 1300
	for file := range n {
		t.write(fmt.Sprintf("docs/%d.md", file), lines(inFile, func(i int) string { return sentence(file*inFile + i) }))
	}
}

// writeSales writes a workbook of n rows, each with a quantity of 2.
func writeSales(t *trial, n int) (name string) {
	rows := make([][]string, n)
	for i := range rows {
		day := fmt.Sprintf("2026-%02d-%02d", 1+i%12, 1+i%28)
		rows[i] = []string{fmt.Sprint("S", i), day, fmt.Sprint("Customer ", i%5000), fmt.Sprint("P-", i%900), "2", strconv.Itoa(i % 9973)}
	}
	var workbook strings.Builder
	check(table.New([]string{"id", "day", "customer", "product", "quantity", "amount"}, rows).Write(&workbook, table.XLSX))
	return t.write("docs/sales.xlsx", workbook.String())
}

func classifyRows(t *trial, n int) {
	t.play(ct.Say(`{"label":"fares","confidence":0.9}`))
	input := t.write("inquiries.csv", "text\n"+lines(n, sentence))
	expect(t.run("", "classify", "--labels=fares,crew", "--max-cost=100", input), sentence(n-1)+",fares")
}
