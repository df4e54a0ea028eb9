package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/shirabe-agent/shirabe/internal/extract"
)

func (t *Table) readWorkbook(ctx context.Context, data []byte, o Options) error {
	sheets, err := extract.Sheets(ctx, data, o.KeepNumbers)
	if err != nil {
		return err
	}
	if o.Sheet == "" {
		sheets = slices.DeleteFunc(sheets, func(s extract.Sheet) bool { return s.Hidden || len(s.Rows) == 0 })
	}
	if len(sheets) == 0 {
		return errEmpty
	}
	var names []string
	for _, s := range sheets {
		names = append(names, s.Name)
	}
	at := slices.Index(names, o.Sheet)
	switch {
	case o.Sheet == "":
		at = max(0, slices.IndexFunc(sheets, func(s extract.Sheet) bool {
			return namedHeader(sheetRows(s.Rows[:min(len(s.Rows), sampleRows)]), o, 1) >= 0
		}))
		if len(sheets) > 1 {
			t.warn("reading sheet %q of %s; --sheet picks another", names[at], list(names))
		}
	case at < 0:
		at = slices.IndexFunc(names, func(name string) bool { return fold(name) == fold(o.Sheet) })
		if at < 0 {
			return fmt.Errorf("no sheet is named %q; the sheets are %s", o.Sheet, list(names))
		}
	}
	t.Format, t.Sheet = XLSX, names[at]
	t.numbers = sheets[at].Numbers
	t.from1904 = sheets[at].From1904
	return t.setRows(sheetRows(sheets[at].Rows), o)
}

func sheetRows(all [][]string) []Row {
	rows := make([]Row, 0, len(all))
	for i, cells := range all {
		cells = trim(cells)
		if len(cells) > 0 {
			rows = append(rows, Row{Line: i + 1, cells: cells})
		}
	}
	return rows
}
