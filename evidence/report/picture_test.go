package report

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

// ledger returns a PDF with a sentence, and a long table that ends in West Virginia.
func ledger(footer string) []byte {
	var content strings.Builder
	content.WriteString(pdftest.Text(50, 740, "The office handled 93,516 requests in the year.") + pdftest.Text(50, 40, footer))
	row := func(i int, cells ...string) {
		for column, text := range cells {
			content.WriteString(pdftest.Text(float64(50+170*column), float64(680-14*i), text))
		}
	}
	row(0, "State", "Permits", "Totals")
	for i := 1; i < 35; i++ {
		row(i, fmt.Sprint("District ", string(rune('A'+i%26))), fmt.Sprint(1000+i), fmt.Sprint(3000+i))
	}
	row(35, "West Virginia", "2,217", "25,063")
	return pdftest.Pages(content.String())
}

func (d *desk) citeLedger() judgement {
	j := d.ask("How many?", claudetest.Call("read_file", `{"path":"ledger.pdf"}`), claudetest.Turn(claudetest.Cite("West Virginia had 25,063.", "25,063")))
	return j.cite(j.cell("25,063"))
}

func picturesIn(t *testing.T, page string) (pictures []image.Image) {
	t.Helper()
	for _, m := range regexp.MustCompile(`<img src="data:image/\w+;base64,([^"]*)"`).FindAllStringSubmatch(page, -1) {
		picture, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(m[1])))
		if err != nil {
			t.Fatal(err)
		}
		pictures = append(pictures, picture)
	}
	return pictures
}

// highlightIn returns the bounds of what is marked in a picture, and how many
// pixels of print are inside them.
func highlightIn(picture image.Image) (marked image.Rectangle, ink int) {
	pixel := func(x, y int) color.RGBA { return color.RGBAModel.Convert(picture.At(x, y)).(color.RGBA) }
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if c := pixel(x, y); c.R > 240 && c.G > 200 && c.B < 130 {
				marked = marked.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	for y := marked.Min.Y; y < marked.Max.Y; y++ {
		for x := marked.Min.X; x < marked.Max.X; x++ {
			if pixel(x, y).R < 100 {
				ink++
			}
		}
	}
	return marked, ink
}

func TestAPDFsPageIsShownWithThePlaceMarked(t *testing.T) {
	d := newDesk(t)
	d.write("ledger.pdf", ledger(""))
	j := d.ask("How many?", claudetest.Call("read_file", `{"path":"ledger.pdf"}`),
		claudetest.Turn(claudetest.Cite("West Virginia had 25,063.", "25,063"), claudetest.Cite(" There were 93,516 requests.", "93,516")))
	j.cite(j.cell("25,063")).cite(j.sentence("The office handled 93,516 requests in the year.", "93,516"))
	page := pageOf(t, j.res, d.options())
	pictures := picturesIn(t, page)
	if len(pictures) != 2 || len(page) > 100_000 {
		t.Fatalf("%d pictures in %d bytes", len(pictures), len(page))
	}
	// The header and the last row are most of a page apart, and what is between is left out.
	size := pictures[0].Bounds().Size()
	cell, ink := highlightIn(pictures[0])
	if ink == 0 || cell.Min.X < size.X/2 || cell.Min.Y < size.Y/2 || cell.Dy() > 50 || size.Y > 600 {
		t.Errorf("in a picture of %v, the mark for the last cell is at %v with %d pixels of print", size, cell, ink)
	}
	if line, ink := highlightIn(pictures[1]); ink == 0 || line.Dx() < 10*line.Dy() {
		t.Errorf("the mark for the sentence is at %v with %d pixels of print", line, ink)
	}
	has(t, pageOf(t, j.res, Options{}), "!<img", "!is not shown")

	// The places are found in the layout if the checks gave none.
	j.res.Checks = nil
	if got := picturesIn(t, pageOf(t, j.res, d.options())); !reflect.DeepEqual(got, pictures) {
		t.Errorf("without checks, the %d pictures are not the same", len(got))
	}
}

func TestAPictureIsNeverOfAnotherVersionOfTheFile(t *testing.T) {
	d := newDesk(t)
	d.write("ledger.pdf", ledger(""))
	before := d.citeLedger()

	d.write("ledger.pdf", ledger("Revised"))
	has(t, pageOf(t, before.res, d.options()), "the file has changed since it was read", "<mark>25,063</mark>", "!<img")

	// The run read both versions, and both have the row.
	twice := d.citeLedger()
	twice.res.Sources = append(twice.res.Sources, before.res.Sources...)
	has(t, pageOf(t, twice.res, d.options()), "the file has changed", "!<img")

	if err := os.Remove(filepath.Join(d.dir, "ledger.pdf")); err != nil {
		t.Fatal(err)
	}
	has(t, pageOf(t, before.res, d.options()), "the original is gone", "<mark>25,063</mark>", "!<img")

	d.write("ledger.pdf", ledger(""))
	has(t, pageOf(t, before.res, d.options()), "<img")
}

func TestAPageWithASecretIsNotDrawn(t *testing.T) {
	d := newDesk(t)
	d.write("ledger.pdf", ledger("token "+secrettest.Token()))
	has(t, pageOf(t, d.citeLedger().res, d.options()), "<mark>25,063</mark>", "!<img")
}

func TestAReportIsFinishedWithoutThePicturesThatItHasNoTimeFor(t *testing.T) {
	d := newDesk(t)
	d.write("ledger.pdf", ledger(""))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	page, err := HTMLContext(ctx, d.citeLedger().res, d.options())
	if err != nil {
		t.Fatal(err)
	}
	has(t, page, "could not be drawn", "<mark>25,063</mark>", "!<img")
}

func TestAClaimThatWasReadFromAPictureShowsIt(t *testing.T) {
	d := newDesk(t)
	d.write("ledger.pdf", ledger(""))
	res := d.ask("How many?", claudetest.Call("view_page", `{"path":"ledger.pdf","page":1}`), claudetest.Turn(claudetest.Cite("It is 25,063.", "as a picture"))).res
	d.write("ledger.pdf", []byte("The picture is the one in the run, whatever becomes of the file."))
	both(t, res, d.options(), "Read from a picture", "Sources seen: 1.", "!Cite this")
	both(t, res, Options{Lang: "ja"}, "画像から読み取った内容です")
	if pictures := picturesIn(t, pageOf(t, res, d.options())); len(pictures) != 1 || pictures[0].Bounds().Dy() < 1000 {
		t.Errorf("the pictures are %d", len(pictures))
	}
}

func TestAnAttachedPDFShowsTheCitedPage(t *testing.T) {
	res := answered(t, "{It is 5.}", "It is 5.").res
	file := pdftest.Pages("", "", "0 0 612 792 re f")
	res.Sources[0] = shirabe.Source{Location: pageURL, Opaque: true, Picture: &shirabe.Picture{MediaType: "application/pdf", Base64: base64.StdEncoding.EncodeToString(file)}}
	pictures := picturesIn(t, pageOf(t, res, Options{}))
	if len(pictures) != 1 || color.GrayModel.Convert(pictures[0].At(100, 100)) != (color.Gray{}) {
		t.Errorf("of %d pictures, the first is not the black third page", len(pictures))
	}
}

// withPictures returns an answer that cites so many pictures of one file, as view_page
// shows those of a Word file. Each is one pixel wider than the one before.
func withPictures(t *testing.T, count int) *shirabe.Result {
	t.Helper()
	res := &shirabe.Result{Status: shirabe.StatusDone}
	var standIns []shirabe.Source
	for i := range count {
		var file bytes.Buffer
		if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, i+1, 5))); err != nil {
			t.Fatal(err)
		}
		picture := &shirabe.Picture{MediaType: "image/png", Base64: base64.StdEncoding.EncodeToString(file.Bytes())}
		res.Sources = append(res.Sources, shirabe.Source{Location: "a.docx", Opaque: true, Picture: picture})
		standIns = append(standIns, shirabe.Source{Location: "a.docx", Opaque: true, Passages: []string{fmt.Sprintf("Picture %d.", i+1)}})
		res.Citations = append(res.Citations, shirabe.Citation{Start: len(res.Text), End: len(res.Text) + 2, Location: "a.docx", Quote: standIns[i].Passages[0]})
		res.Text += "A. "
	}
	res.Sources = append(res.Sources, standIns...)
	return res
}

func TestEachCitationHasItsOwnPictureUpToALimit(t *testing.T) {
	page := pageOf(t, withPictures(t, maxPagesDrawn+1), Options{})
	pictures := picturesIn(t, page)
	if len(pictures) != maxPagesDrawn {
		t.Errorf("there are %d pictures", len(pictures))
	}
	for i, picture := range pictures {
		if picture.Bounds().Dx() != i+1 {
			t.Errorf("citation %d shows picture %d", i+1, picture.Bounds().Dx())
		}
	}
	has(t, page, "left out, to keep this report small")
}
