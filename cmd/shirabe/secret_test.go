package main

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

// sentAndKept returns every request, and every file in the user's home: the
// store and the index among them.
func (u *user) sentAndKept() string {
	u.t.Helper()
	var all strings.Builder
	for _, r := range u.api.Requests() {
		all.Write(r.Body)
	}
	err := filepath.WalkDir(u.home, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || strings.Contains(path, "pdfium") {
			return err
		}
		data, err := os.ReadFile(path)
		all.Write(data)
		return err
	})
	if err != nil {
		u.t.Fatal(err)
	}
	return all.String()
}

func TestSecretsInAFolderDoNotLeave(t *testing.T) {
	t.Parallel()
	key, token, password := secrettest.PrivateKey(), secrettest.Token(), secrettest.Random(14)
	u := newUser(t, ct.Call("search_files", `{"query":"deploy private key"}`), ct.Call("read_file", `{"path":".mcp.json"}`),
		ct.Call("read_file", `{"path":".config/gh/hosts.yml"}`), ct.Call("read_file", `{"path":"old-settings.txt"}`),
		ct.Call("read_file", `{"path":"credentials/load.go"}`), ct.Say("Done."))
	account, _ := json.Marshal(map[string]string{"client_email": "deploy@example.com", "private_key": key})
	u.write("docs/serviceAccountKey.json", string(account))
	u.write("docs/deploy.md", "# Deploy\n\n"+key)
	u.write("docs/.mcp.json", `{"env":{"GITHUB_TOKEN":"`+token+`"}}`)
	u.write("docs/.config/gh/hosts.yml", "github.com:\n    oauth_token: "+token+"\n")
	u.write("docs/old-settings.txt", "DB_HOST=db\nDB_PASSWORD="+password+"\n")
	u.write("docs/credentials/load.go", "package credentials\n")

	calls := u.run(0, "run", "How do we deploy?", "--dir=docs", "--json").result().ToolCalls
	for _, call := range calls[:4] {
		contains(t, call.Result, "[masked]", "masked.")
	}
	contains(t, calls[4].Result, "package credentials")
	secrettest.Lacks(t, u.sentAndKept(), key, token, password)
}

func TestSecretsThatAreAttachedOrPipedDoNotLeave(t *testing.T) {
	t.Parallel()
	key, token := secrettest.PrivateKey(), secrettest.Token()
	u := newUser(t, ct.Say("One."), ct.Say("Two."))
	u.write("notes.txt", "Deploy with\n"+key)
	u.write("notes.pdf", string(pdftest.Pages(pdftest.Lines("Sign in with "+token))))
	out := u.piping("export CI="+token).run(0, "run", "Read these", "--attach=notes.txt", "--attach=notes.pdf")
	contains(t, out.stderr, "notes.txt: 1 secret", "notes.pdf: 1 secret", "piped input: 1 secret")
	contains(t, string(u.api.LastRequest().Body), "Sign in with") // as text, since the PDF itself has the token
	u.piping("What is this?\n"+key).run(0, "run")
	secrettest.Lacks(t, u.sentAndKept(), key, token)
}

func TestForgetErasesAFileFromTheIndex(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("docs/hr.html", "<!doctype html><p>A dismissal is planned.</p>")
	u.write("docs/menu.md", "Lunch is planned. Sign in with "+secrettest.Token())
	out := u.run(0, "search", "--docs=docs", "planned")
	contains(t, out.stderr, "Secrets are masked in docs/menu.md.")
	contains(t, u.sentAndKept(), "dismissal")

	contains(t, u.run(0, "forget", "docs/hr.html").stdout, "1 file")
	within := u.run(0, "search", "--docs=docs", "--path=*.md", "planned").stdout
	contains(t, within, "Lunch")
	lacks(t, within+u.sentAndKept(), "dismissal")
	contains(t, u.run(2, "search", "--docs=docs", "--path=none.md", "planned").stderr, "none.md")

	u.run(2, "forget")
	u.run(0, "forget", "--all")
	lacks(t, u.sentAndKept(), "Lunch")
}
