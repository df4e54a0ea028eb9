package classify_test

import (
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

func TestSecretsInARowAreMasked(t *testing.T) {
	srv := claudetest.NewServer(say("billing", 1))
	token := secrettest.Token()
	if _, err := build(t, config(t, srv)).One(t.Context(), "I was charged for "+token); err != nil {
		t.Fatal(err)
	}
	secrettest.Lacks(t, string(srv.LastRequest().Body), token)
}
