package layout

import (
	"fmt"
	"strings"
	"testing"
)

var proseTests = []sketchTest{
	{"headings, paragraphs and items", `
#Travel policy

!Claims
Staff who travel abroad may claim an allowance for
each night that they spend away.
   Contractors are paid under their own agreements
and may not claim it.
•  Keep the receipts for every fare that is over
   twenty pounds.
•  Claim within a month.`, `
# Travel policy
## Claims
Staff who travel abroad may claim an allowance for each night that they spend away.
Contractors are paid under their own agreements and may not claim it.
item: • Keep the receipts for every fare that is over twenty pounds.
item: • Claim within a month.`},

	{"hyphens", `
Each third-party operator must follow an FAA-
approved plan, and must give all of its docu-
ments for both the short-
and long-term leases to the auditor or a third-
party reviewer within thirty days of the year's end.`, `
Each third-party operator must follow an FAA-approved plan, and must give all of its documents for both the short- and long-term leases to the auditor or a third-party reviewer within thirty days of the year's end.`},

	{"columns between a title and a table", `
#Rules for staff and for contractors who travel abroad

Staff who travel abroad may claim a daily    allowance is not paid to any contractor, as
allowance for each night that they spend     their fares are refunded in full if a manager
away, and they need no receipt for it. The   approved the journey in writing before it
claim is due within thirty days, but the     began and the receipts were all kept safe.


Grade            Allowance                   Nights
Clerk                6,000                       10
Manager              9,000                       20`, `
# Rules for staff and for contractors who travel abroad
Staff who travel abroad may claim a daily allowance for each night that they spend away, and they need no receipt for it. The claim is due within thirty days, but the allowance is not paid to any contractor, as their fares are refunded in full if a manager approved the journey in writing before it began and the receipts were all kept safe.
|Grade|Allowance|Nights|=
|Clerk|6,000|10|
|Manager|9,000|20|`},

	{"justified lines are no table", `
Contractors    submit    documentation
whenever    international    shipments
remain     substantially    incomplete
after the quarter.`, `
Contractors submit documentation whenever international shipments remain substantially incomplete after the quarter.`},

	{"numbered lines", `
 1    The matter came on for argument before the
 2    court at one in the afternoon, and counsel
 3    for the warden spoke first.
 4
 5
 6
 7
 8
 9
10`, `
The matter came on for argument before the court at one in the afternoon, and counsel for the warden spoke first.
margin: [Lines 1 to 10]`},
}

func TestProse(t *testing.T) { runSketches(t, proseTests) }

func TestRunningHeadersLeaveTheFlow(t *testing.T) {
	var drawings []Drawing
	for i, body := range []string{"Sales rose by 5.", "Sales rose by 9.", "Sales rose by 2.", "Costs fell."} {
		drawings = append(drawings, sketch(fmt.Sprintf("Acme annual report\n\n\n%s\n\n\nAcme, page %d", body, 11+i)))
	}
	pages := analyse(t, drawings...)
	wantPage(t, pages[0], "Acme annual report\nSales rose by 5.\nmargin: Acme, page 11")
	wantPage(t, pages[2], "Sales rose by 2.\nmargin: Acme annual report\nmargin: Acme, page 13")
}

// vertical adds a line of upright characters that runs down from x and y.
func vertical(d *Drawing, x, y float64, text string) {
	for _, c := range text {
		d.Glyphs = append(d.Glyphs, Glyph{Box: Box{x, y, x + 10, y + 10}, Rune: c})
		y += 10
	}
}

func TestVerticalWritingIsReadFromTheRightAndByTiers(t *testing.T) {
	tiers := [][]string{
		{"出張した職員は、一泊につき六千円の", "日当を請求することができる。請求は", "帰着の日から三十日以内に行うものと", "する。"},
		{"請負人は、それぞれの契約に従って支", "払を受けるものとし、日当を請求する", "ことはできない。運賃は実費を支給す", "る。"},
	}
	d := Drawing{Width: 600, Height: 800}
	// The last line is drawn first.
	for i := 3; i >= 0; i-- {
		vertical(&d, 500-15*float64(i), 250, tiers[1][i])
		vertical(&d, 500-15*float64(i), 50, tiers[0][i])
	}
	page := analyse(t, d)[0]
	wantPage(t, page, strings.Join(tiers[0], "")+"\n"+strings.Join(tiers[1], ""))
	if got, want := page.Blocks[0].Lines[0].Box, (Box{500, 50, 510, 220}); got != want {
		t.Errorf("the first line is at %v, want %v", got, want)
	}
}

// across adds characters of one size side by side, from x.
func across(d *Drawing, x, y, size float64, text string) {
	for _, c := range text {
		d.Glyphs = append(d.Glyphs, Glyph{Box: Box{x, y, x + size, y + size}, Rune: c})
		x += size
	}
}

func TestTypesettingIsUndone(t *testing.T) {
	d := Drawing{Width: 600, Height: 800}
	across(&d, 50, 95, 5, "にほん")
	across(&d, 50, 100, 10, "⽇本の１２％")
	across(&d, 50, 200, 10, "ﬁscal")
	across(&d, 50, 300, 10, "caf´")
	across(&d, 80, 300, 10, "e")
	across(&d, 50, 400, 10, "םולש")
	wantPage(t, analyse(t, d)[0], "日本の１２％\nfiscal\ncafé\nשלום")
}
