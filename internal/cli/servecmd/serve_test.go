package servecmd

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/store"
)

func TestNoTokenIsMadeForALog(t *testing.T) {
	st, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "runs.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	var log strings.Builder
	if err := welcome(t.Context(), st, slog.New(slog.NewTextHandler(&log, nil)), "http://example.com", true); err != nil {
		t.Fatal(err)
	}
	tokens, err := st.Tokens(t.Context())
	if err != nil || len(tokens) > 0 || !strings.Contains(log.String(), "shirabe token create") {
		t.Errorf("the tokens are %v (%v), and the log is %q", tokens, err, log.String())
	}
}
