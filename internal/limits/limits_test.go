package limits

import (
	"reflect"
	"testing"

	"github.com/shirabe-agent/shirabe"
)

// allAt sets every limit that there is, so that a new one cannot be forgotten.
func allAt(n int) (l shirabe.Limits) {
	for _, field := range reflect.ValueOf(&l).Elem().Fields() {
		field.Set(reflect.ValueOf(n).Convert(field.Type()))
	}
	return l
}

func TestEveryLimitIsHandled(t *testing.T) {
	none, low, high := shirabe.Limits{}, allAt(1), allAt(2)
	var cfg shirabe.Config
	Set(&cfg, high)
	for name, tt := range map[string]struct{ got, want shirabe.Limits }{
		"there and back":      {Of(cfg), high},
		"set or other":        {high.Or(low), high},
		"unset or other":      {none.Or(low), low},
		"lower of two":        {Lower(high, low), low},
		"the other way round": {Lower(low, high), low},
		"lower of one":        {Lower(none, high), high},
	} {
		if tt.got != tt.want {
			t.Errorf("%s: got %+v, want %+v", name, tt.got, tt.want)
		}
	}
}
