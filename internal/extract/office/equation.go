package office

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/extract/formula"
)

// readEquation consumes an equation in Office's own notation, and returns it on one line.
func readEquation(x *xmlReader) string {
	text := readTerms(x)
	// A fraction or a power at either end must not run into the text beside it.
	var before, after string
	if strings.HasPrefix(text, " ") {
		before = " "
	}
	if strings.HasSuffix(text, " ") {
		after = " "
	}
	return before + formula.Tidy(text) + after
}

// readTerms consumes the element last opened, and returns the terms in it side by side.
func readTerms(x *xmlReader) string {
	var b strings.Builder
	for e := range x.inside() {
		switch name := e.Name.Local; name {
		case "t":
			b.WriteString(x.text())
		case "del", "moveFrom":
			x.skip()
		case "f", "sSup", "sSub", "sSubSup", "sPre", "rad", "nary", "d", "func", "m", "eqArr", "acc", "bar", "limLow", "limUpp":
			text := readStructure(x).write(name)
			x.file.spend(len(text))
			b.WriteString(text)
		}
	}
	return b.String()
}

// A structure is a fraction, a root or the like, as its arguments and settings.
type structure struct {
	// named holds arguments such as "num", and settings such as "begChr".
	named map[string]string
	// terms holds the main arguments, and rows those of a matrix.
	terms []string
	rows  [][]string
}

func readStructure(x *xmlReader) structure {
	s := structure{named: map[string]string{}}
	for e := range x.inside() {
		switch name := e.Name.Local; name {
		case "e":
			s.terms = append(s.terms, readTerms(x))
		case "mr":
			s.rows = append(s.rows, readStructure(x).terms)
		case "num", "den", "sub", "sup", "deg", "fName", "lim":
			s.named[name] = readTerms(x)
		case "chr", "begChr", "endChr", "sepChr", "type":
			s.named[name] = e.attr("val")
		}
	}
	return s
}

// setting returns a setting, which may be empty, or else its default.
func (s structure) setting(name, byDefault string) string {
	if value, ok := s.named[name]; ok {
		return value
	}
	return byDefault
}

func (s structure) write(kind string) string {
	term := strings.Join(s.terms, "")
	lowered, raised := s.named["sub"], s.named["sup"]
	switch kind {
	case "f":
		if s.named["type"] == "noBar" {
			return formula.Stack(s.named["num"], s.named["den"])
		}
		return formula.Fraction(s.named["num"], s.named["den"])
	case "sPre":
		return " " + formula.Scripts("", lowered, raised) + term
	case "rad":
		return formula.Root(term, s.named["deg"])
	case "nary":
		return formula.Scripts(s.setting("chr", "∫"), lowered, raised) + term
	case "d":
		return s.setting("begChr", "(") + strings.Join(s.terms, s.setting("sepChr", "|")) + s.setting("endChr", ")")
	case "func":
		return s.named["fName"] + " " + term
	case "m":
		return formula.Matrix(s.rows)
	case "eqArr":
		return strings.Join(s.terms, "; ")
	case "acc":
		return term + s.setting("chr", "\u0302")
	case "bar":
		return term + "\u0305"
	case "limLow":
		return formula.Scripts(term, s.named["lim"], "")
	case "limUpp":
		return formula.Scripts(term, "", s.named["lim"])
	}
	return formula.Scripts(term, lowered, raised)
}
