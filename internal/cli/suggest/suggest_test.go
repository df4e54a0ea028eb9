package suggest

import "testing"

func TestModel(t *testing.T) {
	for typed, want := range map[string]string{
		"claude-sonet-5-6": "claude-sonnet-5-6", "Haiku 5.5": "claude-haiku-5-5", "claude-opus-5.5": "claude-opus-5-5",
		"gpt": "", "claude-sonnet-5-6": "",
	} {
		if got := Model(typed); got != want {
			t.Errorf("for %q got %q, want %q", typed, got, want)
		}
	}
}
