package isodate

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"2024-04-01T23:30:00-08:00": "2024-04-01", "２０２４年４月１日": "2024-04-01", "20240401": "2024-04-01",
		"April 1, 2024": "2024-04-01", "01/04/2024": "", "2024-02-30": "", "0001-01-01": "",
	} {
		if got := Parse(text); got != want {
			t.Errorf("Parse(%q) = %q, want %q", text, got, want)
		}
	}
}
