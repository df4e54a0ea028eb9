package office

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
)

func FuzzTheScannerAgreesWithTheDecoder(f *testing.F) {
	for _, seed := range []string{
		`<row r="1" x14ac:dyDescent="0.25"><c r="A1" t="s"><v>0</v></c><c r="B1"/></row>`,
		`<w:t xml:space="preserve"> 経費 </w:t><t>a &amp; b</t><t>a]]>b</t>`,
		"<t>a\r\nb</t><!-- <c/> --><![CDATA[<c>]]><?p i?></t >",
		`<a b='1'/><a b="x>y"/><a b="/"></a><a  b = "1" /><a b="1"c="2"/>`,
		`<a:b:c/>`, `<a:/>`, `<1/>`, `</>`, `<>`, `<a b/>`, `<a b="<"/>`, "<t>\xff</t>", "<t>\uFFFF</t>", `<a b="1`,
		strings.Repeat(`<c r="A1"><v>12</v></c>`, 400),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = "<a></a>" + text // The scanner takes over after the first end of an element.
		scanner, decoder := newXMLScanner(strings.NewReader(text)), xml.NewDecoder(strings.NewReader(text))
		for {
			token, wantErr := decoder.RawToken()
			err := scanner.scan()
			if (err == nil) != (wantErr == nil) {
				t.Fatalf("the error is %v, want %v", err, wantErr)
			}
			if err != nil {
				return
			}
			var same bool
			switch token := token.(type) {
			case xml.StartElement:
				same = scanner.kind == startToken && fmt.Sprintf("%q", scanner.start) == fmt.Sprintf("%q", token)
			case xml.EndElement:
				same = scanner.kind == endToken
			case xml.CharData:
				same = scanner.kind == charsToken && string(scanner.chars) == string(token)
			default:
				same = scanner.kind == otherToken
			}
			if !same {
				t.Fatalf("the token is of kind %d, with %q or %q; want %q", scanner.kind, scanner.start, scanner.chars, token)
			}
		}
	})
}
