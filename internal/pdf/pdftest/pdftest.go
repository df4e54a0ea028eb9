// Package pdftest writes small PDFs for tests.
package pdftest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
)

// Scan draws a grey picture over the whole page.
const Scan = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "

// A File is a PDF with the title "Annual report", whose pages are 600 by 800 points.
//
// A page's content can use these resources:
//   - /Latin and /Bold are Helvetica. /Italic is Times. In /Latin, ~ stands for 𠮷.
//   - /Western is Helvetica in the Western code page of Windows.
//   - /Japanese and /Vertical take UTF-16, and are not embedded.
//   - /Unmapped takes two bytes a glyph, and does not say which characters they are.
//   - /Slow is a form that draws 10^12 others.
//   - /Off is a layer that is switched off.
type File struct {
	Pages   []Page
	Catalog string   // further entries of the catalog
	Trailer string   // further entries of the trailer
	Objects []string // further objects, numbered from FirstObject
}

// FirstObject is the number of the first of [File.Objects].
const FirstObject = 20

// A Page is a content stream, with any further entries of the page's dictionary.
type Page struct{ Content, Entries string }

// Pages returns a PDF with a page for each content stream.
func Pages(contents ...string) []byte {
	var f File
	for _, content := range contents {
		f.Pages = append(f.Pages, Page{Content: content})
	}
	return f.Bytes()
}

// Lines draws lines of 10-point text from the top left of the page.
func Lines(lines ...string) string {
	return "BT /Latin 10 Tf 12 TL 50 750 Td (" + strings.Join(lines, ") Tj T* (") + ") Tj ET "
}

// Text draws 10-point text with its baseline at y points above the foot of the page.
func Text(x, y float64, text string) string {
	return fmt.Sprintf("BT /Latin 10 Tf %g %g Td (%s) Tj ET ", x, y, text)
}

// Stream returns a compressed stream object with the given entries.
func Stream(entries, content string) string {
	var packed bytes.Buffer
	w := zlib.NewWriter(&packed)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return fmt.Sprintf("<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream", entries, packed.Len(), &packed)
}

func compositeFont(name, encoding, ordering string) string {
	return fmt.Sprintf(`<</Type/Font/Subtype/Type0/BaseFont/%[1]s/Encoding/%[2]s/DescendantFonts[
		<</Type/Font/Subtype/CIDFontType0/BaseFont/%[1]s/CIDSystemInfo<</Registry(Adobe)/Ordering(%[3]s)/Supplement 2>>
		/FontDescriptor<</Type/FontDescriptor/FontName/%[1]s/Flags 6>> >>]>>`, name, encoding, ordering)
}

// Bytes returns the file.
func (f File) Bytes() []byte {
	resources := "<</Font<</Latin<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 18 0 R>>" +
		"/Bold<</Type/Font/Subtype/Type1/BaseFont/Helvetica-Bold>>" +
		"/Italic<</Type/Font/Subtype/Type1/BaseFont/Times-Italic>>" +
		"/Western<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>" +
		"/Japanese" + compositeFont("Ryumin-Light", "UniJIS-UCS2-H", "Japan1") +
		"/Vertical" + compositeFont("Ryumin-Light", "UniJIS-UCS2-V", "Japan1") +
		"/Unmapped" + compositeFont("ABCDEF+Mystery", "Identity-H", "Identity") +
		">>/XObject<</Slow 5 0 R>>/Properties<</Off 19 0 R>> >>"
	catalog := "<</Type/Catalog/Pages 2 0 R/OCProperties<</OCGs[19 0 R]/D<</OFF[19 0 R]>> >>" + f.Catalog + ">>"
	objects := []string{catalog, "", "<</Title(Annual report)>>", resources}
	for range 12 {
		form := fmt.Sprintf("/Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>> >>", len(objects)+2)
		objects = append(objects, Stream(form, strings.Repeat("/X Do ", 10)))
	}
	objects = append(objects, "null", Stream("", "1 beginbfchar <7e> <d842dfb7> endbfchar"), "<</Type/OCG/Name(Off)>>")
	objects = append(objects, f.Objects...)

	var kids strings.Builder
	for _, page := range f.Pages {
		objects = append(objects, Stream("", page.Content))
		objects = append(objects, fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources 4 0 R/Contents %d 0 R%s>>", len(objects), page.Entries))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(f.Pages), &kids)

	var file, index bytes.Buffer
	file.WriteString("%PDF-1.7\n")
	for i, object := range objects {
		fmt.Fprintf(&index, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	start := file.Len()
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n%s", len(objects)+1, &index)
	fmt.Fprintf(&file, "trailer\n<</Size %d/Root 1 0 R/Info 3 0 R%s>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, f.Trailer, start)
	return file.Bytes()
}
