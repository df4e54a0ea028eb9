// Package secrettest makes up keys and tokens for tests. They are put together
// at run time, so that the repository holds nothing that looks like a real one.
package secrettest

import (
	"encoding/pem"
	"math/rand/v2"
	"strings"
	"testing"
)

const alphanumeric = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// Random returns n letters and digits, the same ones for the same n.
func Random(n int) string { return RandomOf(alphanumeric, n) }

// RandomOf is [Random] with other characters.
func RandomOf(alphabet string, n int) string {
	source := rand.New(rand.NewPCG(uint64(n), 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

// Token returns a token in GitHub's form.
func Token() string { return "ghp" + "_" + Random(36) }

// PrivateKey returns a PEM file of 20 lines whose content is noise.
func PrivateKey() string {
	noise := make([]byte, 850)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: noise}))
}

// Lacks fails the test if text holds 12 bytes in a row of any of the secrets, or
// the whole of a shorter one. The BEGIN and END lines of a key do not count.
func Lacks(tb testing.TB, text string, secrets ...string) {
	tb.Helper()
	for line := range strings.Lines(strings.Join(secrets, "\n")) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "-----") {
			continue
		}
		size := min(len(line), 12)
		for i := 0; i+size <= len(line); i++ {
			if at := strings.Index(text, line[i:i+size]); at >= 0 {
				tb.Errorf("a secret shows in %q", text[max(0, at-40):min(len(text), at+40)])
				return
			}
		}
	}
}
