// Package ocr has Tesseract recognise the Japanese and English text in a picture.
// It returns the words and ruled lines with their places, so that a scan is laid
// out as any page of a PDF is.
package ocr

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"io"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe/internal/extract/program"
	"github.com/shirabe-agent/shirabe/internal/layout"
)

// DPI is the resolution at which a page is best given to [Engine.Read].
const DPI = 300

// ErrNotInstalled says what to do about a missing Tesseract.
var ErrNotInstalled = errors.New("install Tesseract, with its Japanese and English data, to read scans")

// Each process keeps one core busy.
var limiter = program.NewLimiter(min(runtime.GOMAXPROCS(0), 4), 2*time.Minute)

// An Engine is an installed Tesseract.
type Engine struct {
	Path string
	// Languages holds those of this package that it has data for.
	Languages []string
	// turns is true if it can tell which way up a page is.
	turns bool
}

// Find returns the Tesseract on the PATH, or [ErrNotInstalled].
func Find(ctx context.Context) (Engine, error) {
	e := Engine{Path: program.Find("tesseract", `C:\Program Files\Tesseract-OCR\tesseract.exe`)}
	if e.Path == "" {
		return Engine{}, ErrNotInstalled
	}
	out, err := program.Command(ctx, e.Path, []string{"--list-langs"}, "TESSDATA_PREFIX").Output()
	if err != nil {
		return Engine{}, fmt.Errorf("%s does not run: %w", e.Path, err)
	}
	installed := strings.Fields(string(out))
	for _, language := range []string{English, Japanese, JapaneseVertical} {
		if slices.Contains(installed, language) {
			e.Languages = append(e.Languages, language)
		}
	}
	if e.Languages == nil {
		return Engine{}, ErrNotInstalled
	}
	e.turns = slices.Contains(installed, "osd")
	return e, nil
}

// Read returns what a picture of a page shows, in points. It has no glyphs if
// there is no text that can be made out, as in a photograph.
func (e Engine) Read(ctx context.Context, picture image.Image, dpi int) (layout.Drawing, error) {
	page := onPaper(picture)
	// The resolution may be a guess that is too low, and then strokes of letters would be erased.
	rules := findRules(page, max(dpi, DPI))
	erase(page, rules)
	var lines []line
	err := limiter.Do(ctx, func(ctx context.Context) (err error) {
		lines, err = e.findLines(ctx, page, dpi)
		return err
	})
	if errors.Is(err, program.ErrTimeLimit) {
		return layout.Drawing{}, fmt.Errorf("OCR hit the time limit of %v for a page", limiter.Timeout)
	}
	if err != nil {
		return layout.Drawing{}, err
	}
	return drawing(page.Rect, dpi, legible(lines), rules), nil
}

func (e Engine) findLines(ctx context.Context, page *image.Gray, dpi int) ([]line, error) {
	var lines []line
	for _, language := range e.Languages {
		if !isWanted(language, lines) {
			continue
		}
		hocr, err := e.run(ctx, page, dpi, language)
		if err != nil {
			return nil, err
		}
		found, err := parseHOCR(hocr)
		if err != nil {
			return nil, err
		}
		lines = mergeJapanese(lines, found)
	}
	return lines, nil
}

// onPaper returns a picture in shades of grey, with white where it is transparent.
func onPaper(picture image.Image) *image.Gray {
	bounds := picture.Bounds()
	page := image.NewGray(image.Rect(0, 0, bounds.Dx(), bounds.Dy()))
	strip := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	for y := range bounds.Dy() {
		draw.Draw(strip, strip.Rect, picture, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		row := page.Pix[y*page.Stride:]
		for x := range bounds.Dx() {
			pixel := strip.Pix[4*x : 4*x+4]
			grey := (77*int(pixel[0]) + 150*int(pixel[1]) + 29*int(pixel[2])) >> 8
			row[x] = uint8(grey + 0xFF - int(pixel[3]))
		}
	}
	return page
}

// run gives Tesseract nothing but pixels. Given a file that it does not know as a
// picture, it would open the paths and addresses that are written there.
func (e Engine) run(ctx context.Context, page *image.Gray, dpi int, language string) ([]byte, error) {
	const findColumns, findColumnsAndWayUp = "3", "1"
	mode := findColumns
	if e.turns {
		mode = findColumnsAndWayUp
	}
	cmd := program.Command(ctx, e.Path, []string{
		"stdin", "stdout", "-l", language, "--psm", mode, "--dpi", strconv.Itoa(dpi),
		"-c", "tessedit_create_hocr=1", "-c", "tessedit_create_txt=0",
		"-c", "textord_tabfind_find_tables=0", // the layout is found afterwards
	}, "TESSDATA_PREFIX")
	cmd.Env = append(cmd.Env, "OMP_THREAD_LIMIT=1") // its threads cost more than they gain
	header := fmt.Sprintf("P5 %d %d 255\n", page.Rect.Dx(), page.Rect.Dy())
	cmd.Stdin = io.MultiReader(strings.NewReader(header), bytes.NewReader(page.Pix))
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("OCR failed: %w", err)
	}
	return out, nil
}
