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
	stored, err := storage.Of(s.store).Uploads.Content(t.Context(), "acme", docs[0].ID)
	check(t, err)
	secrettest.Lacks(t, string(stored), key)
	if !strings.HasPrefix(string(stored), "Deploy with:") {
		t.Errorf("the store has %q", stored)
	}
}
