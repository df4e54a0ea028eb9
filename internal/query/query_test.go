package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/internal/table"
)

func TestNames(t *testing.T) {
	files := folder{
		"data/Sales 2024.csv": "n\n1\n", "data/q1/costs.csv": "n\n2\n", "data/q2/costs.csv": "n\n3\n", "data/売上.TSV": "n\n4\n",
		"data/stock.csv": "n\n5\n", "data/stock_all.csv": "n\n6\n", "data/stock.md": "| n | m |\n|---|---|\n| 7 | a |\n",
		"data/a-b.csv": "n\n8\n", "data/a b.csv": "n\n9\n", "data/events.jsonl": `{"n":10}`,
	}.files()
	for name, n := range map[string]string{
		"sales_2024": "1", `"Sales 2024"`: "1", `"Sales 2024.csv"`: "1", `"data/Sales 2024.csv"`: "1", "q1_costs": "2", `[q2/costs.csv]`: "3", "売上": "4",
		"STOCK": "5", "stock_all": "6", "stock_csv_all": "5", "stock_t1": "7", `"data/a-b.csv"`: "8", `"data/a b.csv"`: "9", "events": "10",
	} {
		want(t, files, "SELECT n FROM "+name, n)
	}
	want(t, files, "SELECT a.n + b.n FROM q1_costs a JOIN q2_costs b", "5")
	wantError(t, files, "SELECT n FROM costs", `"q1_costs" for data/q1/costs.csv`, `"q2_costs"`)
	wantError(t, files, "SELECT n FROM sails", `no table "sails"`, `"sales_2024"`, "report_p12_1")
	wantError(t, files, "SELECT n FROM stock.csv", `write "stock.csv"`)
	wantError(t, files, `SELECT "amount" FROM stock`, "no such column", `(data/stock.csv; 1 row): "n" number`)
}

func TestDescribing(t *testing.T) {
	files := folder{"sales.csv": "region,day,amount\nEast,2024-01-05,$5\nWest,2024-03-01,oops\nEast,2024-02-01,$7.50\n", "broken.csv": "a,b\n\"x,1\n", "notes.md": "Hello."}.files()
	const line = `"sales" (sales.csv; 3 rows): "region", "day" date, "amount" number`
	columns := []string{`"region" text: "East", "West"`, "2024-01-05 to 2024-03-01", "in $; 5 to 7.5", `line 3 "oops"`}
	for sql, phrases := range map[string][]string{
		"SHOW TABLES;": {line, `"broken": cannot read broken.csv: line 2`, "DESCRIBE"}, ".tables": {line}, "SELECT name FROM sqlite_master": {line},
		"describe sales": columns, `DESCRIBE "sales.csv"`: columns, "/* desc */ DESC sales.csv": columns, "PRAGMA table_info('sales')": columns,
	} {
		result, err := open(t).Run(t.Context(), files, sql, usualLimits)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		contains(t, result.Description, phrases...)
	}
	wantError(t, files, "DESCRIBE notes", "No table was found in notes.md")
}

func TestAFileIsReadOnceUntilItChanges(t *testing.T) {
	d, reads := open(t), 0
	for i, step := range []struct {
		text, sum string
		reads     int
	}{{"n\n1\n", "1", 1}, {"n\n1\n", "1", 1}, {"n\n2\n", "2", 2}} {
		files := folder{"t.csv": step.text, "other.csv": "n\n0\n"}.files()
		files[0].Table = nil // A file that no query names is never read.
		read := files[1].Table
		files[1].Table = func(ctx context.Context) (*table.Table, error) { reads++; return read(ctx) }
		result, err := d.Run(t.Context(), files, sumOfN, usualLimits)
		if err != nil || rowsOf(result) != step.sum || reads != step.reads {
			t.Errorf("step %d gives %+v, %v after %d reads", i, result, err, reads)
		}
	}
	if result, err := d.Run(t.Context(), nil, sumOfN, usualLimits); err == nil {
		t.Errorf("a file that has gone gives %+v", result)
	}
}

func TestFunctions(t *testing.T) {
	tryExamples(t, []example{
		{"tenths", "a|n;x|0.1;y|0.2", "SELECT sum(n), sum(n) = 0.3, avg(n), total(n * 3) FROM t", "0.3,1,0.15,0.9", nil},
		{"a small difference", "a|n|m;x|1000000.10|1000000;y|5.05|5", "SELECT sum(n - m), sum(n) - sum(m), max(n - m) FROM t", "0.15,0.15,0.1", nil},
		{"a quotient is not mended", "a|n|m;x|250030000.01|1000000000", "SELECT n / m, 3073 / 1024.0 FROM t", "0.25003000001,3.0009765625", nil},
		{"trillions", "a|n;x|12,345,678,901,234.56;y|0.01", sumOfN, "12345678901234.57", nil},
		{"past exactness", "a|n;x|900,000,000,000,000;y|0.01", sumOfN, "900000000000000", warns("first 15 digits")},
		{"a moving window", "a|n;x|0.1;y|0.2;z|0.7", "SELECT sum(n) OVER (ROWS 1 PRECEDING) FROM t", "0.1;0.3;0.9", nil},
		{"nothing", "a|n;x|1", "SELECT sum(n), total(n), avg(n), median(n) FROM t WHERE 0", "NULL,0,NULL,NULL", nil},
		{"median", "a|n;x|9;y|1;z|2;w|4", "SELECT median(n) FROM t", "3", nil},
		{"round", "a|n;x|2.675", "SELECT round(n, 2), round(-2.5), round(1250, -2), round(1.5, 5), round(NULL) FROM t", "2.68,-3,1300,1.5,NULL", nil},
		{"conversions", "a|n;x|1", "SELECT to_number('1.234,5', ','), to_number('so'), to_date('R6.4.1'), to_date(20240131) FROM t", "1234.5,NULL,2024-04-01,2024-01-31", nil},
		{"JSON", "a|n;[1,2]|1", "SELECT sum(value) FROM t, json_each(t.a)", "3", nil},
	})
	wantError(t, csv("a|n;x|1"), "SELECT sum(a) FROM t", `"x" is text`)
	wantError(t, nil, "SELECT to_date('01/02/2024')", "several ways")
	wantError(t, nil, "SELECT 1e308 * 10", "too large")
}

func TestSumsAgreeWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, largest := range []int64{1e3, 1e7, 1e11} {
		lines := []string{"item|price|cost|units"}
		var prices, revenue, margin, profit int64
		dollars := func(cents int64) string {
			return strings.TrimSuffix(strings.TrimRight(big.NewRat(cents, 100).FloatString(2), "0"), ".")
		}
		for range 2000 {
			price, units := random.Int64N(largest), 1+random.Int64N(20)
			cost := price - random.Int64N(500)
			lines = append(lines, fmt.Sprintf("x|%s|%s|%d", dollars(price), dollars(cost), units))
			prices, revenue, margin, profit = prices+price, revenue+price*units, margin+price-cost, profit+(price-cost)*units
		}
		want(t, csv(strings.Join(lines, ";")), "SELECT sum(price), sum(price * units), sum(price - cost), sum(price) - sum(cost), sum((price - cost) * units) FROM t",
			strings.Join([]string{dollars(prices), dollars(revenue), dollars(margin), dollars(margin), dollars(profit)}, ","))
	}
}

func TestAQueryOnlyReads(t *testing.T) {
	dir, d, files := t.TempDir(), open(t), csv("a|n;x|5")
	path := filepath.Join(dir, "other.db")
	for _, sql := range []string{
		sumOfN + "; DELETE FROM t", "DELETE FROM t", "WITH x AS (SELECT 1) DELETE FROM t", "WITH x AS (SELECT 1) UPDATE t SET n = 0", "DROP TABLE t",
		"ATTACH '" + path + "' AS other", "VACUUM INTO '" + path + "'", "PRAGMA temp_store = file", "SELECT load_extension('" + path + "')",
		"SELECT readfile('" + path + "')", "SELECT * FROM sqlite_dbpage", "SELECT * FROM dbstat", "SELECT * FROM pragma_database_list", "SELECT 1) UNION SELECT (2",
	} {
		if result, err := d.Run(t.Context(), files, sql, usualLimits); err == nil {
			t.Errorf("%s gives %+v", sql, result)
		}
		if result, err := d.Run(t.Context(), files, sumOfN+" WHERE a <> ';' -- and; so on", usualLimits); err != nil || rowsOf(result) != "5" {
			t.Fatalf("after %s, the table gives %+v, %v", sql, result, err)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("a query made %v", made)
	}
}

const endless = "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c) "

func TestLimits(t *testing.T) {
	d := open(t)
	run := func(sql string, limits Limits) (*Result, error) {
		return d.Run(t.Context(), csv("a|n;x|5"), sql, limits)
	}
	brief, small := usualLimits, usualLimits
	brief.Time, small.Memory = 50*time.Millisecond, 4<<20
	for _, tt := range []struct {
		sql    string
		limits Limits
		want   string
	}{
		{endless + "SELECT count(*) FROM c", brief, "out of time"},
		{endless + "SELECT 1 UNION ALL SELECT count(*) FROM c", brief, "out of time"},
		{endless + "SELECT i, printf('%1000d', i) FROM c GROUP BY 2", small, "out of memory"},
		{endless + "SELECT count(DISTINCT printf('%1000d', i)) FROM c", small, "out of memory"},
		{"SELECT length(hex(zeroblob(3000000)))", small, "out of memory"},
		{"SELECT printf('%20000d', 1)", usualLimits, "one row has"},
		{"SELECT " + strings.Repeat("1,", maxSQLBytes), usualLimits, "the SQL is over"},
	} {
		if result, err := run(tt.sql, tt.limits); err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("%.200s gives %+v, %v; want %q", tt.sql, result, err, tt.want)
		}
		if result, err := run(sumOfN, small); err != nil || rowsOf(result) != "5" {
			t.Fatalf("after %.200s, the table gives %+v, %v", tt.sql, result, err)
		}
	}
	for sql, want := range map[string]struct {
		rows int
		cut  bool
	}{endless + "SELECT i FROM c": {100, true}, endless + "SELECT i FROM c LIMIT 100": {100, false}, endless + "SELECT printf('%997d', i) FROM c": {10, true}} {
		if result, err := run(sql, usualLimits); err != nil || len(result.Rows) != want.rows || result.Cut != want.cut {
			t.Errorf("%s gives %v; want %+v", sql, err, want)
		}
	}
	want(t, csv("a|n;x|5;y|9;z|7"), "SELECT a, a FROM t ORDER BY n DESC", "y,y;z,z;x,x")
}

func TestCancelling(t *testing.T) {
	d := open(t)
	var queries sync.WaitGroup
	for range 3 {
		queries.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
			defer cancel()
			if _, err := d.Run(ctx, nil, endless+"SELECT count(*) FROM c", usualLimits); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v", err)
			}
		})
	}
	queries.Wait()
}

func TestOtherConnectionsHaveNoLimit(t *testing.T) {
	d, limits := open(t), usualLimits
	limits.Memory = 1 << 20
	const large = "SELECT length(hex(zeroblob(3000000)))"
	if _, err := d.Run(t.Context(), nil, large, limits); err == nil {
		t.Fatal("the query passed its limit")
	}
	other, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer other.Close()
	var length int
	if err := other.QueryRowContext(t.Context(), large).Scan(&length); err != nil || length != 6_000_000 {
		t.Errorf("another connection gets %d, %v", length, err)
	}
}

func FuzzStatement(f *testing.F) {
	for _, seed := range []string{sumOfN, "DESCRIBE 't'", `SELECT "a" /* ; */ FROM [t.csv];`, "pragma table_info(t)"} {
		f.Add(seed)
	}
	d, files, limits := open(f), csv("a|n;x|5"), usualLimits
	limits.Time = 100 * time.Millisecond
	f.Fuzz(func(t *testing.T, sql string) {
		_, _ = d.Run(t.Context(), files, sql, limits)
		if result, err := d.Run(t.Context(), files, sumOfN, usualLimits); err != nil || rowsOf(result) != "5" {
			t.Errorf("afterwards the table gives %+v, %v", result, err)
		}
	})
}

// BenchmarkFilteredTotal reads a CSV file of eight columns and sums a part of it.
func BenchmarkFilteredTotal(b *testing.B) {
	for _, rows := range []int{4000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			random := rand.New(rand.NewPCG(7, 8))
			var text strings.Builder
			text.WriteString("id,date,region,product,units,amount,rate,note\n")
			for i := range rows {
				fmt.Fprintf(&text, "%d,2024-%02d-%02d,%s,Product %d,%d,\"%d,%03d.%02d\",%d%%,order number %d\n", i+1, 1+random.IntN(12), 1+random.IntN(28),
					[]string{"East", "West", "North"}[random.IntN(3)], random.IntN(500), 1+random.IntN(50), 1+random.IntN(9), random.IntN(1000), random.IntN(100), random.IntN(20), random.IntN(1e6))
			}
			files := folder{"sales.csv": text.String()}.files()
			b.SetBytes(int64(text.Len()))
			b.ReportAllocs()
			for b.Loop() {
				d := New()
				if _, err := d.Run(b.Context(), files, "SELECT sum(amount) FROM sales WHERE region = 'East' AND date >= '2024-07-01'", usualLimits); err != nil {
					b.Fatal(err)
				}
				d.Close()
			}
		})
	}
}
