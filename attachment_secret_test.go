package shirabe_test

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

func TestSecretsInAnAttachmentAreMasked(t *testing.T) {
	srv := claudetest.NewServer(claudetest.Say("Done."))
	defer srv.Close()
	agent, err := shirabe.New(shirabe.Config{BaseURL: srv.URL, APIKey: "test"})
	if err != nil {
		t.Fatal(err)
	}
	key := secrettest.PrivateKey()
	notes := shirabe.Attachment{Name: "notes.txt", Data: []byte("Deploy with:\n" + key)}
	if _, err := agent.Run(t.Context(), "Read it.", shirabe.Attach(notes)); err != nil {
		t.Fatal(err)
	}
	sent := string(srv.LastRequest().Body)
	secrettest.Lacks(t, sent, key)
	if !strings.Contains(sent, "Deploy with") || !strings.Contains(sent, "1 secret") {
		t.Errorf("Claude was not sent the rest, and told of the mask: %s", sent)
	}
}
