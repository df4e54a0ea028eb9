package layout

import "testing"

var tableTests = []sketchTest{
	{"a financial statement", `
                                            Year Ended December 31,
                                        ───────────────────────────────
                                           2023        2022        2021
Revenue:
  Products                              $ 1,200     $   900     $   850
  Services                                  300           —         (12 )
Loss on the sale of equipment and
  other assets                              (45 )       (10 )
Margin                                     12.5 %      11.0 %       9.1 %`, `
||Year Ended December 31,<1x3>|||=
||2023|2022|2021|=
|Revenue:||||
|Products|$1,200|$900|$850|
|Services|300|—|(12)|
|Loss on the sale of equipment and other assets|(45)|(10)||
|Margin|12.5%|11.0%|9.1%|`},

	{"groups of columns with no rules", `
                      2023                   2022
Class          Shares     Amount      Shares     Amount
Common            100      2,000          90      1,800
Preferred           5        500           5        500`, `
|Class<2x1>|2023<1x2>||2022<1x2>||=
||Shares|Amount|Shares|Amount|=
|Common|100|2,000|90|1,800|
|Preferred|5|500|5|500|`},

	{"the upper line of a heading heads no group", `
                      2023                     2022
                           Average                  Average
Class          Shares        Price      Shares        Price
Common            100        2,000          90        1,800
Preferred           5          500           5          500`, `
|Class<2x1>|2023<1x2>||2022<1x2>||=
||Shares|Average Price|Shares|Average Price|=
|Common|100|2,000|90|1,800|
|Preferred|5|500|5|500|`},

	{"a label that heads indented rows", `
Borrowers                          Share      Average
Amount borrowed as a student
   Nothing                          64.0       36,900
   Under ten thousand               20.5       31,000`, `
|Borrowers|Share|Average|=
|Amount borrowed as a student|||
|Nothing|64.0|36,900|
|Under ten thousand|20.5|31,000|`},

	{"leaders", `
Town                    People
Oslo ............      709,000
Bergen..............   291,000`, `
|Town|People|=
|Oslo|709,000|
|Bergen|291,000|`},

	{"years as values", `
Product        Filed      Expires      Claims
Alpha           2001         2021
Beta            2004         2024
Gamma           2009         2029
Delta           2012         2032          14`, `
|Product|Filed|Expires|Claims|=
|Alpha|2001|2021||
|Beta|2004|2024||
|Gamma|2009|2029||
|Delta|2012|2032|14|`},

	{"two tables and the prose between them", `
Item          2023       2022
Tea             10         12
Rice            20         22
Stocks fell in the year, as the next table shows.
Item          Tonnes
Salt               7
Sugar              9`, `
|Item|2023|2022|=
|Tea|10|12|
|Rice|20|22|
Stocks fell in the year, as the next table shows.
|Item|Tonnes|=
|Salt|7|
|Sugar|9|`},

	{"words with wrapped cells", `
!Term        Meaning
Notice      A letter that is sent to the
            registered office
Period      Twelve months
Renewal     A further period`, `
|Term|Meaning|=
|Notice|A letter that is sent to the registered office|
|Period|Twelve months|
|Renewal|A further period|`},

	{"a grid with merged and blank cells", `
┼────────┼───────────────────┼
│ Region │       Sales       │
│        ┼─────────┼─────────┼
│        │ Tea     │ Rice    │
┼────────┼─────────┼─────────┼
│ North  │ 3       │         │
│ and    ┼─────────┼─────────┼
│ east   │ 4       │ 0       │
┼────────┼─────────┼─────────┼`, `
|Region<2x1>|Sales<1x2>||=
||Tea|Rice|=
|North and east<2x1>|3||
||4|0|`},

	{"a grid that rules neither every row nor every column", `
┼─────────┼──────────────────────┼
│ State   │ Sold       Returned  │
┼─────────┼──────────────────────┼
│ Guam    │    3              0  │
│ Hawaii  │   12              1  │
│ Idaho   │    7              2  │
┼─────────┼──────────────────────┼`, `
|State|Sold|Returned|=
|Guam|3|0|
|Hawaii|12|1|
|Idaho|7|2|`},

	{"a title and a note inside the frame", `
┼──────────────────────────────────┼
│ Table 2. Schools by their kind   │
┼────────────────┼─────────────────┼
│ Kind           │ Share           │
┼────────────────┼─────────────────┼
│ Rural          │ 34%             │
┼────────────────┼─────────────────┼
│ Source: a survey of principals.  │
┼──────────────────────────────────┼`, `
caption: Table 2. Schools by their kind
|Kind|Share|=
|Rural|34%|
Source: a survey of principals.`},

	{"a list is no table", `
(a)    Keep every receipt.
(b)    Claim within a month.
(c)    Ask before you travel.`, `
item: (a) Keep every receipt.
item: (b) Claim within a month.
item: (c) Ask before you travel.`},
}

func TestTables(t *testing.T) { runSketches(t, tableTests) }

func TestHeaderIsCarriedToTheNextPage(t *testing.T) {
	pages := analyse(t, sketch(`
Entry        Debit      Credit       Balance
Rent           120                       880
Sale                       500         1,380`), sketch(`
Tax             80                     1,300
Fuel            30                     1,270`), sketch(`
Staff are paid monthly.

Clerks          12                        40
Drivers          3                        10`))
	wantPage(t, pages[1], `
|Entry|Debit|Credit|Balance|=
|Tax|80||1,300|
|Fuel|30||1,270|`)
	if table := pages[1].Blocks[0].Table; !table.Continues || table.Rows[0][0].Box != (Box{}) {
		t.Errorf("got %+v, want a table that continues, with no place for the header", table)
	}
	wantPage(t, pages[2], `
Staff are paid monthly.
|Clerks|12|40|
|Drivers|3|10|`)
}

func TestTextThatOverflowsItsCellStaysInIt(t *testing.T) {
	d := sketch(`
┼──────────┼───────────┼
│ Firm     │ Action    │
┼──────────┼───────────┼
│          │ Layoff    │
┼──────────┼───────────┼`)
	d.Glyphs = append(d.Glyphs, sketch("\n─\n\n─\n  Acme Tools and Dies").Glyphs...)
	wantPage(t, analyse(t, d)[0], `
|Firm|Action|=
|Acme Tools and Dies|Layoff|`)
}

func TestLabelsOfAChartAreNoTable(t *testing.T) {
	const labels = "Spain        31\nItaly        24\nMalta        12"
	pie, bars := sketch(labels), sketch(labels+"\nCuba          5")
	pie.Curves = []Box{{60, 10, 130, 70}}
	for i, length := range []float64{62, 48, 24, 10} {
		top := 22 + sketchPitch*float64(i)
		bars.Fills = append(bars.Fills, Fill{Box{75, top, 75 + length, top + 7}, 0x3366cc})
	}
	for name, d := range map[string]Drawing{"pie": pie, "bars": bars, "none": sketch(labels)} {
		if isTable := analyse(t, d)[0].Blocks[0].Kind == KindTable; isTable != (name == "none") {
			t.Errorf("with the chart %q, being a table is %v", name, isTable)
		}
	}
}

func TestATableOfFiguresAfterAGapTakesTheHeaderAbove(t *testing.T) {
	tableOf := func(first, second string) Block {
		const rule = "┼──────────┼──────────────────┼──────────────────┼\n"
		return analyse(t, sketch(rule+first+"\n"+rule+second+"\n"+rule))[0].Blocks[0]
	}
	const last = "│ Dividend │ $4.70 to $4.80   │ $4.60 to $4.70   │"
	for first, want := range map[string]string{
		"│ Earnings │ $10.60 to $10.70 │ $10.50 to $10.60 │": "July",
		"│ Payouts  │ Upper range      │ Lower range      │": "Upper range",
	} {
		page := &Page{Blocks: []Block{tableOf("│ Guidance │ July             │ April            │", last), tableOf(first, last)}}
		continueAfterGaps(page)
		if got := rowText(page.Blocks[1].Table.Rows[0])[1]; got != want {
			t.Errorf("%s is headed %q, want %q", first, got, want)
		}
	}
}
