package files

import (
	"path"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// checkName says why a file or folder with this name cannot be shown, if so.
func checkName(name string) error {
	switch {
	case IsSecret(name):
		return errSecret
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return errName
	case runtime.GOOS == "windows" && isWindowsAlias(name):
		return errSecret
	}
	return nil
}

// IsSecret reports whether a name is that of a file or folder that usually holds
// keys, passwords or a repository's history. Source code about those is not one.
func IsSecret(name string) bool {
	name = foldCase(name)
	// A backup or an editor's copy is as secret as the original.
	name = strings.Trim(name, "~#")
	switch ext := path.Ext(name); ext {
	case ".bak", ".backup", ".old", ".orig", ".save", ".swp":
		name = strings.TrimSuffix(name, ext)
		if ext == ".swp" && IsSecret(strings.TrimPrefix(name, ".")) {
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

// foldCase gives one form to the names that a file system may take as equal.
func foldCase(name string) string {
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFC.String(name))
}

// isWindowsAlias reports whether Windows may take name for another: a short
// name such as GIT~1, a stream, or a name with a dot or space at its end.
func isWindowsAlias(name string) bool {
	_, after, _ := strings.Cut(name, "~")
	short := len(name) <= len("filename.ext") && after != "" && '0' <= after[0] && after[0] <= '9'
	return short || strings.Contains(name, ":") || strings.TrimRight(name, ". ") != name
}
