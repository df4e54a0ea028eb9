package original

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/clipping"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

func fileOf(name, content string) File {
	doc, err := extract.Read(context.Background(), strings.NewReader(content), extract.Options{Name: name})
	return File{
		Name: name, Version: name,
		Content: func(context.Context) ([]byte, error) { return []byte(content), nil },
		Read:    func(context.Context) (*extract.Document, error) { return &doc, err },
	}
}

func viewOf(t *testing.T, f File, place report.Place, from int) *View {
	t.Helper()
	v, err := f.View(t.Context(), place, 0, from)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// written returns the text of a view, with what is marked in «» and a bar after each cell.
func written(v *View) string {
	var text strings.Builder
	write := func(runs []Run, after string) {
		for _, run := range runs {
			if run.IsMarked {
				run.Text = "«" + run.Text + "»"
			}
			text.WriteString(run.Text + after)
		}
	}
	for _, b := range v.Blocks {
		write(b.Runs, "")
		for _, row := range b.Rows {
			write(row.Cells, "|")
		}
	}
	return text.String()
}

func sentence(text string, passages ...string) report.Place {
	return report.Place{Evidence: []shirabe.Evidence{{Text: text}}, Passages: passages}
}

// cell is the last of some cells, whose column has a header.
func cell(number int, header string, cells ...string) report.Place {
	last := len(cells) - 1
	table := &shirabe.Table{Columns: make([]shirabe.Column, len(cells)), Rows: []shirabe.Row{{Number: number, Cells: cells}}}
	table.Columns[last].Header = header
	return report.Place{Evidence: []shirabe.Evidence{{Text: cells[last], Column: last, Table: table}}}
}

func TestThePlaceIsMarked(t *testing.T) {
	wide := "Pier" + strings.Repeat(",Other", 900) + ",Fare\nNorth" + strings.Repeat(",0", 900) + ",40\n"
	for _, tt := range []struct {
		name, file, content string
		place               report.Place
		want                string
	}{
		{"the second of two that read the same", "a.md", "North. It is shut.\n\nSouth. It is shut.", sentence("It is shut.", "South. It is shut."), "shut.South. «It is shut.»"},
		{"a sentence that lost its markup", "a.md", "See the **new** [fares](https://a.example/x) now.", sentence("See the new fares now."), "«See the new fares now»."},
		{"one without what is struck", "a.md", "期限は~~30~~45日です。", sentence("期限は45日です。"), "«期限は~~30~~45日です»"},
		{"one that was cut short", "a.txt", "運賃は四十円です。", sentence("…四十円…"), "運賃は«四十円»です。"},
		{"a line of code", "a.go", "package a\n\nconst fare = 40\n", sentence("3\tconst fare = 40"), "«const fare = 40»"},
		{"far into a long text", "a.txt", strings.Repeat("Filler.\n", 9000) + "Here.\n", sentence("Here."), "Filler.\n«Here.»"},
		{"far into one line", "a.txt", strings.Repeat("あ", 90_000) + "ここ。", sentence("ここ。"), "あ«ここ。»"},
		{"one of two cells that read the same", "a.csv", "Pier,Adult,Child\nNorth,40,40\nNorth,40,40\n", cell(3, "Child", "North", "40"), "North|40|40|North|40|«40»|"},
		{"a cell of a document's table", "a.md", "| Pier | Fare |\n|-|-|\n| North | 40 |\n| South | 40 |\n", cell(0, "Fare", "South", "40"), "South|«40»|"},
		{"a cell of a very wide table", "a.csv", wide, cell(2, "Fare", "North", "40"), "0|«40»|"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			v := viewOf(t, fileOf(tt.file, tt.content), tt.place, AtPlace)
			if got := written(v); !strings.Contains(got, tt.want) || strings.Count(got, "«") != 1 || v.IsLost || len(got) > 2*windowBytes {
				t.Errorf("got %d bytes, %.300q, want %q in them", len(got), got, tt.want)
			}
		})
	}
}

func TestAPlaceThatIsNotThereMarksNothing(t *testing.T) {
	for _, place := range []report.Place{sentence("The fare is 45."), cell(2, "Fare", "North", "45"), cell(9, "Fare", "North", "40")} {
		if v := viewOf(t, fileOf("a.csv", "Pier,Fare\nNorth,40\n"), place, AtPlace); !v.IsLost || strings.Contains(written(v), "«") {
			t.Errorf("%+v gave %q", place, written(v))
		}
	}
}

func TestTheWindowsHaveAllOfAText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var text strings.Builder
		for range 1 + random.IntN(30) {
			text.WriteString(strings.Repeat([]string{"a", "é", "港", "𠮷"}[random.IntN(4)], 1+random.IntN(1<<random.IntN(15))) + "\n")
		}
		f := fileOf("a.txt", text.String())
		var joined strings.Builder
		for from := new(0); from != nil; {
			v := viewOf(t, f, report.Place{}, *from)
			joined.WriteString(written(v))
			from = v.Next
		}
		if joined.String() != text.String() {
			t.Fatalf("the windows have %d bytes of %d", joined.Len(), text.Len())
		}
	}
}

func TestAFileWithASecretIsNotDownloaded(t *testing.T) {
	for name, content := range map[string]string{
		"a.txt":  "Sign in with " + secrettest.Token(),
		"a.html": `<p>The fare is 40.</p><script>const password = "` + secrettest.Random(20) + `";</script>`,
	} {
		if _, err := fileOf(name, content).Download(t.Context()); !errors.Is(err, ErrSecret) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestAFileThatChangedAfterItWasReadIsGone(t *testing.T) {
	f := fileOf("a.txt", "The fare is 40.")
	doc, _ := f.Read(t.Context())
	doc.Digest = "that of another file"
	if _, err := f.Download(t.Context()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestPicturesAreKeptForOneTenantAndForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var photo bytes.Buffer
		if err := png.Encode(&photo, image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
			t.Fatal(err)
		}
		var c Cache
		f := fileOf("a.png", photo.String())
		read, whileReading, reads := f.Read, func() {}, 0
		f.Read = func(ctx context.Context) (*extract.Document, error) {
			reads++
			whileReading()
			return read(ctx)
		}
		want := func(when, tenant string, isDrawn bool) {
			t.Helper()
			before := reads
			if _, err := c.Picture(t.Context(), tenant, f, 1); err != nil || (reads > before) != isDrawn {
				t.Errorf("%s: drawn %t, want %t (%v)", when, reads > before, isDrawn, err)
			}
		}
		want("at first", "acme", true)
		want("again", "acme", false)
		want("for another tenant", "globex", true)
		c.Drop("acme")
		want("after another's erasure", "globex", false)
		whileReading = func() { c.Drop("acme") }
		want("after an erasure", "acme", true)
		whileReading = func() {}
		want("after an erasure while it was drawn", "acme", true)
		f.Version = "2"
		want("in another version", "acme", true)
		time.Sleep(cacheLife + time.Second)
		synctest.Wait()
		if len(c.entries) != 0 || c.size != 0 {
			t.Errorf("%d pictures of %d bytes have outlived their time", len(c.entries), c.size)
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	var c Cache
	defer c.Drop("acme")
	picture := clipping.File{Data: make([]byte, cacheBytes/4)}
	key := func(page int) pictureKey { return pictureKey{"acme", "1", page} }
	for page := range 10 {
		c.put(key(page), picture, 0)
		c.get(key(0))
	}
	var kept []int
	for _, e := range c.entries {
		kept = append(kept, e.key.page)
	}
	if fmt.Sprint(kept) != "[7 8 9 0]" {
		t.Errorf("it kept the pages %v", kept)
	}
}
