package flags

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/shirabe-agent/shirabe/internal/parse"
)

// value is a flag that checks what it is given. Its zero means "not given",
// which is how a stored run keeps the settings that no flag names.
type value[T any] struct {
	to *T
	// placeholder stands for the value in the help, as N does in "--limit N".
	placeholder string
	read        func(string) (T, error)
}

func (v value[T]) String() string { return "" }
func (v value[T]) Type() string   { return v.placeholder }

func (v value[T]) Set(s string) (err error) {
	*v.to, err = v.read(s)
	return err
}

// Func returns a flag whose text read turns into a value.
func Func[T any](to *T, placeholder string, read func(string) (T, error)) pflag.Value {
	return value[T]{to, placeholder, read}
}

// Count takes a whole number above zero.
func Count(to *int) pflag.Value { return Func(to, "N", parse.Count) }

// Counts takes such numbers with commas between them, and adds to them when it is repeated.
func Counts(to *[]int) pflag.Value {
	return Func(to, "N", func(s string) ([]int, error) {
		list := *to
		for item := range strings.SplitSeq(s, ",") {
			n, err := parse.Count(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			list = append(list, n)
		}
		return list, nil
	})
}

// Dollars takes an amount above zero.
func Dollars(to *float64) pflag.Value { return Func(to, "USD", parse.Dollars) }

// Duration takes a time such as 90s.
func Duration(to *time.Duration) pflag.Value { return Func(to, "TIME", parse.Duration) }

// Age takes a number of days, or a duration.
func Age(to *time.Duration) pflag.Value { return Func(to, "AGE", parse.Age) }

// Date takes a day, or an age.
func Date(to *time.Time) pflag.Value { return Func(to, "DATE", parse.Date) }

// Word takes any text but an empty one, which is most often an unset shell variable.
func Word(to *string, placeholder string) pflag.Value {
	return Func(to, placeholder, func(s string) (string, error) {
		if strings.TrimSpace(s) == "" {
			return "", errors.New("it cannot be empty")
		}
		return s, nil
	})
}

// OneOf is a flag with a fixed set of values, which the shell can complete.
type OneOf struct {
	pflag.Value
	Choices []string
}

func oneOf[T ~string](v pflag.Value, choices []T) OneOf {
	flag := OneOf{Value: v}
	for _, choice := range choices {
		flag.Choices = append(flag.Choices, string(choice))
	}
	return flag
}

// Choice takes one of the choices.
func Choice[T ~string](to *T, placeholder string, choices ...T) pflag.Value {
	read := func(s string) (T, error) { return parse.OneOf(s, choices...) }
	return oneOf(Func(to, placeholder, read), choices)
}

// Choices takes some of the choices with commas between them, and adds to them
// when it is repeated.
func Choices[T ~string](to *[]T, placeholder string, choices ...T) pflag.Value {
	read := func(s string) ([]T, error) {
		list := *to
		for item := range strings.SplitSeq(s, ",") {
			choice, err := parse.OneOf(strings.TrimSpace(item), choices...)
			if err != nil {
				return nil, err
			}
			list = append(list, choice)
		}
		return list, nil
	}
	return oneOf(Func(to, placeholder, read), choices)
}

// OrElse returns the values of a repeatable flag, or the usual ones if it was not given.
func OrElse[T any](given []T, usual ...T) []T {
	if len(given) == 0 {
		return usual
	}
	return given
}

// Takes accepts exactly the named arguments.
func Takes(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		wanted := cmd.Name() + " takes " + cmp.Or(strings.Join(names, " and "), "no arguments")
		switch {
		case len(args) < len(names):
			return errors.New(wanted)
		case len(args) > len(names):
			return fmt.Errorf("%s, so %.40q is one too many; write a list as a,b and put a value with spaces in quotes", wanted, args[len(names)])
		}
		return nil
	}
}
