package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/document"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

func TestAKeyIsMaskedAcrossPagesAndInHeadings(t *testing.T) {
	key := secrettest.PrivateKey()
	lines := strings.SplitAfter(key, "\n")
	var b document.Builder
	for _, text := range []string{"Deploying", strings.Join(lines[:5], ""), lines[5], strings.Join(lines[6:], "")} {
		b.NewPage()
		b.Add(document.Block{Kind: document.KindHeading}, text)
	}
	built, err := b.Document()
	if err != nil {
		t.Fatal(err)
	}
	doc := Document{Document: built}
	doc.maskSecrets()
	if doc.Masked.Count != 1 || !slices.Equal(doc.Masked.Pages, []int{2, 3, 4}) || doc.Pages[0] != built.Pages[0] {
		t.Errorf("got %+v in %q", doc.Masked, doc.Pages)
	}
	for _, block := range doc.Blocks {
		secrettest.Lacks(t, block.Label+doc.Text(block), key)
	}
}
