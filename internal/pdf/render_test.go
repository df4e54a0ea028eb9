package pdf

import (
	"bytes"
	"image"
	"image/color"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func TestRenderDrawsThePageAsShown(t *testing.T) {
	const redCorner = "1 0 0 rg 0 700 100 100 re f"
	file := pdftest.File{Pages: []pdftest.Page{{Content: redCorner}, {Content: redCorner, Entries: "/Rotate 90"}}}.Bytes()
	red, white := color.RGBA{255, 0, 0, 255}, color.RGBA{255, 255, 255, 255}
	for _, tt := range []struct {
		page         int
		size, corner image.Point
	}{
		{1, image.Pt(300, 400), image.Pt(10, 10)},
		{2, image.Pt(400, 300), image.Pt(390, 10)},
	} {
		picture, err := Render(t.Context(), file, tt.page, 400)
		if err != nil {
			t.Fatal(err)
		}
		if got := picture.Rect.Size(); got != tt.size {
			t.Errorf("page %d is %v, want %v", tt.page, got, tt.size)
		}
		if corner, middle := picture.RGBAAt(tt.corner.X, tt.corner.Y), picture.RGBAAt(150, 150); corner != red || middle != white {
			t.Errorf("page %d has %v in its corner and %v in its middle", tt.page, corner, middle)
		}
	}
}

func TestRenderDrawsFormFields(t *testing.T) {
	file := pdftest.File{
		Catalog: "/AcroForm<</Fields[20 0 R]>>",
		Pages:   []pdftest.Page{{Entries: "/Annots[20 0 R]"}},
		Objects: []string{
			"<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(1)/F 4/Rect[0 700 100 800]/AP<</N 21 0 R>> >>",
			pdftest.Stream("/Subtype/Form/BBox[0 0 100 100]", "1 0 0 rg 0 0 100 100 re f"),
		},
	}
	picture, err := Render(t.Context(), file.Bytes(), 1, 400)
	if err != nil {
		t.Fatal(err)
	}
	if got := picture.RGBAAt(20, 20); got != (color.RGBA{255, 0, 0, 255}) {
		t.Errorf("the field is %v, want red", got)
	}
}

func TestRenderRefusesWhatIsNotThere(t *testing.T) {
	for _, tt := range []struct {
		page, side int
		want       string
	}{
		{0, 100, "the last is 1"},
		{2, 100, "the last is 1"},
		{1, 0, "the limit is 6000"},
		{1, MaxSide + 1, "the limit is 6000"},
	} {
		_, err := Render(t.Context(), pdftest.Pages(""), tt.page, tt.side)
		if err == nil || !strings.Contains(err.Error(), tt.want) {
			t.Errorf("page %d at %d pixels gave %v, want %q", tt.page, tt.side, err, tt.want)
		}
	}
}

func TestRenderDPI(t *testing.T) {
	for dpi, want := range map[int]image.Point{36: {300, 400}, 100_000: {4500, MaxSide}} {
		picture, err := RenderDPI(t.Context(), pdftest.Pages(""), 1, dpi)
		if err != nil {
			t.Fatal(err)
		}
		if got := picture.Rect.Size(); got != want {
			t.Errorf("at %d dpi the page is %v, want %v", dpi, got, want)
		}
	}
}

func TestRenderNeverLeavesJapaneseBlank(t *testing.T) {
	file := pdftest.Pages("BT /Japanese 400 Tf 100 300 Td <56fd> Tj ET")
	for name, e := range map[string]*engine{"the machine's fonts": imageEngine, "no fonts": textEngine} {
		err := withSandbox(t.Context(), e, file, defaultLimits, func(s *sandbox) error {
			p, err := s.openPage(0)
			if err != nil {
				return err
			}
			if dark := bytes.Count(p.render(200, true).Pix, []byte{0, 0, 0, 255}); dark < 300 {
				t.Errorf("with %s, only %d pixels are drawn", name, dark)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
