package main

import (
	"fmt"
	"strings"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

func TestQueryCommand(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("ANTHROPIC_API_KEY=")
	u.write("data/sales.csv", "region,amount\n=East,\"1,200.10\"\nWest,(56)\nNorth,n/a\nTotal,\"1,144.10\"\n")
	const sql = "SELECT region, amount FROM sales"
	out := u.run(0, "query", "--docs", "data", sql)
	equal(t, "the CSV", out.stdout, "region,amount\n'=East,1200.1\nWest,-56\nNorth,\n")
	contains(t, out.stderr, `line 5 "Total"`, `line 4 "n/a"`)
	contains(t, u.run(0, "query", "--docs", "data/sales.csv", "--json", sql).stdout, `"rows":[["=East",1200.1],["West",-56],["North",null]]`, `"warnings":["Table`)
	contains(t, u.run(0, "query", "--docs", "data", "--json", "SELECT 1 WHERE 0").stdout, `"rows":[]`, `"warnings":[]`)
	contains(t, u.run(0, "query", "--docs", "data", "SHOW TABLES").stdout, `"amount" number`)
	contains(t, u.run(2, "query", "--docs", "data", "SELECT price FROM sales").stderr, "no such column: price", `"amount" number`)
	contains(t, u.run(2, "query", "--docs", "data", "SELECT", "1").stderr, "in quotes")
}

func TestATotalOverManyRowsIsCheapAndChecked(t *testing.T) {
	t.Parallel()
	var table strings.Builder
	table.WriteString("id,date,region,product,amount\n")
	cents := 0
	for i := range 4000 {
		year, region, amount := 2023+i%2, []string{"East", "West", "North"}[i%3], 100+i*7919%90_000
		fmt.Fprintf(&table, "%d,%d-%02d-15,%s,Product %d,%d.%02d\n", i+1, year, 1+i%12, region, i%50, amount/100, amount%100)
		if year == 2024 && region == "East" {
			cents += amount
		}
	}
	const sql = "SELECT sum(amount) AS total FROM sales WHERE region = 'East' AND date LIKE '2024%'"
	whole := fmt.Sprint(cents / 100)
	answer := fmt.Sprintf("In 2024 the East region sold %d,%03d.%02d.", cents/100/1000, cents/100%1000, cents%100)
	u := newUser(t, ct.Call("query_tables", `{"sql":"DESCRIBE sales"}`), ct.Call("query_tables", fmt.Sprintf(`{"sql":%q}`, sql)), ct.Turn(ct.Cite(answer, whole)))
	u.write("data/sales.csv", table.String())

	out := u.run(0, "research", "--docs=data", "--strict", "What did the East region sell last year?")
	contains(t, out.stdout, answer+"[^1]", "Query of data/sales.csv", sql)
	bill := u.api.Bill()
	tokens := bill.Input + bill.CacheRead + bill.CacheWrite + bill.Output
	t.Logf("%d tokens over %d requests, for a file of %d", tokens, len(u.api.Requests()), ct.Tokens(table.String()))
	if tokens >= 10_000 {
		t.Errorf("the run took %d tokens", tokens)
	}
}
