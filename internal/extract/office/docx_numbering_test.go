package office

import "testing"

func TestListNumber(t *testing.T) {
	for format, want := range map[string]string{"upperRoman": "XIV", "japaneseCounting": "十四", "decimalEnclosedCircle": "⑭", "upperLetter": "N", "hebrew1": "14"} {
		if got := listNumber(14, format); got != want {
			t.Errorf("14 in %s is %q, want %q", format, got, want)
		}
	}
}
