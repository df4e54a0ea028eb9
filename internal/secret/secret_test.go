package secret

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shirabe-agent/shirabe/internal/secret/secrettest"
)

// wantMasked checks that text has one secret, of which nothing is left.
func wantMasked(t *testing.T, text, secret string) {
	t.Helper()
	masked, count := Mask(text)
	if count != 1 {
		t.Errorf("%d secrets were found in %.200q, want 1", count, text)
	}
	secrettest.Lacks(t, masked, secret)
	wantSameShape(t, text, masked)
	if _, again := Mask(masked); again != 0 {
		t.Errorf("%.200q is masked a second time", masked)
	}
}

func wantSameShape(t *testing.T, text, masked string) {
	t.Helper()
	if len(masked) != len(text) || strings.Count(masked, "\n") != strings.Count(text, "\n") {
		t.Errorf("masking moved the text of %.200q", text)
	}
}

func TestPrivateKeysHoweverTheyAreWritten(t *testing.T) {
	key := secrettest.PrivateKey()
	lines := strings.SplitAfter(key, "\n")
	body := strings.Join(lines[1:len(lines)-2], "")
	inJSON, _ := json.Marshal(map[string]string{"type": "service_account", "private_key": key})
	twiceInJSON, _ := json.Marshal(string(inJSON))
	for name, text := range map[string]string{
		"PEM":                   key,
		"CRLF":                  strings.ReplaceAll(key, "\n", "\r\n"),
		"OpenSSH":               strings.ReplaceAll(key, "PRIVATE", "OPENSSH PRIVATE"),
		"PGP":                   strings.Replace(strings.ReplaceAll(key, "PRIVATE KEY", "PGP PRIVATE KEY BLOCK"), "\n", "\nVersion: GnuPG v2\n\n", 1),
		"JSON":                  string(inJSON),
		"JSON in JSON":          string(twiceInJSON),
		"escaped slashes":       strings.ReplaceAll(string(inJSON), "/", `\/`),
		"YAML":                  "key: |\n    " + strings.ReplaceAll(key, "\n", "\n    "),
		"joined strings":        `key := "` + strings.ReplaceAll(key, "\n", "\\n\" +\n\t\t\"") + `"`,
		"comment":               "// " + strings.ReplaceAll(key, "\n", "\n// "),
		"one line":              strings.ReplaceAll(key, "\n", " "),
		"paragraphs":            strings.ReplaceAll(key, "\n", "\n\n"),
		"no END":                lines[0] + body + "\nThat is all.",
		"wrapped again, no END": lines[0] + regexp.MustCompile(`(?m)^(.{30})(.{30})`).ReplaceAllString(body, "$1\n$2\n"),
		"no BEGIN":              "It ends:\n" + body + lines[len(lines)-2],
		"PuTTY":                 "Private-Lines: 18\n" + body + "Private-MAC: 0",
		"middle of a hunk":      "@@ -3,5 +3,5 @@\n " + lines[3] + "-" + lines[4] + "+" + lines[5] + " " + lines[6],
	} {
		t.Run(name, func(t *testing.T) { wantMasked(t, text, key) })
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(key))
	wantMasked(t, "client-key-data: "+encoded+"\n", encoded)
}

func TestEveryPartOfAKey(t *testing.T) {
	key := secrettest.PrivateKey()
	lines := strings.SplitAfter(key, "\n")
	for first := range lines {
		for last := first; last < len(lines); last++ {
			if first == len(lines)-3 && last == first {
				continue // the short last line, with nothing beside it, could be any word
			}
			masked, _ := MaskPart(strings.Join(lines[first:last+1], ""))
			secrettest.Lacks(t, masked, key)
		}
	}
}

func TestKeysWithoutArmor(t *testing.T) {
	curve, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	sec1, _ := x509.MarshalECPrivateKey(curve)
	pkcs8, _ := x509.MarshalPKCS8PrivateKey(curve)
	edwards, _ := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed([]byte(secrettest.Random(32))))
	for _, der := range [][]byte{sec1, pkcs8, edwards} {
		bare := base64.StdEncoding.EncodeToString(der)
		wantMasked(t, "signer = "+bare+"\n", bare)
	}
	public, _ := x509.MarshalPKIXPublicKey(&curve.PublicKey)
	if _, count := Mask(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public}))); count != 0 {
		t.Error("a public key was masked")
	}
}

func TestTokens(t *testing.T) {
	random, hex := secrettest.Random, secrettest.RandomOf("0123456789abcdef", 64)
	for prefix, rest := range map[string]string{
		"sk-ant-": "api03-" + random(93) + "AA", "sk-proj-": random(100), "sk-": random(48), "ghp_": random(36), "gho_": random(36),
		"github_pat_": random(22) + "_" + random(59), "glpat-": random(20), "AKIA": secrettest.RandomOf("ABCDEFGH234567", 16),
		"AIza": random(35), "xoxb-": "1234567890-1234567890-" + random(24), "sk_live_": random(24), "npm_": random(36), "hf_": random(34),
		"SG.": random(22) + "." + random(43), "dop_v1_": hex, "eyJ": random(17) + "." + random(40) + "." + random(43),
		"https://hooks.slack.com/services/": "T0000/B0000/" + random(24),
	} {
		for _, format := range []string{"%s", "Use %s.", `"a\n%s"`, "トークンは%sです", "| `%s` |", "?next=%%3D%s&a"} {
			wantMasked(t, fmt.Sprintf(format, prefix+rest), rest)
		}
	}
}

func TestSettings(t *testing.T) {
	for value, formats := range map[string][]string{
		secrettest.Random(24): {
			"API_KEY=%s", "export SESSION_SECRET='%s'", "STRIPE_KEY=%s\r\n", "SECRET_KEY_BASE=%s", "-DB_PASS=%s", "    oauth_token: %s\n",
			`{"env": {"SEARCH_API_KEY": "%s"}}`, `"args": ["--api-key", "%s"]`, "run --token=%s now", "run --token %s now",
			`"Authorization": "Bearer %s"`, "curl -H 'Authorization: Basic %s'", "aws_secret_access_key = %s", `apiKey := "%s"`,
			"https://example.com/?a=1&access_token=%s&b=2", "//registry.example/:_authToken=%s", `{"kty":"EC","d":"%s"}`,
			`{\"client_secret\":\"%s\"}`, `config["token"] = '%s'`, `'secret' => '%s',`, `"A=1\nTOKEN=%s\nB=2"`,
		},
		"sword" + "fish": {
			"DB_PASSWORD=%s", "  password: %s # rotate\n", `password = "%s"`, "postgres://app:%s@db/shop", "<password>%s</password>",
		},
		"super" + "secret":           {"JWT_SECRET=%s", `API_TOKEN="%s"`},
		"correct horse" + " battery": {`SMTP_PASSWORD = "%s"`},
		"MyPass" + "word!":           {"ADMIN_PASSWORD=%s"},
		"合言葉" + "123":                {"DB_PASSWORD=%s\n"},
		"p@ss;" + "w0rd!":            {"SMTP_PASS=%s\n", "spring.datasource.password=%s", "amqp://app:%s@queue"},
	} {
		for _, format := range formats {
			wantMasked(t, fmt.Sprintf(format, value), value)
		}
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	begin, end := "-----BEGIN PRIVATE"+" KEY-----", "-----END PRIVATE"+" KEY-----"
	for _, text := range []string{
		"A key starts with " + begin + " and ends with " + end + ".",
		"const header = \"" + begin + "\"\nconst footer = \"" + end + "\"\n",
		"token = lexer.Next()", "token := tokens[0]", "password: string", "Password: cfg.Password,", "password = new_password",
		"self.token = token", "next_token = groups[-1].name", "token: OAuth2Token", `headers["Authorization"] = self.build_digest_header(r)`,
		`"password": "Password"`, `"password": "パスワード"`, `password: "Enter your password"`, `if token == "abc12345" {`,
		"API_KEY=${API_KEY}", "API_KEY=$KEY", "API_KEY=<your key>", "API_KEY=your-api-key-goes-here", "TOKEN=", "PASSWORD=xxxxxxxx",
		"token: ${{ secrets.GITHUB_TOKEN }}", "PASSWORD_FILE=/run/db1", "MAX_TOKENS=4096", "PWD=/home/me", `tokenEnv = "GITHUB_TOKEN"`,
		`key: "2026-01-01T00:00:00Z"`, "postgres://user:password@host/db", "https://example.com:8080/a@b", "Authorization: Bearer $TOKEN",
		"sk-learn-is-a-library-for-machine-learning", "hf_hub_download_with_a_very_long_name", "ASIAPACIFICREGIONALHEADQUARTERS",
		"The secret: keep practising.", "commit " + secrettest.RandomOf("0123456789abcdef", 40), "use --password to set it",
	} {
		if masked, count := Mask(text); count != 0 || masked != text {
			t.Errorf("%q became %q", text, masked)
		}
	}
}

func TestPaths(t *testing.T) {
	for _, name := range []string{".env", "a/.ENV.local", "id_rsa", "tls.key.bak", ".git/hooks/a.sh", ".ſsh/x", "credentials", "secrets/db.txt", "a/credentials/prod.json"} {
		if !IsFile(name) {
			t.Errorf("%s may be read", name)
		}
	}
	for _, name := range []string{"credentials.go", "credentials/load.go", "a/secrets/b/store.py", "secrets/README.md", ".env.example", "/a/b.txt", ".mcp.json"} {
		if IsFile(name) {
			t.Errorf("%s may not be read", name)
		}
	}
}

func FuzzMask(f *testing.F) {
	f.Add(secrettest.PrivateKey())
	f.Add("@@ -1 +1 @@\n+TOKEN=" + secrettest.Token() + "\n<pwd>a</pwd> --token \"\\\na://b:c@d")
	for _, table := range tableCases {
		f.Add(table)
	}
	f.Fuzz(func(t *testing.T, text string) {
		masked, count := Mask(text)
		wantSameShape(t, text, masked)
		if utf8.ValidString(text) && !utf8.ValidString(masked) {
			t.Errorf("a character of %q was cut", text)
		}
		if count == 0 && masked != text {
			t.Errorf("%q was changed in silence", text)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for name, line := range map[string]string{
		"prose":    "The committee met on 4 May: it agreed that the ferry should run twice a day in winter.\n",
		"code":     "\tif err := client.Do(ctx, Request{Name: name, Token: token}); err != nil {\n",
		"prefixes": "sk-ant-eyJ-token=",
	} {
		text := strings.Repeat(line, 1<<20/len(line))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Mask(text)
			}
		})
	}
}
