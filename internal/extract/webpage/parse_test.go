package webpage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestUnclosedFormattingIsNotMultiplied(t *testing.T) {
	var attributes, tags strings.Builder
	for i := range 400 {
		fmt.Fprintf(&attributes, " a%d", i)
		fmt.Fprintf(&tags, "<B id=%d>", i)
	}
	page := `<p><a title="a>b"` + attributes.String() + ">" + tags.String()
	root, err := parseHTML(t.Context(), page+strings.Repeat("<p>x", 1000))
	if err != nil {
		t.Fatal(err)
	}
	if nodes := len(slices.Collect(root.Descendants())); nodes > 3000 {
		t.Errorf("1,400 tags made %d nodes", nodes)
	}
}
