package spec

import "testing"

func TestTheScreenIsAModelThatTheOperatorAllows(t *testing.T) {
	const haiku, sonnet, opus = "claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6"
	for _, tt := range []struct {
		chosen, own string
		allowed     []string
		want        string
	}{
		{"", "", nil, haiku},
		{sonnet, opus, nil, sonnet},
		{"", opus, []string{opus, haiku}, haiku},
		{"", opus, []string{opus, sonnet}, sonnet},
		{haiku, sonnet, []string{"claude-sonnet-5-5", sonnet}, sonnet},
	} {
		if got := screenModel(tt.chosen, tt.own, Ceilings{Models: tt.allowed}); got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}
