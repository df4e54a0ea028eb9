//go:build linux

package main

import (
	"fmt"
	"strings"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/reviewtest"
)

const linesOnPage = 45

func documentJobs() []job {
	return []job{
		{"500-page PDF", "CLI, `read`", 500, readPDF},
		{"500-page PDF", "CLI, `research --docs`", 500, researchPDF},
		{"Report with 300 citations", "CLI, Markdown", 300, func(t *trial, n int) { report(t, n, "report.md") }},
		{"Report with 300 citations", "CLI, HTML", 300, func(t *trial, n int) { report(t, n, "report.html") }},
		{"20,000-line diff", "CLI, `review`", 20_000, reviewDiff},
	}
}

func pdf(pages int) string {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>> >> >>"}
	var kids, file, index strings.Builder
	for page := range pages {
		text := "BT /F 10 Tf 15 TL 50 750 Td\n" + lines(linesOnPage, func(i int) string { return "(" + sentence(page*linesOnPage+i) + ") Tj T*" }) + "ET"
		objects = append(objects, fmt.Sprintf("<</Length %d>>stream\n%s\nendstream", len(text), text),
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources 3 0 R/Contents %d 0 R>>", len(objects)+1))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", pages, &kids)
	file.WriteString("%PDF-1.7\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, &index, file.Len())
	return file.String()
}

// compilePDFReader keeps out of the figures what only a machine's first PDF costs.
func compilePDFReader(t *trial) { t.run("", "read", t.write("first.pdf", pdf(1))) }

func readPDF(t *trial, n int) {
	compilePDFReader(t)
	expect(t.run("", "read", t.write("book.pdf", pdf(n))), fmt.Sprintf("R%d ", n*linesOnPage-1))
}

func researchPDF(t *trial, n int) {
	compilePDFReader(t)
	t.write("docs/book.pdf", pdf(n))
	t.play(ct.Call("search_files", `{"query":"route R77 cost"}`), ct.Turn(ct.Cite(sentence(77), "R77 ")))
	expect(t.run("", "research", "--docs=docs", "What did R77 cost?"), "[^1]")
}

// report cites ten passages in each of the files that it reads.
func report(t *trial, citations int, output string) {
	const inFile = 10
	var reads, answer []ct.Block
	for file := range citations / inFile {
		name := fmt.Sprintf("%d.md", file)
		t.write("docs/"+name, lines(inFile, func(i int) string {
			first := (file*inFile + i) * 8
			answer = append(answer, ct.Cite(sentence(first), fmt.Sprintf("R%d ", first)), ct.Text("\n\n"))
			return lines(8, func(i int) string { return sentence(first + i) })
		}))
		reads = append(reads, ct.ToolUse("read_file", fmt.Sprintf(`{"path":%q}`, name)))
	}
	t.play(ct.Turn(reads...), ct.Turn(append(answer, ct.Text(lastWord))...))
	expect(t.run("", "research", "--docs=docs", "-o", output, "What did each route cost?"), fmt.Sprintf("[^%d]", citations/inFile))
	expect(t.read(output), lastWord)
}

func reviewDiff(t *trial, n int) {
	const inFile = 200
	code := func(i int) string { return fmt.Sprintf("log.Print(%q)", sentence(i)) }
	diff := lines(n/inFile, func(file int) string {
		return fmt.Sprintf("--- a/f%d.go\n+++ b/f%[1]d.go\n@@ -1,%d +1,%[2]d @@\n", file, inFile*3/4) +
			strings.TrimSuffix(lines(inFile, func(i int) string { return string("  -+"[i%4]) + "\t" + code(file*inFile+i) }), "\n")
	})
	t.play(ct.Say(fmt.Sprintf(`{"findings":[{"path":"f0.go","line":3,"severity":"low","title":%q,"detail":"It logs a price.","code":%q,"fix":"Remove it."}]}`, lastWord, code(3))))
	t.script = reviewtest.Upholding(t.script)
	expect(t.run(diff, "review", "--diff=-", "--max-cost=100"), "f0.go:3: "+lastWord)
}
