package symbol

import "testing"

func TestDecode(t *testing.T) {
	for _, tt := range []struct{ font, text, want string }{
		{"Symbol", "m\uf06d ³\uf0a3 -20° ±W\uf0f2", "µµ ≥≤ −20° ±Ω∫"},
		{"Symbol", "μ 日本", "μ 日本"},
		{"'Wingdings'", "þý\uf0a8üûJL\uf0e0\uf081Ø", "☑☒☐✓✗☺☹→①➢"},
		{"Wingdings 2", "R£POj", "☑☐✓✗①"},
		{"Wingdings 3", "pq", "▲▼"},
		{"Webdings", "arn", "✓✗●"},
		{"Webdings", "b", "\ufffd"},
		{"Segoe UI Symbol", "mg", "mg"},
	} {
		if got := Lookup(tt.font).Decode(tt.text); got != tt.want {
			t.Errorf("%q in %s is %q, want %q", tt.text, tt.font, got, tt.want)
		}
	}
}
