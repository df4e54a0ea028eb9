package layout

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// isChart reports whether the text of a draft is the labels of a chart or a diagram.
func (f *frame) isChart(d draft, area Box, words []*word) bool {
	filled := 0
	for _, row := range d.rows {
		filled += filledCells(row)
	}
	if len(d.rows) >= 4 && len(d.columns) >= 3 && 10*filled >= 8*len(d.rows)*len(d.columns) {
		return false
	}
	return f.hasCurves(area, words) || f.hasBars(area, words, Rightward) || f.hasBars(area, words, Upward)
}

func (f *frame) hasCurves(area Box, words []*word) bool {
	const manyCurves, largestSymbol = 8, 12
	var small int
	for _, curve := range f.curves {
		switch shared := curve.Intersect(area).Area(); {
		case shared > 0.12*area.Area() && len(words) < 150:
			return true
		case shared > 0 && max(curve.Width(), curve.Height()) > largestSymbol:
			if !slices.ContainsFunc(words, func(w *word) bool { return curve.Holds(w.Box) }) {
				small++
			}
		}
		if small >= manyCurves {
			return true
		}
	}
	return false
}

// hasBars looks for fills that grow in a direction from one base to different
// lengths, and stand apart.
func (f *frame) hasBars(area Box, words []*word, direction Direction) bool {
	const fewest = 4
	type base struct{ place, thickness int }
	bars := map[base][]Box{}
	for _, fill := range f.fills {
		if fill.Colour != White && fill.Box.Intersect(area).Area() > 0 {
			bar := direction.Upright(fill.Box)
			key := base{int(math.Round(bar.Left)), int(math.Round(bar.Height() / 2))}
			bars[key] = append(bars[key], bar)
		}
	}
	for _, group := range bars {
		lengths := map[int]bool{}
		for _, bar := range group[:min(len(group), 50)] {
			onPage := direction.OnPage(bar)
			// The shaded cells of a row touch, and most have a label.
			isCell := slices.ContainsFunc(words, func(w *word) bool { return onPage.Holds(w.Box) && classify(w.text) == wording }) || f.isInBand(onPage)
			if !isCell {
				lengths[int(bar.Width()/2)] = true
			}
		}
		if len(lengths) >= fewest {
			return true
		}
	}
	return false
}

// isInBand reports whether the same colour goes on to the left or right of a fill.
func (f *frame) isInBand(b Box) bool {
	const beside = 3.5 // points, past any thin cell
	y := b.centreY()
	colour := f.shadeAt(b.centreX(), y)
	return f.shadeAt(b.Left-beside, y) == colour || f.shadeAt(b.Right+beside, y) == colour
}

// isAxis reports whether figures fall in equal steps.
func isAxis(words []*word) bool {
	const fewest = 4
	var values []float64
	for _, w := range words {
		text := strings.NewReplacer(",", "", "%", "", "$", "", "−", "-").Replace(w.text)
		if value, err := strconv.ParseFloat(text, 64); err == nil && classify(w.text) == amount {
			values = append(values, value)
		}
	}
	inStep := 0
	for i := 2; i < len(values); i++ {
		if step := values[i-1] - values[i]; step > 0 && math.Abs(values[i-2]-values[i-1]-step) < 0.01*step {
			inStep++
		}
	}
	return inStep+2 >= fewest && 10*(inStep+2) >= 7*len(values)
}

// hasAxis reports whether a row or the first column is the scale of a chart.
func (d draft) hasAxis() bool {
	var filled, rowsOfFigures int
	var first, last, figures []*word
	for _, row := range d.rows {
		filled += filledCells(row)
		first = append(first, row[0].words...)
		last = append(last, row[len(row)-1].words...)
		if slices.ContainsFunc(row[1:], draftCell.isAmount) {
			rowsOfFigures++
			figures = nil
			for _, cell := range slices.Backward(row) {
				figures = append(figures, cell.words...)
			}
		}
	}
	if rowsOfFigures == 1 && isAxis(figures) {
		return true
	}
	isSparse := 10*filled < 7*len(d.rows)*len(d.columns)
	return isAxis(first) && (isSparse || len(d.columns) == 2 && isAxis(last))
}
