package query

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A view is one of the three forms in which each table can be queried. It is the
// ending of the table's name.
type view string

const (
	// dataView has typed columns, and no total rows.
	dataView view = ""
	// allView has the total rows too, and the column totalColumn to tell them by.
	allView view = "_all"
	// rawView has every row, and every cell as it is written.
	rawView view = "_raw"
)

const totalColumn = "is_total"

// A catalog finds tables by name. Their names start with that of their file, so it
// reads no other file to find one. It serves one statement.
type catalog struct {
	files []File
	// byName holds the files that answer to each name.
	byName map[string][]*File
	// last is the file that was read last, and lastGrids its tables.
	last      *File
	lastGrids []*grid
}

func newCatalog(files []File) *catalog {
	c := &catalog{files: files, byName: map[string][]*File{}}
	for i := range files {
		for _, name := range namesOf(files[i].Name) {
			c.byName[name] = append(c.byName[name], &files[i])
		}
	}
	return c
}

// identifier returns text in lower case, with one underscore between its words.
func identifier(text string) string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
	return strings.Join(words, "_")
}

// namesOf returns the names that a file answers to, the shortest first. Those of
// q1/sales.csv are sales, sales_csv, q1_sales and q1_sales_csv.
func namesOf(file string) (names []string) {
	steps := strings.Split(file, "/")
	for start := range slices.Backward(steps) {
		tail := strings.Join(steps[start:], "/")
		for _, name := range []string{identifier(strings.TrimSuffix(tail, path.Ext(tail))), identifier(tail)} {
			if name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func (f *File) extension() string { return strings.ToLower(path.Ext(f.Name)) }

func (f *File) isDelimited() bool {
	return slices.Contains([]string{".csv", ".tsv", ".tab", ".jsonl", ".ndjson"}, f.extension())
}

// isData reports whether the file is all tables, and not a document that may have some.
func (f *File) isData() bool {
	return f.isDelimited() || slices.Contains([]string{".xlsx", ".xlsm", ".xls", ".ods"}, f.extension())
}

// placeInDocument matches the start of what a document adds to name one of its tables.
var placeInDocument = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^_[pt]\d`) })

// filesFor returns the files that a table of that name may be in, and what the name
// has after theirs.
func (c *catalog) filesFor(name string) (files []*File, rest string) {
	// Two paths can differ only in their punctuation.
	for i := range c.files {
		if rest, ok := strings.CutPrefix(name, c.files[i].Name); ok && (rest == "" || rest[0] == '_') {
			return []*File{&c.files[i]}, rest
		}
	}
	name = identifier(name)
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '_') {
		files, rest = c.byName[name[:end]], name[end:]
		wantsData := !placeInDocument().MatchString(rest)
		likelier := slices.DeleteFunc(slices.Clone(files), func(f *File) bool { return f.isData() != wantsData })
		if len(likelier) > 0 {
			return likelier, rest
		}
		if len(files) > 0 {
			return files, rest
		}
	}
	return nil, ""
}

// nameOf returns the shortest name that leads to a file and to no other.
func (c *catalog) nameOf(file *File) string {
	isRival := func(other *File) bool { return other != file && other.isData() == file.isData() }
	for _, name := range namesOf(file.Name) {
		hidesView := c.byName[name+string(allView)] != nil || c.byName[name+string(rawView)] != nil
		// SQLite keeps the names that start with its own.
		if !hidesView && !slices.ContainsFunc(c.byName[name], isRival) && !strings.HasPrefix(name, "sqlite_") {
			return name
		}
	}
	return file.Name
}

// isCurrent reports whether a table's name still leads to the content that was loaded.
func (c *catalog) isCurrent(t *loadedTable) bool {
	files, _ := c.filesFor(t.askedAs)
	return len(files) == 1 && files[0].Name == t.summary.file && files[0].Version == t.version && t.version != 0
}

// A match is what a name leads to: the tables of one file whose names start with it.
type match struct {
	file *File
	// grids are those tables, and others the rest of the file's.
	grids, others []*grid
	view          view
	// isWholeFile is true if the name is the file's own.
	isWholeFile bool
}

func (c *catalog) match(ctx context.Context, name string) (match, error) {
	files, rest := c.filesFor(name)
	switch {
	case len(files) == 0:
		return match{}, fmt.Errorf("there is no table %s. %s", quote(name), c.listNames())
	case len(files) > 1:
		var choices []string
		for _, f := range files {
			choices = append(choices, fmt.Sprintf("%s for %s", quote(c.nameOf(f)+rest), f.Name))
		}
		return match{}, fmt.Errorf("%s could be in several files; write %s", quote(name), some(choices, mostListed))
	}
	grids, err := c.read(ctx, files[0])
	if err != nil {
		return match{}, err
	}
	for _, v := range []view{dataView, allView, rawView} {
		suffix, ok := strings.CutSuffix(rest, string(v))
		m := match{file: files[0], view: v, isWholeFile: suffix == ""}
		m.pick(grids, suffix)
		if ok && len(m.grids) > 0 {
			return m, nil
		}
	}
	return match{}, fmt.Errorf("there is no table %s. %s", quote(name), c.listGrids(files[0], grids))
}

// pick finds the grid with that suffix or, failing that, those that have more after it.
func (m *match) pick(grids []*grid, suffix string) {
	exact := slices.IndexFunc(grids, func(g *grid) bool { return slices.Contains(g.suffixes, suffix) })
	goesOn := func(own string) bool { return strings.HasPrefix(own, suffix+"_") }
	for i, g := range grids {
		if i == exact || exact < 0 && slices.ContainsFunc(g.suffixes, goesOn) {
			m.grids = append(m.grids, g)
		} else {
			m.others = append(m.others, g)
		}
	}
}

func (c *catalog) read(ctx context.Context, file *File) ([]*grid, error) {
	if c.last != file {
		c.last, c.lastGrids = nil, nil // A large file's memory is free for the next.
		grids, err := readGrids(ctx, file)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", file.Name, err)
		}
		c.last, c.lastGrids = file, grids
	}
	return c.lastGrids, nil
}

// A foundTable is a table that is ready to be loaded.
type foundTable struct {
	*relation
	view    view
	version int64
}

// table returns the one table that a name stands for.
func (c *catalog) table(ctx context.Context, name string) (foundTable, error) {
	m, err := c.match(ctx, name)
	if err != nil {
		return foundTable{}, err
	}
	g := m.grids[0]
	choosesSheet := len(m.grids) > 1 && m.isWholeFile && m.file.isData()
	if choosesSheet {
		g = slices.MaxFunc(m.grids, func(a, b *grid) int { return a.visibleCells() - b.visibleCells() })
	} else if len(m.grids) > 1 {
		return foundTable{}, fmt.Errorf("%s could be several tables. %s", quote(name), c.listGrids(m.file, m.grids))
	}
	r, err := c.relation(ctx, m, g)
	if err != nil {
		return foundTable{}, err
	}
	if choosesSheet {
		var names []string
		for _, other := range m.grids {
			if other != g {
				names = append(names, quote(c.nameOf(m.file)+other.suffixes[0]))
			}
		}
		r.warn("it is only the largest table of %s, which also has %s", m.file.Name, some(names, mostListed))
	}
	return foundTable{relation: r, view: m.view, version: m.file.Version}, nil
}

func (c *catalog) relation(ctx context.Context, m match, g *grid) (*relation, error) {
	name := c.nameOf(m.file)
	if len(m.grids)+len(m.others) > 1 || !m.file.isData() {
		name += g.suffixes[0]
	}
	return newRelation(ctx, g, name, m.file.Name)
}
