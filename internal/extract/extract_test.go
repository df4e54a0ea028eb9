package extract

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/ole"
	"github.com/shirabe-agent/shirabe/internal/extract/ole/oletest"
)

func read(t testing.TB, data string, opts Options) Document {
	t.Helper()
	doc, err := Read(t.Context(), strings.NewReader(data), opts)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func wantError(t *testing.T, data string, opts Options, want error) {
	t.Helper()
	if doc, err := Read(t.Context(), strings.NewReader(data), opts); !errors.Is(err, want) {
		t.Errorf("got %.80q and error %v, want %v", doc.Pages, err, want)
	}
}

func encode(t *testing.T, enc encoding.Encoding, text string) string {
	t.Helper()
	data, err := enc.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const text = "品目,金額\n経費,1200\n"
	for _, tt := range []struct {
		name, data string
		opts       Options
	}{
		{"clean", text, Options{}},
		{"BOM", "\ufeff" + text, Options{}},
		{"CRLF", strings.ReplaceAll(text, "\n", "\r\n"), Options{}},
		{"CR", strings.ReplaceAll(text, "\n", "\r"), Options{}},
		{"UTF-16LE", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text), Options{}},
		{"UTF-16BE despite the option", encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), text), Options{Encoding: "cp932"}},
		{"UTF-16 without BOM", encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), text), Options{Encoding: "utf-16le"}},
		{"Shift_JIS", encode(t, japanese.ShiftJIS, text), Options{Encoding: "cp932"}},
		{"ISO-2022-JP", encode(t, japanese.ISO2022JP, text), Options{Encoding: "iso-2022-jp"}},
		{"charset header", encode(t, japanese.EUCJP, text), Options{ContentType: "text/csv; charset=EUC-JP"}},
		{"UTF-8 despite the option", text, Options{Encoding: "shift_jis"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			tt.opts.Name = "costs.csv"
			if doc := read(t, tt.data, tt.opts); doc.Pages[0] != text || doc.Paged {
				t.Errorf("got %+v, want the one page %q", doc, text)
			}
		})
	}
}

func TestTextIsKeptExact(t *testing.T) {
	for name, text := range map[string]string{
		"main.py":   "# a < b\nif a:\n\tprint('\\u65e5')  \n\n\n",
		"README.md": "<p align=center>logo</p>\n\n# Tool\n",
		"notes.txt": "Every PDF starts with %PDF-1.7 and a comment.",
		"bmw.txt":   "BMW sales rose.",
		"odd.txt":   "A replacement character: \ufffd",
	} {
		if doc := read(t, text, Options{Name: name}); doc.Pages[0] != text || doc.Verbatim == (name == "README.md") {
			t.Errorf("%s: got %+v, want %q", name, doc, text)
		}
	}
}

func TestJSONEscapesAreSpelledOut(t *testing.T) {
	got := read(t, `{"a":"\u7d4c\u8CBB \ud83d\ude00","b":"\\u65e5 \u0022 \n"}`, Options{ContentType: "application/json"}).Pages[0]
	if want := `{"a":"経費 😀","b":"\\u65e5 \u0022 \n"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMarkdownTitleAndDate(t *testing.T) {
	for _, tt := range []struct{ text, title, date string }{
		{"intro\n\n## The *new* plan\n", "The new plan", ""},
		{"```sh\n# comment\n```\n# 規程\n", "規程", ""},
		{"Plan\n====\n", "Plan", ""},
		{"---\ntitle: \"Plan: B\"\ndate: 2024-04-01\n---\n# Other\n", "Plan: B", "2024-04-01"},
		{"#hashtag\n", "", ""},
	} {
		if doc := read(t, tt.text, Options{Name: "A.MD"}); doc.Title != tt.title || doc.Date != tt.date {
			t.Errorf("%q: got %q and %q, want %q and %q", tt.text, doc.Title, doc.Date, tt.title, tt.date)
		}
	}
}

func TestBadInput(t *testing.T) {
	sjis := encode(t, japanese.ShiftJIS, "経費の精算について")
	for _, tt := range []struct {
		name, data string
		opts       Options
		want       error
	}{
		{"no bytes", "", Options{Name: "a.pdf"}, ErrEmpty},
		{"white space", "\ufeff \r\n", Options{}, ErrEmpty},
		{"not UTF-8", sjis, Options{}, ErrEncoding},
		{"wrong encoding", sjis, Options{Encoding: "euc-jp"}, ErrEncoding},
		{"binary", "\x7fELF\x02\x00\x00", Options{}, ErrUnsupported},
		{"binary with an encoding", "\x7fELF\x02\x00\x00", Options{Encoding: "windows-1252"}, ErrUnsupported},
		{"text named as a PDF", "Not found", Options{Name: "a.pdf"}, ErrCorrupt},
		{"old Office file cut short", ole.Magic + "\x00", Options{Name: "a.doc"}, ErrCorrupt},
		{"Office file with a password", oletest.File("EncryptedPackage", "a"), Options{}, ErrEncrypted},
	} {
		t.Run(tt.name, func(t *testing.T) { wantError(t, tt.data, tt.opts, tt.want) })
	}
	if err := CheckEncoding("klingon"); err == nil || !strings.Contains(err.Error(), "shift_jis") {
		t.Errorf("CheckEncoding = %v, want an error that suggests names", err)
	}
}

func TestImageIsHandedBack(t *testing.T) {
	png := []byte("\x89PNG\r\n\x1a\n\x00\x00")
	_, err := Read(t.Context(), bytes.NewReader(png), Options{Name: "photo.jpg"})
	if v, ok := errors.AsType[*VisualError](err); !ok || v.MediaType != "image/png" || !bytes.Equal(v.Data, png) {
		t.Errorf("got %v, want the PNG in a VisualError", err)
	}
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return len(p), nil
}

func TestSizeLimit(t *testing.T) {
	var stream endless
	if _, err := Read(t.Context(), &stream, Options{}); !errors.Is(err, ErrTooLarge) || stream.read > MaxBytes+1 {
		t.Errorf("got %v after %d bytes, want ErrTooLarge", err, stream.read)
	}
	f, err := os.Create(filepath.Join(t.TempDir(), "huge.txt"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := f.Truncate(MaxBytes + 1); err != nil {
		t.Fatal(err)
	}
	_, err = Read(t.Context(), f, Options{})
	if at, _ := f.Seek(0, io.SeekCurrent); !errors.Is(err, ErrTooLarge) || at != 0 {
		t.Errorf("got %v after %d bytes, want ErrTooLarge with nothing read", err, at)
	}
}

func TestCallersErrorsComeBack(t *testing.T) {
	if _, err := Read(t.Context(), iotest.ErrReader(io.ErrClosedPipe), Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the reader's error", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, strings.NewReader("text"), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

// checkContract reads data and checks what Read promises of any input.
func checkContract(t *testing.T, data string, opts Options) {
	t.Helper()
	doc, err := Read(t.Context(), strings.NewReader(data), opts)
	if err != nil {
		for _, known := range []error{ErrTooLarge, ErrEmpty, ErrEncrypted, ErrCorrupt, ErrEncoding, ErrUnsupported, ErrNeedsJavaScript, ErrLoginWall, ErrBotCheck} {
			if errors.Is(err, known) {
				return
			}
		}
		_, isVisual := errors.AsType[*VisualError](err)
		_, forwards := errors.AsType[*ForwardError](err)
		if !isVisual && !forwards {
			t.Fatalf("error of no known kind: %v", err)
		}
		return
	}
	text := doc.Title + strings.Join(doc.Pages, "")
	if !utf8.ValidString(text) || strings.Contains(text, "\r") || !hasText(text) || !doc.Paged && len(doc.Pages) != 1 {
		t.Fatalf("bad document: %+q", doc.Pages)
	}
	checkBlocks(t, doc.Document)
}

// checkBlocks checks that blocks are in order, and that each cell is found from its place.
func checkBlocks(t *testing.T, doc document.Document) {
	t.Helper()
	var last document.Block
	for i, b := range doc.Blocks {
		if b.Page < last.Page || b.Page == last.Page && b.Span.Start < last.Span.End || doc.Text(b) == "" {
			t.Fatalf("block %+v follows %+v", b, last)
		}
		last = b
		if b.Table == nil {
			continue
		}
		for cell := range b.Table.CellsIn(b.Span) {
			place, _ := doc.At(b.Page, cell.Span.Start)
			if place != (document.Place{Block: i, Row: cell.Row, Column: cell.Column}) {
				t.Fatalf("%+v is found at %+v", cell, place)
			}
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("---\ntitle: a\ndate: 2024-1-2\n---\n# b\r\n", "a.md")
	f.Add(`{"a":"\u65e5\ud83d"}`, "a.json")
	f.Add("Title\n\na,b,c\n\"1\n2\",,3\n", "a.csv")
	f.Add("a | b\n--|--\n| 1 \\| 2 | |\n", "a.md")
	f.Add("\xff\xfea\x00", "a.txt")
	f.Fuzz(func(t *testing.T, data, name string) {
		checkContract(t, data, Options{URL: &url.URL{Path: name}, Encoding: "shift_jis"})
	})
}
