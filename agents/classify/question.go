package classify

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe"
)

// Other is the label of a text that fits none. It is offered unless one of
// the labels already means that; see [OtherFor].
const Other = "other"

// OtherFor returns the label of a text that fits none of labels: the one of them
// that means "other", such as その他, or else [Other].
func OtherFor(labels []Label) string {
	var names []string
	for _, l := range labels {
		names = append(names, l.Name)
	}
	synonyms := []string{
		Other, "others", "none of the above", "その他", "そのほか", "其他", "其它", "기타",
		"otro", "otros", "autre", "autres", "sonstige", "sonstiges", "outro", "outros", "altro",
	}
	for _, synonym := range synonyms {
		if name, listed := match(names, synonym); listed {
			return name
		}
	}
	return Other
}

const (
	maxLabels    = 1000 // which is also the most values of one field
	maxFields    = 20
	maxTextBytes = 200_000
)

// Label is one of the answers to choose from.
type Label struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Examples    []string `json:"examples,omitempty"`
}

// Field is a further question, answered in the same request with one of Values.
type Field struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Values      []string `json:"values"`
}

// question is what is asked about every text.
type question struct {
	Instructions, Other string
	Labels              []Label
	Fields              []Field
	names               []string // of Labels
}

func newQuestion(cfg Config) (*question, error) {
	q := &question{Instructions: strings.TrimSpace(cfg.Agent.System), Other: OtherFor(cfg.Labels), Labels: slices.Clone(cfg.Labels), Fields: slices.Clone(cfg.Fields)}
	for _, l := range q.Labels {
		q.names = append(q.names, l.Name)
	}
	if err := checkNames("label", q.names, 1, maxLabels); err != nil {
		return nil, err
	}
	if !slices.Contains(q.names, q.Other) {
		q.Labels = append(q.Labels, Label{Name: Other})
		q.names = append(q.names, Other)
	}
	var fields []string
	for i, f := range q.Fields {
		if _, taken := match([]string{"label", "confidence", "error"}, f.Name); taken {
			return nil, shirabe.Invalid("a field cannot be named %q, which every answer has; rename it", f.Name)
		}
		if err := checkNames(fmt.Sprintf("%q value", f.Name), f.Values, 2, maxLabels); err != nil {
			return nil, err
		}
		q.Fields[i].Values = slices.Clone(f.Values)
		fields = append(fields, f.Name)
	}
	return q, checkNames("field", fields, 0, maxFields)
}

func checkNames(kind string, names []string, least, most int) error {
	if len(names) < least || len(names) > most {
		return shirabe.Invalid("the number of %ss is %d; give %d to %d", kind, len(names), least, most)
	}
	seen := map[string]bool{}
	for _, name := range names {
		switch folded := fold(name); {
		case folded == "" || len(name) > 200 || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }):
			return shirabe.Invalid("the %s %.40q cannot be used; give a name of one line, up to 200 bytes", kind, name)
		case seen[folded]:
			return shirabe.Invalid("the %s %q is given twice, or differs from another only in case or width; remove one", kind, name)
		default:
			seen[folded] = true
		}
	}
	return nil
}

func fold(name string) string { return strings.ToLower(norm.NFKC.String(strings.TrimSpace(name))) }

// match returns name as it is spelt in names. Some models change an enum's case.
func match(names []string, name string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	folded := fold(name)
	if i := slices.IndexFunc(names, func(n string) bool { return fold(n) == folded }); i >= 0 {
		return names[i], true
	}
	return "", false
}

// maxEnumBytes is the longest list of values to repeat in the schema. The schema is
// not part of the cached prefix, so 77 labels there would raise each row's price
// by half. A longer list is enforced by [question.parse] alone.
const maxEnumBytes = 200

// schema is written by hand, since Claude answers in the order of its properties.
func (q *question) schema() string {
	choice := func(values []string) string {
		if enum := toJSON(values); len(enum) <= maxEnumBytes {
			return `{"type":"string","enum":` + enum + `}`
		}
		return `{"type":"string"}`
	}
	properties := []string{`"label":` + choice(q.names), `"confidence":{"type":"number"}`}
	required := []string{"label", "confidence"}
	for _, f := range q.Fields {
		properties = append(properties, toJSON(f.Name)+":"+choice(f.Values))
		required = append(required, f.Name)
	}
	return `{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":` + toJSON(required) + `,"additionalProperties":false}`
}

func toJSON[T string | []string](value T) string {
	data, _ := json.Marshal(value) // strings always encode
	return string(data)
}

// parse reads Claude's reply. Its errors quote none of it.
func (q *question) parse(reply string) (Answer, error) {
	var members map[string]json.RawMessage
	var confidence *float64
	if json.Unmarshal([]byte(reply), &members) != nil || json.Unmarshal(members["confidence"], &confidence) != nil ||
		confidence == nil || *confidence < 0 || *confidence > 1 {
		return Answer{}, fmt.Errorf("%w: it has no confidence from 0 to 1", shirabe.ErrBadOutput)
	}
	choose := func(name string, values []string) (string, error) {
		var value string
		_ = json.Unmarshal(members[name], &value) // what is not a string matches nothing
		if value, ok := match(values, value); ok {
			return value, nil
		}
		return "", fmt.Errorf("%w: its %s is not one of those listed", shirabe.ErrBadOutput, name)
	}
	label, err := choose("label", q.names)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Label: label, Confidence: *confidence}
	if len(q.Fields) > 0 {
		a.Fields = make(map[string]string, len(q.Fields))
	}
	for _, f := range q.Fields {
		a.Fields[f.Name], err = choose(f.Name, f.Values)
		if err != nil {
			return Answer{}, err
		}
	}
	return a, nil
}
