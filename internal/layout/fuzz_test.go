package layout

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// disturb moves, resizes, turns and hides pieces of a page at random.
func disturb(d Drawing, seed uint64) Drawing {
	random := rand.New(rand.NewPCG(seed, 0))
	for range random.IntN(12) {
		if len(d.Glyphs) == 0 {
			break
		}
		from := random.IntN(len(d.Glyphs))
		dx, dy, scale := 20*random.NormFloat64(), 4*random.NormFloat64(), 0.4+random.Float64()
		change := random.IntN(7)
		for i := from; i < min(from+1+random.IntN(20), len(d.Glyphs)); i++ {
			g := &d.Glyphs[i]
			switch change {
			case 0:
				g.Direction = Direction(seed % 4)
			case 1:
				g.Hidden = true
			case 2:
				g.Box.Bottom = g.Box.Top + scale*g.Box.Height()
			case 3:
				g.Tag = int32(random.IntN(5))
			default:
				g.Box = Box{g.Box.Left + dx, g.Box.Top + dy, g.Box.Right + dx, g.Box.Bottom + dy}
			}
		}
	}
	for range random.IntN(8) {
		x, y, length := 40+200*random.Float64(), 20+120*random.Float64(), 200*random.Float64()
		d.Rules = append(d.Rules, Box{x, y, x + length, y}, Box{x, y, x, y + length/2})
		d.Fills = append(d.Fills, Fill{Box{y, x / 2, y + length, x/2 + 12}, 0xcceeff})
	}
	d.Tables = []TaggedTable{{{{1}, {2}}, {{3}, {4}}}}
	return d
}

func countLetters(counts map[rune]int, text string) {
	for _, c := range text {
		if c < unicode.MaxASCII && isAlphanumeric(c) {
			counts[c]++
		}
	}
}

// checkNothingIsLost wants every letter and digit of a page in exactly one block or cell.
func checkNothingIsLost(t *testing.T, d Drawing) {
	t.Helper()
	want, got := map[rune]int{}, map[rune]int{}
	for _, g := range d.Glyphs {
		countLetters(want, string(g.Rune))
	}
	pages := analyse(t, d)
	for lines := range texts(pages) {
		text := plain(lines)
		if strings.HasPrefix(text, "[Lines ") {
			return // the numbers of the lines are summed up
		}
		countLetters(got, text)
	}
	if !maps.Equal(got, want) {
		t.Fatalf("got the letters %v, want %v, in\n%s", got, want, describe(pages[0]))
	}
	for _, b := range pages[0].Blocks {
		if b.Table != nil && slices.ContainsFunc(b.Table.Rows, func(row []Cell) bool { return len(row) != len(b.Table.Rows[0]) }) {
			t.Fatalf("the rows differ in length in\n%s", describe(pages[0]))
		}
	}
}

func TestNothingIsLostFromADisturbedPage(t *testing.T) {
	for _, tt := range slices.Concat(tableTests, proseTests) {
		for seed := range uint64(150) {
			checkNothingIsLost(t, disturb(sketch(tt.page), seed))
		}
	}
}

func FuzzAnalyse(f *testing.F) {
	for i, tt := range slices.Concat(tableTests, proseTests) {
		f.Add(tt.page, uint64(i))
	}
	f.Fuzz(func(t *testing.T, page string, seed uint64) {
		// Ligatures and accents change the letters, and white space and controls are never glyphs.
		page = strings.Map(func(c rune) rune {
			if c == '\n' || c >= ' ' && c <= '~' || strings.ContainsRune("─│┼—•△円、。あ日本", c) {
				return c
			}
			return ' '
		}, page)
		checkNothingIsLost(t, disturb(sketch(page), seed))
	})
}

func BenchmarkAnalyse(b *testing.B) {
	for _, kind := range []struct{ name, row string }{
		{"prose", "staff who travel abroad may claim a daily allowance     for each night that they spend away from home\n"},
		{"aligned", "Cost of sales        $ 1,200     $   900     (850 )    12.5 %\n"},
		{"ruled", "│ Guam    │    3 │   Yes │\n┼─────────┼──────┼───────┼\n"},
	} {
		for _, rows := range []int{60, 600, 2400} {
			d := sketch(strings.Repeat(kind.row, rows))
			b.Run(fmt.Sprint(kind.name, "/", rows), func(b *testing.B) {
				for b.Loop() {
					analyse(b, d)
				}
			})
		}
	}
}
