package query

import "testing"

const orders = "year|day|refund;2023|2023-02-01|yes;2024|2024-03-31|;2024|2024-04-01|;2024|2024-11-05|"

func TestAQuotientKeepsItsFraction(t *testing.T) {
	for sql, rows := range map[string]string{
		"SELECT count(refund) / count(*) FROM t":                                                   "0.25",
		"SELECT 100*count(refund)/8 FROM t":                                                        "12.5",
		"SELECT a / b FROM (SELECT count(refund) AS a, count(*) AS b FROM t)":                      "0.25",
		"SELECT count(CASE WHEN substr(day, 1, 4) = '2024' THEN 1 END) / count(*) FROM t":          "0.75",
		"SELECT row_number() OVER () / count(*) OVER () FROM t LIMIT 1":                            "0.25",
		"SELECT year / 2, length(day) / 4, 1 + 7 % 4 / 2, -1 / 2, 6 / 4 / 3, 1 / 0 FROM t LIMIT 1": "1011.5,2.5,2.5,-0.5,0.5,NULL",
		"SELECT 'a/b' /* 1/2 */ AS \"c/d\"":                                                        "a/b",
	} {
		want(t, csv(orders), sql, rows)
	}
}

func TestAQuarterIsStillAWholeNumber(t *testing.T) {
	for _, quarter := range []string{
		"(strftime('%m', day) + 2) / 3",
		"(CAST(strftime('%m', day) AS INTEGER) - 1) / 3 + 1",
		"(cast(substr(day, 6, 2) as int) + 2) / 3",
	} {
		want(t, csv(orders), "SELECT "+quarter+", count(*) / 4 FROM t GROUP BY 1", "1,0.5;2,0.25;4,0.25")
	}
	want(t, csv(orders), "SELECT DISTINCT CAST(year AS INTEGER) / 10 * 10 FROM t", "2020")
}

func TestAWholeNumberHasNoPointAsText(t *testing.T) {
	want(t, csv(orders), "SELECT year || '-Q1', CAST(year AS TEXT) FROM t WHERE year LIKE '%23'", "2023-Q1,2023")
	want(t, csv(orders), "SELECT group_concat(DISTINCT year) FROM t", "2023,2024")
}

func TestAColumnIsNamedAsItWasWritten(t *testing.T) {
	result, err := open(t).Run(t.Context(), csv(orders), "SELECT count(refund)/count(*) FROM t", usualLimits)
	if err != nil || result.Columns[0] != "count(refund)/count(*)" {
		t.Errorf("the result is %+v: %v", result, err)
	}
}
