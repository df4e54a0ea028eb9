package spec

import (
	"iter"
	"reflect"
	"slices"

	"github.com/shirabe-agent/shirabe"
)

// The functions here walk the fields of [Settings], so that a new setting needs
// no line of its own in them.

// chosen yields each field that is not zero in s, with its value. The limits
// count as one field each.
func (s Settings) chosen() iter.Seq2[reflect.StructField, reflect.Value] {
	return func(yield func(reflect.StructField, reflect.Value) bool) {
		for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
			value := reflect.ValueOf(s).FieldByIndex(field.Index)
			if field.Anonymous || value.IsZero() {
				continue
			}
			if !yield(field, value) {
				return
			}
		}
	}
}

func (s *Settings) field(f reflect.StructField) reflect.Value {
	return reflect.ValueOf(s).Elem().FieldByIndex(f.Index)
}

// override replaces the settings that other has chosen.
func (s *Settings) override(other Settings) {
	for field, value := range other.chosen() {
		s.field(field).Set(value)
	}
}

// amend is override for a stored run, which follows the tags of each field.
func (s *Settings) amend(given Settings) error {
	if slices.Equal(given.Folders.Absolute(), s.Folders.Absolute()) {
		given.Folders = s.Folders // they are the same folders, however they are spelt
	}
	for field, value := range given.chosen() {
		stored := s.field(field)
		flag, fixed := field.Tag.Lookup("fixed")
		switch {
		case fixed && !reflect.DeepEqual(stored.Interface(), value.Interface()):
			return errFixed(flag)
		case field.Tag.Get("again") == "add":
			stored.Set(reflect.ValueOf(union(stored.Interface().([]string), value.Interface().([]string))))
		default:
			stored.Set(value)
		}
	}
	return nil
}

func errFixed(flag string) error {
	return shirabe.Invalid("a stored run keeps the %s that it began with; leave that out, or start a new run", flag)
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
