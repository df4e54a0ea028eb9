package server_test

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

func TestSecretsInATextUploadAreNotStored(t *testing.T) {
	s, key := newSite(t), secrettest.PrivateKey()
	docs := s.user("acme").upload("deploy.md", "Deploy with:\n"+key).documents()
	parts := storage.Of(s.store)
	d, err := parts.Uploads.Describe(t.Context(), "acme", docs[0].ID)
	check(t, err)
	stored, err := parts.Documents.Content(t.Context(), "acme", d.Reading.Content)
	check(t, err)
	secrettest.Lacks(t, string(stored), key)
	if !strings.HasPrefix(string(stored), "Deploy with:") {
		t.Errorf("the store has %q", stored)
	}
}
