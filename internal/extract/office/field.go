package office

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/extract/formula"
)

// A field is one of Word's. Most save their result as ordinary text. Tick boxes,
// lists of choices, symbols and small equations save none, so it is worked out here.
type field struct {
	code string
	// value is the state of a tick box or the choice from a list.
	value string
	// resultFrom is how many runs the paragraph had when the field began.
	resultFrom int
}

// maxFieldCode is far longer than the code of any field whose result is worked out.
const maxFieldCode = 1000

const maxFieldDepth = 20

// readField consumes e, which is a whole field or a part of one.
func (p *prose) readField(x *xmlReader, e element, para *paragraph, format runFormat) {
	last := len(p.fields) - 1
	switch kind := e.attr("fldCharType"); {
	case e.Name.Local == "fldSimple":
		simple := field{code: e.attr("instr"), resultFrom: len(para.runs)}
		p.readRuns(x, para, format)
		simple.end(para, format)
	case kind == "begin":
		// Only fields that were never closed pile up past the depth that Word allows.
		p.fields = p.fields[max(len(p.fields)-maxFieldDepth, 0):]
		p.fields = append(p.fields, field{value: readFormData(x), resultFrom: len(para.runs)})
	case last < 0:
	case kind == "end":
		p.fields[last].end(para, format)
		p.fields = p.fields[:last]
	case e.Name.Local == "instrText" && len(p.fields[last].code) < maxFieldCode:
		p.fields[last].code += x.text()
	}
}

// end adds the field's result to para, if the file has saved none.
func (f field) end(para *paragraph, format runFormat) {
	for _, run := range para.runs[min(f.resultFrom, len(para.runs)):] {
		if hasText(run.Text) {
			return
		}
	}
	name, arguments, _ := strings.Cut(strings.TrimSpace(f.code), " ")
	if len(arguments) > 2*maxFieldCode {
		return
	}
	switch strings.ToUpper(name) {
	case "SYMBOL":
		para.add(symbolField(arguments), format.on)
	case "EQ":
		para.add(equationField(arguments), format.on)
	default:
		para.add(f.value, format.on)
	}
}

// readFormData consumes the start of a field, and returns the state of its tick
// box or the choice from its list, if it has either.
func readFormData(x *xmlReader) string {
	var isBox, ticked, tickStated, choiceStated bool
	var entries []string
	choice := 0
	for e := range x.inside() {
		switch e.Name.Local {
		case "checkBox":
			isBox = true
		case "checked":
			ticked, tickStated = e.isOn(), true
		case "result":
			choice, choiceStated = e.number("val"), true
		case "default":
			if !tickStated && !choiceStated {
				ticked, choice = e.isOn(), e.number("val")
			}
		case "listEntry":
			x.file.spendOn(e.attr("val"))
			entries = append(entries, e.attr("val"))
		}
	}
	switch {
	case isBox:
		return document.TickBox(ticked)
	case choice >= 0 && choice < len(entries):
		return entries[choice]
	}
	return ""
}

var fieldFont = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\f\s+(?:"([^"]*)"|(\S+))`)
})

// symbolField reads the arguments of a field such as SYMBOL 109 \f "Symbol".
func symbolField(arguments string) string {
	number, _, _ := strings.Cut(strings.TrimSpace(arguments), " ")
	code, err := strconv.ParseUint(number, 0, 16)
	if err != nil || code < ' ' {
		return ""
	}
	var format runFormat
	if m := fieldFont().FindStringSubmatch(arguments); m != nil {
		format.font = m[1] + m[2]
	}
	return format.run(string(rune(code))).Text
}

var (
	// innermostCall matches a switch with its options and arguments, as in \s\up 9(a).
	innermostCall = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\([A-Za-z])((?:\s*\\[A-Za-z]+\s*-?\d*)*)\s*\(([^()]*)\)`)
	})
	// rubySetting matches what says how a reading is set, as in \* jc2 \* "Font:MS Mincho".
	rubySetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\\\*\s*(?:"[^"]*"|\S+)`)
	})
	// The brackets of results are set aside, so that they do not end the call around them.
	setBracketsAside = strings.NewReplacer("(", "\x01", ")", "\x02")
	putBracketsBack  = strings.NewReplacer("\x01", "(", "\x02", ")")
)

// equationField reads the arguments of an EQ field. Japanese Word writes words
// with readings and circled characters this way, as well as fractions.
func equationField(code string) string {
	const deepest = 8
	code = rubySetting().ReplaceAllString(code, "")
	for range deepest {
		code = innermostCall().ReplaceAllStringFunc(code, func(call string) string {
			m := innermostCall().FindStringSubmatch(call)
			arguments := strings.FieldsFunc(putBracketsBack.Replace(m[3]), func(c rune) bool { return c == ',' || c == ';' })
			return setBracketsAside.Replace(equationSwitch(strings.ToLower(m[1]), m[2], arguments))
		})
	}
	return formula.Tidy(putBracketsBack.Replace(code))
}

func equationSwitch(name, options string, arguments []string) string {
	all := strings.Join(arguments, " ")
	switch {
	case name == "f" && len(arguments) == 2:
		return formula.Fraction(arguments[0], arguments[1])
	case name == "r" && len(arguments) == 2:
		return formula.Root(arguments[1], arguments[0])
	case name == "r":
		return formula.Root(all, "")
	case name == "s" && strings.Contains(options, "do"):
		return formula.Scripts("", all, "")
	case name == "s":
		return formula.Scripts("", "", all)
	case name == "o" && len(arguments) == 2 && strings.HasPrefix(arguments[0], "^"): // a reading over a word
		return arguments[1]
	case name == "o" && len(arguments) == 2 && strings.ContainsAny(arguments[0], "○□△◇"):
		return "(" + arguments[1] + ")"
	}
	return all
}
