package main

import (
	"bytes"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"time"
)

const mainPackage = "./cmd/shirabe"

// A target is OS/ARCH, in Go's names.
type target string

func (t target) os() string   { return path.Dir(string(t)) }
func (t target) arch() string { return path.Base(string(t)) }

// goTool runs the go command for t, without the caller's settings that would
// change what it builds. An empty GOFLAGS would give way to that of go env -w.
func (t target) goTool(root string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "GOOS="+t.os(), "GOARCH="+t.arch(), "CGO_ENABLED=0",
		"GOAMD64=v1", "GOARM64=v8.0", "GOFIPS140=off", "GOFLAGS=-mod=readonly", "GOWORK=off")
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("go %s: %s", args[0], bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

// A stamp is the version and time of the commit that a binary was built from.
type stamp struct {
	version string
	time    time.Time
}

func (t target) build(root string) (binary file, _ stamp, err error) {
	dir, err := os.MkdirTemp("", "shirabe-release-")
	if err != nil {
		return file{}, stamp{}, err
	}
	defer os.RemoveAll(dir)
	binary = file{name: "shirabe", mode: 0o755}
	if t.os() == "windows" {
		binary.name += ".exe"
	}
	built := filepath.Join(dir, binary.name)
	if _, err := t.goTool(root, "build", "-trimpath", "-buildvcs=true", "-ldflags=-s", "-o", built, mainPackage); err != nil {
		return file{}, stamp{}, err
	}
	binary.data, err = os.ReadFile(built)
	if err != nil {
		return file{}, stamp{}, err
	}
	info, err := buildinfo.Read(bytes.NewReader(binary.data))
	if err != nil {
		return file{}, stamp{}, err
	}
	s, err := stampOf(info)
	return binary, s, err
}

// stampOf reads what --version prints, so that an archive's name cannot disagree.
func stampOf(info *buildinfo.BuildInfo) (stamp, error) {
	settings := map[string]string{}
	for _, s := range info.Settings {
		settings[s.Key] = s.Value
	}
	committed, err := time.Parse(time.RFC3339, settings["vcs.time"])
	switch {
	case err != nil || info.Main.Version == "(devel)":
		return stamp{}, errors.New("the binary has no version; make a release at the top of a git clone")
	case settings["vcs.modified"] != "false":
		return stamp{}, errors.New("the checkout has changes; commit or remove all that `git status` lists")
	}
	return stamp{info.Main.Version, committed}, nil
}
