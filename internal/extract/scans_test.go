package extract

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func needTesseract(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("OCR takes seconds")
	}
	if engine, _ := ocr.Find(t.Context()); len(engine.Languages) < 3 {
		t.Skip("Tesseract is not installed with eng, jpn and jpn_vert")
	}
}

// scanImage returns a picture of a page that has English, Japanese and a table.
func scanImage(t *testing.T) *image.Gray {
	t.Helper()
	picture, err := png.Decode(strings.NewReader(load(t, "testdata/scans/page.png")))
	if err != nil {
		t.Fatal(err)
	}
	grey := image.NewGray(picture.Bounds())
	draw.Draw(grey, grey.Rect, picture, image.Point{}, draw.Src)
	return grey
}

// scanContent draws that picture over a whole page of a PDF.
func scanContent(t *testing.T) string {
	t.Helper()
	picture := scanImage(t)
	var data bytes.Buffer
	if err := jpeg.Encode(&data, picture, &jpeg.Options{Quality: 90}); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("q 600 0 0 428 0 250 cm BI /W %d /H %d /BPC 8 /CS /G /F [/AHx /DCT] ID %x> EI Q ", picture.Rect.Dx(), picture.Rect.Dy(), data.Bytes())
}

var onTheScan = []string{"[Read by OCR", "went through every line of the budget", "出張の日当は3000", "| Sales |  | 4,820 |", "| Travel | 3,075 |  |"}

func TestScannedPDF(t *testing.T) {
	file := string(pdftest.Pages(pdftest.Lines("A typed page"), scanContent(t)+pdftest.Text(72, 30, "Received 1 April")))
	t.Run("with Tesseract", func(t *testing.T) {
		needTesseract(t)
		doc := read(t, file, Options{})
		wantText(t, doc, onTheScan...)
		if strings.Count(doc.Pages[1], "Received 1 April") != 1 || len(doc.Scans) > 0 || doc.Blocks[0].OCR {
			t.Errorf("got %q with the scans %v", doc.Pages, doc.Scans)
		}
		place, _ := doc.At(2, strings.Index(doc.Pages[1], "4,820"))
		block := doc.Blocks[place.Block]
		if box := block.Table.Cell(place.Row, place.Column).Box; !block.OCR || box.Left < 0.5 || box.Top < 0.3 || box.Bottom > 0.6 {
			t.Errorf("4,820 is at %+v in %+v", box, block)
		}
	})
	t.Run("without", func(t *testing.T) {
		withoutPrograms(t)
		if doc := read(t, file, Options{}); !strings.Contains(doc.Unread, "were not read: 2 (install Tesseract") {
			t.Errorf("Unread is %q", doc.Unread)
		}
		_, err := Read(t.Context(), bytes.NewReader(pdftest.Pages(pdftest.Scan)), Options{})
		if _, ok := errors.AsType[*VisualError](err); !ok || !strings.Contains(err.Error(), "install Tesseract") {
			t.Errorf("got %v", err)
		}
	})
}

func TestScansPastTheLimitAreNamed(t *testing.T) {
	needTesseract(t)
	r := reader{scanLimit: 1}
	doc, err := r.read(t.Context(), newFile(pdftest.Pages(scanContent(t), pdftest.Scan), Options{}))
	if err != nil || !slices.Equal(doc.Scans, []int{2}) || !strings.Contains(doc.Unread, "2 (OCR reads at most 1 pages") {
		t.Errorf("got %q, %v", doc.Unread, err)
	}
}

// tiffOf returns a TIFF file with a page for each picture.
func tiffOf(pages ...*image.Gray) string {
	order := binary.LittleEndian
	file := []byte(littleTIFF)
	for _, page := range pages {
		pixels := len(file) + 4
		file = order.AppendUint32(file, uint32(pixels+len(page.Pix)))
		file = append(file, page.Pix...)
		tags := [][2]int{{256, page.Rect.Dx()}, {257, page.Rect.Dy()}, {258, 8}, {262, 1}, {273, pixels}, {279, len(page.Pix)}}
		file = order.AppendUint16(file, uint16(len(tags)))
		for _, tag := range tags {
			file = append(order.AppendUint16(file, uint16(tag[0])), 4, 0, 1, 0, 0, 0)
			file = order.AppendUint32(file, uint32(tag[1]))
		}
	}
	return string(order.AppendUint32(file, 0))
}

func TestScannedImages(t *testing.T) {
	needTesseract(t)
	page := load(t, "testdata/scans/page.png")
	t.Run("vertical", func(t *testing.T) {
		wantText(t, read(t, load(t, "testdata/scans/vertical.png"), Options{ReadImages: true}), "毎月末までに経理部へ提出しなければならない")
	})
	t.Run("attached to a mail", func(t *testing.T) {
		wantText(t, read(t, mailHeader+multipartOf("mixed", attachment("filename=a.png", page)), Options{Name: "a.eml"}), onTheScan...)
	})
	t.Run("pasted into Word", func(t *testing.T) {
		body := `<w:p><w:drawing><wp:extent cx="5400000" cy="7600000"/><pic:pic><a:blip r:embed="r0"/></pic:pic></w:drawing></w:p>`
		file := wordFile(t, body, "word/_rels/document.xml.rels", rels("image", "a.png"), "word/a.png", page)
		wantText(t, read(t, file, Options{}), onTheScan...)
		withoutPrograms(t)
		wantUnread(t, read(t, file, Options{}), "install Tesseract")
	})
	t.Run("TIFF", func(t *testing.T) {
		doc := read(t, tiffOf(image.NewGray(image.Rect(0, 0, 700, 700)), scanImage(t)), Options{})
		if len(doc.Pages) != 2 || !strings.Contains(doc.Pages[1], "4,820") || !strings.HasSuffix(doc.Unread, "pages: 1") {
			t.Errorf("got %q and %q", doc.Pages, doc.Unread)
		}
	})
	t.Run("shown unless its text is asked for", func(t *testing.T) {
		_, err := Read(t.Context(), strings.NewReader(page), Options{})
		if _, ok := errors.AsType[*VisualError](err); !ok {
			t.Errorf("got %v", err)
		}
	})
}

func TestVersionChangesWithThePrograms(t *testing.T) {
	needTesseract(t)
	with := findVersion()
	withoutPrograms(t)
	if without := findVersion(); without == with || without != findVersion() {
		t.Errorf("got %q, and then %q", with, without)
	}
}

func TestEachPageOfATIFFCanBeDecoded(t *testing.T) {
	file := []byte(tiffOf(image.NewGray(image.Rect(0, 0, 1, 5)), image.NewGray(image.Rect(0, 0, 2, 5))))
	for _, page := range []int{2, 1} {
		size, _, err := image.DecodeConfig(strings.NewReader(string(TIFFPage(file, page))))
		if err != nil || size.Width != page {
			t.Errorf("page %d is %d wide (%v)", page, size.Width, err)
		}
	}
}

func FuzzTIFF(f *testing.F) {
	f.Add(tiffOf(image.NewGray(image.Rect(0, 0, 2, 2)))[len(littleTIFF):])
	f.Fuzz(func(t *testing.T, rest string) {
		for _, start := range tiffPages([]byte(littleTIFF + rest)) {
			if len(start) != 4 {
				t.Fatalf("a page starts at %x", start)
			}
		}
	})
}
