package secret

import (
	"path"
	"strings"

	"github.com/shirabe-agent/shirabe/internal/sourcecode"
)

// IsFile reports whether the file at a path, with slashes, is never to be read:
// its name or its folder's is one that usually holds keys, passwords or a
// repository's history. Source code about secrets is not such a file, even in a
// folder called credentials, and neither is a template such as .env.example.
func IsFile(name string) bool {
	folders, base := path.Split(fold(name))
	isCode := sourcecode.Is(base) || base == "readme.md"
	for folder := range strings.SplitSeq(folders, "/") {
		if isSecretName(folder) && (folder[0] == '.' || !isCode) {
			return true
		}
	}
	switch path.Ext(base) {
	case ".example", ".sample", ".template":
		return false
	}
	return isSecretName(base)
}

// IsFolder reports whether nothing at all may be read in a folder with this name.
func IsFolder(name string) bool {
	return strings.HasPrefix(name, ".") && isSecretName(fold(name))
}

// fold gives one form to the names that a file system may take as equal.
func fold(name string) string {
	return strings.ToLower(strings.ToUpper(name))
}

// isSecretName judges one step of a path, which has been folded.
func isSecretName(name string) bool {
	// A backup or an editor's copy is as secret as the original.
	name = strings.Trim(name, "~#")
	switch ext := path.Ext(name); ext {
	case ".bak", ".backup", ".old", ".orig", ".save", ".swp":
		name = strings.TrimSuffix(name, ext)
		if ext == ".swp" && isSecretName(strings.TrimPrefix(name, ".")) {
			return true
		}
	}
	switch name {
	case ".git", ".hg", ".svn", ".jj", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store", ".terraform",
		".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials", ".dockercfg", ".s3cfg",
		".boto", ".vault-token", ".dev.vars", ".secrets", "kubeconfig", "token.json", "auth.json":
		return true
	}
	for _, prefix := range [...]string{".env", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	ext := path.Ext(name)
	switch ext {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".keytab", ".ovpn", ".tfstate", ".tfvars":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".xml", ".csv", ".txt", ".db":
		return namesSecret(strings.TrimSuffix(name, ext), ext)
	}
	return strings.HasPrefix(name, ".") && strings.HasSuffix(name, "_history")
}

// namesSecret judges a data or settings file by its name without the extension.
func namesSecret(stem, ext string) bool {
	stem = strings.ReplaceAll(strings.TrimPrefix(stem, "."), "-", "_")
	first, _, _ := strings.Cut(stem, ".")
	switch first {
	case "credentials", "secret", "secrets", "passwords", "api_key", "api_keys", "apikey", "private_key":
		return true
	}
	return strings.HasSuffix(stem, "_credentials") || strings.HasSuffix(stem, "_accesskeys") ||
		ext == ".json" && (strings.HasPrefix(stem, "client_secret") || strings.HasPrefix(stem, "service_account"))
}
