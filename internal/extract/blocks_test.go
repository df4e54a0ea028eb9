package extract

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/document"
)

func kinds(doc Document) []document.Kind {
	var all []document.Kind
	for _, b := range doc.Blocks {
		all = append(all, b.Kind)
	}
	return all
}

func TestOneDocumentInTwoFormats(t *testing.T) {
	for name, text := range map[string]string{
		"a.md": "---\ndate: 2024-04-01\n---\nResults\n===\n## By *year*\nSales rose,\nas did costs.\n- one\n2. two\n\n```\n# no heading\n\n```\n" +
			"(In millions)\nItem | 2024\n--|--:\n| a\\|b | [913](https://a.test/) |\n",
		"a.html": `<h1>Results</h1><h2>By <i>year</i></h2>Sales rose, as did costs.<ul><li>one<li>two</ul><pre># no heading</pre>` +
			`(In millions)<table><tr><th>Item<th>2024<tr><td>a|b<td><a href="https://a.test/">913</a></table>`,
	} {
		t.Run(name, func(t *testing.T) {
			doc := read(t, text, Options{Name: name})
			want := []document.Kind{
				document.KindHeading, document.KindHeading, document.KindParagraph, document.KindItem, document.KindItem,
				document.KindCode, document.KindParagraph, document.KindTable,
			}
			if got := kinds(doc); !slices.Equal(got, want) {
				t.Fatalf("the blocks are %v, want %v", got, want)
			}
			place, _ := doc.At(1, strings.Index(doc.Pages[0], "913"))
			block := doc.Blocks[place.Block]
			got := fmt.Sprintf("%q %q %s %s", doc.Headings(block), block.Table.Values(place.Row), block.Table.Header(place.Column), block.Table.Unit)
			if want := `["Results" "By year"] ["a|b" "913"] 2024 (In millions)`; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestDelimitedTextIsATable(t *testing.T) {
	for name, text := range map[string]string{
		"commas.csv":     "item,note,price\npen,\"a \"\"b\"\",\nc\",\"1,200\"\n",
		"semicolons.csv": "item;note;price\n\n;;\npen;\"a \"\"b\"\",\nc\";1,200",
		"hint.csv":       "sep=|\nitem|note|price\npen| \"a \"\"b\"\",\nc\" |1,200\n",
		"title.csv":      "Price list,,\n\nitem,note,price\npen,\"a \"\"b\"\",\nc\",\"1,200\"\n",
		"tabs.tsv":       "item\tnote\tprice\npen\t\"a \"\"b\"\",\nc\"\t1,200\n",
	} {
		t.Run(name, func(t *testing.T) {
			doc := read(t, text, Options{Name: name})
			table := firstTable(t, doc)
			if want := []string{"pen", "a \"b\",\nc", "1,200"}; table.Len() != 2 || !slices.Equal(table.Values(1), want) || table.Header(2) != "price" {
				t.Errorf("got %q and %q", table.Values(0), table.Values(table.Len()-1))
			}
			above, _, _ := strings.Cut(text, "pen")
			line := 1 + strings.Count(above, "\n")
			if doc.Pages[0] != text || !doc.Verbatim || table.Row(1).Number != line {
				t.Errorf("the row is on line %d of %q", table.Row(1).Number, doc.Pages[0])
			}
		})
	}
	const unclosed = "a,b\n\"c,d\ne,f\n"
	if doc := read(t, unclosed, Options{Name: "a.csv"}); doc.Pages[0] != unclosed || len(doc.Blocks) > 0 {
		t.Errorf("cells that cannot be told apart gave %+v", doc)
	}
}
