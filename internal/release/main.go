// Command release builds shirabe's release archives from a clean checkout.
//
//	go run ./internal/release [-o FOLDER] [OS/ARCH...]
//
// The same commit and Go version give the same bytes. See docs/contributing.md.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var targets = []target{"darwin/amd64", "darwin/arm64", "linux/amd64", "linux/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	log.SetPrefix("release: ")
	out := flag.String("o", "dist", "write the archives to this `folder`, which must be new or empty")
	flag.Parse()
	if err := release(".", *out, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

// release packs the module at root for the named targets, or for all. It writes
// nothing until every archive is made, so a failure leaves no part of a release.
func release(root, out string, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(out); len(entries) > 0 { // any other fault shows on writing
		return fmt.Errorf("%s is not empty; remove it, or name another folder with -o", out)
	}
	var files []file
	var sums []byte
	for _, t := range chosen {
		log.Printf("building %s", t)
		archive, err := t.archive(root)
		if err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
		files = append(files, archive)
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.data), archive.name)
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, f := range append(files, file{"SHA256SUMS", 0o644, sums}) {
		path := filepath.Join(out, f.name)
		if err := os.WriteFile(path, f.data, f.mode); err != nil {
			return err
		}
		log.Printf("wrote %s", path)
	}
	return nil
}

func choose(names []string) ([]target, error) {
	for _, name := range names {
		if !slices.Contains(targets, target(name)) {
			return nil, fmt.Errorf("%q is not one of %s", name, targets)
		}
	}
	return slices.DeleteFunc(slices.Clone(targets), func(t target) bool {
		return len(names) > 0 && !slices.Contains(names, string(t))
	}), nil
}

// archive builds the command for t, and packs it with its documents.
func (t target) archive(root string) (file, error) {
	notices, err := t.notices(root)
	if err != nil {
		return file{}, err
	}
	binary, stamp, err := t.build(root)
	if err != nil {
		return file{}, err
	}
	files := []file{binary, {"THIRD_PARTY_NOTICES.txt", 0o644, notices}}
	for _, name := range []string{"LICENSE", "README.md"} {
		data, err := os.ReadFile(filepath.Join(root, name))
		if err != nil {
			return file{}, err
		}
		files = append(files, file{name, 0o644, data})
	}
	folder := fmt.Sprintf("shirabe_%s_%s_%s", strings.TrimPrefix(stamp.version, "v"), t.os(), t.arch())
	if t.os() == "windows" {
		return packZip(folder, stamp.time, files)
	}
	return packTar(folder, stamp.time, files)
}
