package index

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
)

func openTemporary(t *testing.T, documents ...Document) *Index {
	t.Helper()
	x, err := Open("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { x.Close() })
	if err := x.Update(t.Context(), documents, nil); err != nil {
		t.Fatal(err)
	}
	return x
}

// found returns the name and page of each hit.
func found(t *testing.T, x *Index, query string, within ...string) []string {
	t.Helper()
	hits, err := x.Search(t.Context(), Query{Text: query, Within: within, Limit: 100})
	if err != nil {
		t.Fatal(err)
	}
	var places []string
	for _, h := range hits {
		places = append(places, fmt.Sprint(h.Name, ":", h.Page))
	}
	return places
}

// However it got there, an index must rank as one that was built at once, and a
// part of it as an index of that part.
func TestUpdatesAgreeWithAFreshIndex(t *testing.T) {
	x := openTemporary(t)
	random := rand.New(rand.NewPCG(1, 2))
	words := strings.Fields("apple river stone 経費 精算 出張 cloud lamp")
	word := func() string { return words[random.IntN(len(words))] }
	model := map[string]Document{}
	for step := range 100 {
		d, gone := Document{Name: fmt.Sprint(random.IntN(16)), Identity: word()}, fmt.Sprint(random.IntN(24))
		for i := range 3 {
			padding := strings.Repeat(" pad", 3*step+i) // so that no two passages tie
			d.Passages = append(d.Passages, Passage{Page: i, Text: word() + " " + word() + padding, Headings: word(), StartsPage: i != 1})
		}
		delete(model, gone)
		model[d.Name] = d
		if err := x.Update(t.Context(), []Document{d}, []string{gone}); err != nil {
			t.Fatal(err)
		}
		query := word()
		if got, want := found(t, x, query), found(t, openTemporary(t, slices.Collect(maps.Values(model))...), query); !slices.Equal(got, want) {
			t.Fatalf("step %d, query %q:\n got %q\nwant %q", step, query, got, want)
		}
		if got, want := found(t, x, query, d.Name), found(t, openTemporary(t, d), query); !slices.Equal(got, want) {
			t.Fatalf("step %d, query %q in one document:\n got %q\nwant %q", step, query, got, want)
		}
	}
	var segments int
	if err := x.db.QueryRow(`SELECT count(*) FROM segments`).Scan(&segments); err != nil || segments > maxSmallSegments {
		t.Errorf("%d segments are left (%v), want them merged", segments, err)
	}
}

// In each case the passages that compete have the same text, and the one that
// should win comes last.
func TestRankingLooksAroundThePassage(t *testing.T) {
	same := func(page int) Passage { return Passage{Page: page, Text: "The fare rose.", StartsPage: true} }
	filler := func(page int, text string) Passage { return Passage{Page: page, Text: text} }
	headed := same(2)
	headed.Headings = "Winter timetable"
	for _, tt := range []struct {
		name, query, want string
		documents         []Document
	}{
		{"heading", "winter fare", "a:2", []Document{{Name: "a", Passages: []Passage{same(1), headed}}}},
		{"page", "winter fare rose", "a:2", []Document{{Name: "a", Passages: []Passage{same(1), filler(1, "In summer."), same(2), filler(2, "In winter.")}}}},
		{"words run together", "North Ferry 2024 fare", "c:1", []Document{
			{Name: "a", Identity: "SOUTHFERRY_FY2024", Passages: []Passage{same(1)}},
			{Name: "b", Identity: "NORTHFERRY_FY2023", Passages: []Passage{same(1)}},
			{Name: "c", Identity: "NORTHFERRY_FY2024", Passages: []Passage{same(1)}},
		}},
		{"cover", "Northern fare rose", "b:2", []Document{
			{Name: "a", Passages: []Passage{filler(1, "Southern Lines"), same(2)}},
			{Name: "b", Passages: []Passage{filler(1, "Northern Lines"), same(2)}},
		}},
	} {
		if got := found(t, openTemporary(t, tt.documents...), tt.query); got[0] != tt.want {
			t.Errorf("%s: got %q, want %s first", tt.name, got, tt.want)
		}
	}
}

func TestEraseLeavesNoTerm(t *testing.T) {
	document := func(name, text string) Document { return Document{Name: name, Passages: []Passage{{Text: text}}} }
	x := openTemporary(t, document("a", "apple"), document("b", "river"), document("c", "解雇"))
	if err := x.Erase(t.Context(), []string{"c"}); err != nil {
		t.Fatal(err)
	}
	term := binary.AppendUvarint(nil, uint64('解'))
	var traces int
	if err := x.db.QueryRow(`SELECT count(*) FROM blocks WHERE instr(postings, ?)`, term).Scan(&traces); err != nil || traces > 0 {
		t.Errorf("%d blocks still have its term (%v)", traces, err)
	}
	if got := found(t, x, "apple river 解雇"); len(got) != 2 {
		t.Errorf("found %q, want the other two", got)
	}
}

func TestDamageIsNoticed(t *testing.T) {
	for _, harm := range []string{
		`UPDATE passages SET wording = CAST(replace(CAST(wording AS TEXT), '12', '13') AS BLOB)`,
		`UPDATE blocks SET postings = zeroblob(40)`, `UPDATE segments SET roster = x'00'`, `DELETE FROM blocks`, `DROP TABLE passages`,
	} {
		x, err := Open("")
		if err != nil {
			t.Fatal(err)
		}
		defer x.Close()
		if err := x.Update(t.Context(), []Document{{Name: "a", Passages: []Passage{{Text: "price 12"}}}}, nil); err != nil {
			t.Fatal(err)
		}
		if _, err := x.db.Exec(harm); err != nil {
			t.Fatal(err)
		}
		if hits, err := x.Search(t.Context(), Query{Text: "price", Limit: 1}); !IsDamage(err) {
			t.Errorf("after %s: %v, %v; want damage", harm, hits, err)
		}
	}
}

func FuzzBlock(f *testing.F) {
	var b builder
	b.add(1, "", Passage{Text: "経費の経費"})
	f.Add(b.blocks()[0])
	f.Fuzz(func(t *testing.T, block []byte) {
		postings, _ := appendPostings(nil, block, lexical.Term('経'), 0, []int32{3, 0})
		for _, p := range postings {
			if p.Passage != 0 {
				t.Errorf("posting %v is not of the live passage", p)
			}
		}
	})
}
