package review

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

// wantNoSecret checks what is sent of a change, and what is stored of it.
func wantNoSecret(t *testing.T, c *Change, secrets ...string) {
	t.Helper()
	secrettest.Lacks(t, show(c.Files)+string(must(json.Marshal(c))), secrets...)
}

func TestSecretsInWholeFilesAreMasked(t *testing.T) {
	key, token := secrettest.PrivateKey(), secrettest.Token()
	dir := write(t, t.TempDir(), map[string]string{
		".mcp.json":            `{"env": {"GITHUB_TOKEN": "` + token + `"}}`,
		".config/gh/hosts.yml": "github.com:\n  oauth_token: " + token + "\n",
		"credentials/load.go":  "package credentials\n\nconst key = `" + key + "`\n\nfunc Load() {}\n",
		"credentials/prod.txt": "anything",
	})
	c := must(FromPaths(t.Context(), []string{"."}, Options{Dir: dir}))
	wantNoSecret(t, c, key, token)
	wantContains(t, show(c.Files), `masked_secrets="1"`, "  25   func Load() {}")
	wantContains(t, c.Report(nil).Text(), "credentials/prod.txt (may hold secrets)",
		"Secrets were masked, and not sent to Claude, in .config/gh/hosts.yml, .mcp.json, credentials/load.go.")
}

func TestSecretsInADiffAreMasked(t *testing.T) {
	key, token := secrettest.PrivateKey(), secrettest.Token()
	settings := "A=1\nB=2\nC=3\nD=4\nWAREHOUSE=under-the-third-stone\n"
	dir := newRepo(t, map[string]string{"removed.go": "a\n// " + token + "\n", "middle.txt": key, ".env": settings})
	runGit(t, dir, "mv", ".env", "settings.txt")
	line, other := strings.Split(key, "\n")[10], secrettest.Random(64)
	write(t, dir, map[string]string{"removed.go": "a\n", "middle.txt": strings.Replace(key, line, other, 1), "settings.txt": settings + "E=5\n"})

	c := must(FromGit(t.Context(), "HEAD", nil, Options{Dir: dir}))
	wantNoSecret(t, c, key, other, token, "under-the-third-stone")
	if shown := show(c.Files); strings.Contains(shown, "PRIVATE KEY") {
		t.Errorf("the hunk was meant to lie inside the key:\n%s", shown)
	}
	wantContains(t, c.Report(nil).Text(), "settings.txt (may hold secrets: it was .env)", "in middle.txt, removed.go.")

	plain := "--- .env\n+++ settings.txt\n@@ -1 +1 @@\n-A=1\n+WAREHOUSE=under-the-third-stone\n"
	wantNoSecret(t, must(FromDiff(t.Context(), strings.NewReader(plain), Options{Dir: dir})), "under-the-third-stone")
}
