package extract

import (
	"bytes"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/requests"
)

// makePDF returns a PDF with a page for each content stream. A stream can use
// the fonts /Latin and /Vertical, and the form /Slow, which draws 10^12 others.
func makePDF(trailer string, contents ...string) string {
	stream := func(dict, content string) string {
		var packed bytes.Buffer
		w := zlib.NewWriter(&packed)
		_, _ = w.Write([]byte(content))
		_ = w.Close()
		return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream", dict, packed.Len(), &packed)
	}
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Title(Annual report)>>",
		`<</Font<</Latin<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 18 0 R>>
		/Vertical<</Type/Font/Subtype/Type0/BaseFont/Ryumin-Light/Encoding/UniJIS-UCS2-V/DescendantFonts[
		<</Type/Font/Subtype/CIDFontType0/BaseFont/Ryumin-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(Japan1)/Supplement 2>>
		/FontDescriptor<</Type/FontDescriptor/FontName/Ryumin-Light/Flags 6>> >>]>> >>/XObject<</Slow 5 0 R>> >>`}
	for range 12 {
		objects = append(objects, stream(fmt.Sprintf("/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>> >>", len(objects)+2), strings.Repeat("/X Do ", 10)))
	}
	objects = append(objects, "null", stream("", "1 beginbfchar <7e> <d842dfb7> endbfchar")) // ~ stands for 𠮷
	var kids strings.Builder
	for _, content := range contents {
		objects = append(objects, stream("", content), fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources 4 0 R/Contents %d 0 R>>", len(objects)+1))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(contents), &kids)

	var file, index strings.Builder
	file.WriteString("%PDF-1.7\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[1]d/Root 1 0 R/Info 3 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, &index, trailer, file.Len())
	return file.String()
}

func textPage(lines ...string) string {
	return "BT /Latin 10 Tf 12 TL 50 750 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET"
}

func TestPDFPages(t *testing.T) {
	const vertical = "BT /Vertical 10 Tf 10 TL 300 700 Td <7d4c> Tj T* <8cbb> Tj T* <7cbe> Tj T* <7b97> Tj ET"
	file := makePDF("", textPage("A long docu-", "ment on non-", "EU trade by ~."), "", vertical)
	want := []string{"A long document on non-EU trade by 𠮷.", "", "経費精算"}
	var wg sync.WaitGroup
	for _, prefix := range []string{"", "", "", "\r\n", "\ufeff"} {
		wg.Go(func() {
			doc, err := Read(t.Context(), strings.NewReader(prefix+file), Options{ContentType: "application/octet-stream"})
			if err != nil || !slices.Equal(doc.Pages, want) || !doc.Paged || doc.Title != "Annual report" {
				t.Errorf("got %+v and error %v, want the pages %q", doc, err, want)
			}
		})
	}
	wg.Wait()
}

func TestScannedPagesAmongTextAreNamed(t *testing.T) {
	const scan = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
	if got := read(t, makePDF("", scan, textPage("a"), "", scan, scan), Options{}).Unread; !strings.HasSuffix(got, ": 1, 4-5") {
		t.Errorf("got %q, want pages 1 and 4-5", got)
	}
	stamped := "q 600 0 0 800 0 0 cm " + scan + " Q " + textPage("Scanned by an app")
	if got := read(t, makePDF("", scan+" "+textPage("A logo"), stamped), Options{}).Unread; !strings.HasSuffix(got, ": 2") {
		t.Errorf("got %q, want the stamped page", got)
	}
	if _, err := Read(t.Context(), strings.NewReader(makePDF("", stamped)), Options{}); !errors.As(err, new(*VisualError)) {
		t.Errorf("got %v for a stamped scan, want a VisualError", err)
	}
	if got := read(t, makePDF("", textPage("a"), ""), Options{}).Unread; got != "" {
		t.Errorf("got %q for a blank page", got)
	}
}

func TestTidyPDFText(t *testing.T) {
	for text, want := range map[string]string{
		"ﬁscal ⽇本\r\n１２％": "fiscal 日本\n１２％",
		"これまで、多くの企業で使われてきた機\n械学習である。\n次の段落": "これまで、多くの企業で使われてきた機械学習である。\n次の段落",
		"第一章 総則\n目的を定める":                    "第一章 総則\n目的を定める",
	} {
		if got := tidyPDFText(text); got != want {
			t.Errorf("tidyPDFText(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBadPDFs(t *testing.T) {
	hash := "<" + strings.Repeat("ab", 32) + ">"
	wantError(t, makePDF("/ID[<01><01>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O"+hash+"/U"+hash+">>", textPage("a")), Options{}, ErrEncrypted)
	wantError(t, makePDF("", textPage("a"))[:40], Options{}, ErrCorrupt)
	wantError(t, makePDF("", ""), Options{}, ErrEmpty)

	scan := makePDF("", "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI")
	_, err := Read(t.Context(), strings.NewReader(scan), Options{})
	if v, ok := errors.AsType[*VisualError](err); !ok || v.MediaType != "application/pdf" || string(v.Data) != scan {
		t.Errorf("got %v, want the scan in a VisualError", err)
	}
}

func TestPDFThatHangsIsStopped(t *testing.T) {
	slow := []byte(makePDF("", "/Slow Do"))
	// More than there are sandboxes, to show that each is given back.
	for range maxSandboxes + 1 {
		if _, err := readPDF(t.Context(), slow, 30*time.Millisecond); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "time limit") {
			t.Fatalf("got %v, want the time limit", err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := Read(ctx, bytes.NewReader(slow), Options{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	if got := read(t, makePDF("", textPage("next")), Options{}).Pages[0]; got != "next" {
		t.Errorf("the next PDF gave %q", got)
	}
}

func TestSandboxSeesNoFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.pdf")
	if err := os.WriteFile(path, []byte(makePDF("", textPage("a"))), 0o600); err != nil {
		t.Fatal(err)
	}
	err := inSandbox(t.Context(), time.Minute, func(engine pdfium.Pdfium, _ func()) error {
		if _, err := engine.OpenDocument(&requests.OpenDocument{FilePath: &path}); err == nil {
			t.Error("PDFium opened a file on the disk")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestScanIsThatPageAlone(t *testing.T) {
	stamped := func(stamp string) string {
		return "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q " + textPage(stamp)
	}
	doc := read(t, makePDF("", textPage("one"), stamped("two"), textPage("three")), Options{})
	data, err := doc.Scan(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	// With a page of text left in, it would be read; with its image lost, so would the stamp.
	_, err = Read(t.Context(), bytes.NewReader(data), Options{})
	if _, ok := errors.AsType[*VisualError](err); !ok {
		t.Errorf("reading page 2 gave %v, want a VisualError", err)
	}
	data, err = doc.Scan(t.Context(), 3)
	if err != nil || !slices.Equal(read(t, string(data), Options{}).Pages, []string{"three"}) {
		t.Errorf("page 3 is not alone: %v", err)
	}
	for _, page := range []int{-1, 0, 4} {
		if _, err := doc.Scan(t.Context(), page); err == nil || !strings.Contains(err.Error(), "the last is 3") {
			t.Errorf("page %d gave %v", page, err)
		}
	}
}
