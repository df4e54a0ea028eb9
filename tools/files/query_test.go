package files

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

func callQuery(sql string) claudetest.Reply {
	return claudetest.Call("query_tables", fmt.Sprintf(`{"sql":%q}`, sql))
}

func TestAQuerysResultIsASource(t *testing.T) {
	f := open(t, Options{Unrooted: true}, write(t, t.TempDir(), map[string]string{
		"sales.csv": "(In thousands),,\nregion,note,amount\nEast,a|b,\"1,200.10\"\nWest,,(56)\nEast,,0.20\nTotal,,\"1,144.30\"\n",
	}))
	const sql = "SELECT region, max(note) AS note, sum(amount) AS total FROM sales GROUP BY 1"
	agent, _ := converse(t, shirabe.Config{Tools: f.Tools()},
		callQuery("SHOW TABLES"), callQuery(sql), callQuery("SELECT 42 AS total"), callQuery("SELECT * FROM sales WHERE 0"), callQuery("DROP TABLE sales"),
		claudetest.Turn(claudetest.Cite("East sold 1,200.3 thousand.", "1200.3")))
	res, err := agent.Run(t.Context(), "What did East sell?")
	must(t, err)
	for i, want := range []string{`"amount" number`, "| West | NULL | -56 |", "not a source", "No rows match.", "read-only"} {
		wantContains(t, res.ToolCalls[i].Result, want)
	}
	if len(res.Sources) != 2 || res.Citations[0].Location != res.Sources[0].Location || res.Sources[1].Location == res.Sources[0].Location {
		t.Fatalf("the sources are %+v, and the citations %+v", res.Sources, res.Citations)
	}
	source := res.Sources[0]
	wantContains(t, source.Location, "sales.csv#query=")
	wantContains(t, res.Citations[0].Quote, "(In thousands)", `1 total row (line 6 "Total")`)
	table := source.Layout.Tables[0]
	if got := fmt.Sprint(table.Unit, table.Columns[2].Header, table.Rows[0].Cells); source.Query != sql || got != "(In thousands)total[East a|b 1200.3]" {
		t.Errorf("the query is %q, and its layout %s", source.Query, got)
	}
}

func TestALongResultIsCutAndSaysSo(t *testing.T) {
	f := open(t, Options{}, write(t, t.TempDir(), map[string]string{"words.csv": "word,n\n" + strings.Repeat("a long enough word,1\n", 1500)}))
	forClaude, err := f.queryTool(t.Context(), "SELECT * FROM words")
	must(t, err)
	source := forClaude.Sources[0]
	if rows := len(source.Layout.Tables[0].Rows); rows != toolRows || len(source.Passages) < 3 {
		t.Errorf("Claude gets %d rows in %d passages", rows, len(source.Passages))
	}
	wantContains(t, source.Passages[len(source.Passages)-1], "There are more rows")
	result, err := f.Query(t.Context(), "SELECT * FROM words")
	if err != nil || len(result.Rows) != 1500 || result.Cut {
		t.Errorf("a program does not get every row: %v", err)
	}
}

func TestAQueryKeepsToTheFoldersRules(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	dir := write(t, t.TempDir(), map[string]string{
		"in/keys.csv": "user,token\nann," + token + "\n", "in/.gitignore": "ignored.csv\n", "in/ignored.csv": "n\n1\n", "outside.csv": "n\n1\n",
	})
	f := open(t, Options{}, filepath.Join(dir, "in"))
	for _, table := range []string{"keys", "keys_raw"} {
		result, err := f.Query(t.Context(), "SELECT token, substr(token, 15, 9) FROM "+table)
		must(t, err)
		if text := fmt.Sprint(result); strings.Contains(text, "aB3dE6gH9") || !strings.Contains(text, "masked") {
			t.Errorf("%s gives %s", table, text)
		}
	}
	for _, table := range []string{"ignored", "outside", `"../outside.csv"`, `"` + filepath.Join(dir, "outside.csv") + `"`} {
		if result, err := f.Query(t.Context(), "SELECT * FROM "+table); err == nil {
			t.Errorf("%s gives %+v", table, result)
		}
	}
	write(t, dir, map[string]string{"in/keys.csv": "user,token\nbob,none\n"})
	if result, err := f.Query(t.Context(), "SELECT user FROM keys"); err != nil || result.Rows[0][0] != "bob" {
		t.Errorf("once the file has changed, it gives %+v, %v", result, err)
	}
}
