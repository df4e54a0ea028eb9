package report

import (
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// queryMark comes between a file and the name of a query's result, in a location.
const queryMark = "#query="

// A Place is the part of one page of a file that a note or a fault rests on. Pages
// on the web have none.
type Place struct {
	// Number counts the places of a report from 1.
	Number int
	// Source is the file's location. For the result of a query, it is that of the
	// first file that the query read, and nothing in it is marked.
	Source string
	// Page is zero in a file without pages.
	Page int
	// Readings are the run's sources that have the evidence, the earliest first. A
	// conversation may have read it in several versions of the file.
	Readings []shirabe.Source

	// Evidence has an entry for each sentence, highlighted cell, or row without one.
	Evidence []shirabe.Evidence
	// Passages are those that the evidence is from. They tell which is meant of two
	// sentences that read the same.
	Passages []string
	// Boxes are where the sentences and cells are printed, and RowBoxes where their rows are.
	Boxes, RowBoxes []shirabe.Box
}

// Places returns the places that a report's notes and faults rest on, in order of
// their numbers. An [Options.Embedded] report refers to them by those numbers.
func Places(res *shirabe.Result, o Options) []Place {
	var places []Place
	for _, r := range newReports(res, o) {
		for _, n := range r.notes {
			places = append(places, n.places...)
		}
		for _, d := range r.faults() {
			places = append(places, d.places...)
		}
	}
	return places
}

// gatherPlaces numbers them from first, and returns how many there are.
func (r *report) gatherPlaces(first int) (count int) {
	for _, n := range r.notes {
		n.places = r.placesOf(n.exhibits, first+count)
		count += len(n.places)
	}
	for _, d := range r.faults() {
		d.places = r.placesOf(d.exhibits, first+count)
		count += len(d.places)
	}
	return count
}

// placesOf makes one place of the exhibits that share a page.
func (r *report) placesOf(exhibits []*exhibit, first int) (places []Place) {
	for _, x := range withInputs(exhibits) {
		if x.location == "" || webURL(x.location) != "" {
			continue
		}
		file, isQuery := queriedFile(x.location)
		i := slices.IndexFunc(places, func(p Place) bool { return p.Source == file && p.Page == x.page })
		if i < 0 {
			i = len(places)
			places = append(places, Place{Number: first + i, Source: file, Page: x.page})
		}
		readings := r.readingsOf(x)
		if places[i].Readings == nil {
			places[i].Readings = readings
		}
		if !isQuery {
			places[i].add(x, readings)
		}
	}
	return places
}

// queriedFile returns the file whose query has a location. Any other location is
// returned as it is.
func queriedFile(location string) (file string, isQuery bool) {
	i := strings.LastIndex(location, queryMark)
	if i < 0 {
		return location, false
	}
	// A file's own name can have the mark too, but a result's name is hexadecimal.
	if strings.Trim(location[i+len(queryMark):], "0123456789abcdef") != "" {
		return location, false
	}
	return location[:i], true
}

func withInputs(exhibits []*exhibit) (all []*exhibit) {
	for _, x := range exhibits {
		all = append(all, x)
		all = append(all, withInputs(x.inputs)...)
	}
	return all
}

func (p *Place) add(x *exhibit, readings []shirabe.Source) {
	p.Evidence = append(p.Evidence, x.evidence()...)
	p.Boxes = addNew(p.Boxes, x.boxes...)
	p.RowBoxes = addNew(p.RowBoxes, x.rowBoxes...)
	if x.quote != "" {
		p.Passages = addNew(p.Passages, x.quote)
		return
	}
	for _, s := range readings {
		p.Passages = append(p.Passages, s.Passages...)
	}
}

// readingsOf returns the sources that x may be from. Where none is known to have it,
// as with a picture, that is any of its file.
func (r *report) readingsOf(x *exhibit) (readings []shirabe.Source) {
	for _, s := range r.res.Sources {
		if s.Page == x.page && s.Location == x.location && x.isFrom(s) {
			readings = append(readings, s)
		}
	}
	if len(readings) > 0 {
		return readings
	}
	for _, s := range r.res.Sources {
		if s.Location == x.location || strings.HasPrefix(s.Location, x.location+pageMark) {
			readings = append(readings, s)
		}
	}
	return readings
}

// isFrom reports whether a source has what x shows and, if x has a place on the
// page, has it there.
func (x *exhibit) isFrom(s shirabe.Source) bool {
	if x.table != nil || len(x.boxes) > 0 {
		return s.Layout != nil && x.isIn(s)
	}
	sentence := strings.Trim(x.text.text, "…")
	return sentence != "" && slices.ContainsFunc(s.Passages, func(passage string) bool { return strings.Contains(passage, sentence) })
}

// evidence takes x apart into its sentence, or its cells and rows.
func (x *exhibit) evidence() (all []shirabe.Evidence) {
	if x.table == nil {
		if x.text.text == "" {
			return nil
		}
		return []shirabe.Evidence{{Source: x.location, Page: x.page, Text: x.text.text}}
	}
	for i, row := range x.table.Rows {
		table := *x.table
		table.Rows = []shirabe.Row{row}
		wholeRow := shirabe.Evidence{Source: x.location, Page: x.page, Table: &table}
		before := len(all)
		for _, c := range x.cells {
			if c.row == i {
				marked := wholeRow
				marked.Text, marked.Column = at(row.Cells, c.column), c.column
				all = append(all, marked)
			}
		}
		if len(all) == before {
			all = append(all, wholeRow)
		}
	}
	return all
}

// markGone notes which of the cited files are no longer to be had.
func (r *report) markGone(isGone func(Place) bool) {
	if isGone == nil {
		return
	}
	for _, n := range r.notes {
		for _, p := range n.places {
			if !isGone(p) {
				continue
			}
			r.gone = addNew(r.gone, oneLine(p.Source, maxLabel))
			if n.source != nil {
				n.source.isGone = true
			}
		}
	}
}
