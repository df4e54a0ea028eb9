package main

import (
	"cmp"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/githubapi"
	"github.com/shirabe-agent/shirabe/internal/githubtest"
)

type actionStep struct {
	ID, If, Uses, Run string
	With, Env         map[string]string
}

// actionJob runs the steps of action.yml as GitHub's runner does, with the inputs
// of an example workflow. The cache always holds the binary.
type actionJob struct {
	*user
	gh            *githubtest.Server
	event         string
	inputs, known map[string]string
}

func readYAML[T any](t *testing.T, path string) (v T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, &v)
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func newActionJob(t *testing.T, workflow, event, reply string) *actionJob {
	needs(t, "bash", "git")
	j := &actionJob{event: event, known: map[string]string{
		"secrets.ANTHROPIC_API_KEY": testKey, "github.token": githubtest.Token,
		"github.event.issue.number": "", "github.event.pull_request.number": "", "github.event.pull_request.head.sha": "",
	}}
	j.user, j.gh = userOf(t, always(claudetest.Say(reply))).onGitHub()
	// The action is copied, since it would hash whatever else is in this checkout.
	action := t.TempDir()
	if err := os.CopyFS(filepath.Join(action, "internal/action"), os.DirFS("../../internal/action")); err != nil {
		t.Fatal(err)
	}
	j.user = j.with("PATH="+os.Getenv("PATH"), "ANTHROPIC_API_KEY=", "GITHUB_TOKEN=", "GIT_CONFIG_NOSYSTEM=1",
		"GITHUB_ACTION_PATH="+action, "GITHUB_REPOSITORY="+githubtest.Repo, "GITHUB_WORKSPACE="+j.dir, "RUNNER_OS=Linux", "RUNNER_ARCH=X64")
	steps := readYAML[struct {
		Jobs map[string]struct{ Steps []actionStep }
	}](t, "../../examples/workflows/"+workflow+".yml").Jobs[workflow].Steps
	j.inputs = steps[len(steps)-1].With
	return j
}

var expression = regexp.MustCompile(`\$\{\{ (\S+)( != '')? \}\}`)

func (j *actionJob) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string {
		parts := expression.FindStringSubmatch(match)
		value, ok := j.known[parts[1]]
		if !ok {
			j.t.Fatalf("%s has no value", match)
		} else if parts[2] != "" {
			return strconv.FormatBool(value != "")
		}
		return value
	})
}

// holds evaluates the condition of a step.
func (j *actionJob) holds(condition string) bool {
	j.t.Helper()
	hasBinary := j.known["inputs.binary"] != ""
	switch condition {
	case "":
		return true
	case "inputs.binary != ''":
		return hasBinary
	case "inputs.binary == ''":
		return !hasBinary
	case "inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'":
		return false
	}
	j.t.Fatalf("unknown condition %q", condition)
	return false
}

// ends runs the action, which must end with that code, and returns its log and summary.
func (j *actionJob) ends(code int, more map[string]string) (log, summary string) {
	j.t.Helper()
	action := readYAML[struct {
		Inputs map[string]struct{ Default string }
		Runs   struct{ Steps []actionStep }
	}](j.t, "../../action.yml")
	for name, input := range action.Inputs {
		j.known["inputs."+name] = cmp.Or(more[name], j.expand(cmp.Or(j.inputs[name], input.Default)))
	}
	temp, got := j.t.TempDir(), 0
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(temp, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			j.t.Fatal(err)
		}
		return string(data)
	}
	for _, step := range action.Runs.Steps {
		lacks(j.t, step.Run, "${{")
		switch {
		case got != 0 || !j.holds(step.If):
		case step.ID == "cache":
			if err := os.Symlink(binary, j.expand(step.With["path"])); err != nil {
				j.t.Fatal(err)
			}
		default:
			env := []string{"RUNNER_TEMP=" + temp, "GITHUB_EVENT_NAME=" + j.event, "GITHUB_OUTPUT=" + temp + "/output", "GITHUB_STEP_SUMMARY=" + temp + "/summary"}
			for name, value := range step.Env {
				env = append(env, name+"="+j.expand(value))
			}
			cmd := j.with(env...).program("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
			out, _ := cmd.CombinedOutput() // the code tells
			log, got = log+string(out), cmd.ProcessState.ExitCode()
			for line := range strings.Lines(read("output")) {
				name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
				j.known["steps."+step.ID+".outputs."+name] = value
			}
		}
	}
	if got != code {
		j.t.Fatalf("exit %d, want %d:\n%s", got, code, log)
	}
	return log, read("summary")
}

// checkOutPull leaves what actions/checkout does: the merge of a pull request
// into a base that has moved on.
func (j *actionJob) checkOutPull(base string) {
	commit := func(name, text string) string {
		j.write(name, text)
		j.git("add", ".")
		j.git("commit", "-m", name)
		return j.git("rev-parse", "HEAD")
	}
	j.git("init")
	start := commit("cart.go", "func average(total, items int) int {\n}\n")
	commit("notes.md", "Averages.\n")
	head := commit("cart.go", "func average(total, items int) int {\n\treturn total / items\n}\n")
	j.git("checkout", "--detach", start)
	j.git("update-ref", "refs/remotes/origin/"+base, commit("other.go", "package merged_earlier\n"))
	j.git("merge", "--no-edit", head)

	j.gh.AddPull("Average")
	j.gh.Files = []githubapi.PullFile{{Path: "cart.go", Patch: cartHunk}}
	j.user = j.with("GITHUB_BASE_REF=" + base)
	maps.Copy(j.known, map[string]string{"github.event.pull_request.number": "1", "github.event.pull_request.head.sha": head})
}

func TestActionReviews(t *testing.T) {
	t.Parallel()
	j := newActionJob(t, "review", "pull_request", cartFinding)
	j.checkOutPull("release/$(id)")

	log, summary := j.ends(0, nil)
	contains(t, log, "new findings: 1")
	contains(t, summary, "\n    HIGH cart.go:2: Division by zero", "2 files reviewed")
	lacks(t, j.api.LastRequest().Task(), "merged_earlier")
	lacks(t, log+summary, testKey, githubtest.Token)
	equal(t, "line", j.gh.Reviews[0].Comments[0].Line, 2)

	_, summary = j.ends(6, map[string]string{
		"fail-on": "high", "exclude": "*.md\n", "criteria": "ゼロ除算\n\n  \"$(id)\" `id` *\n--json",
		"model": "claude-opus-4-6", "effort": "low", "lang": "ja",
	})
	contains(t, summary, "notes.md (excluded)")
	contains(t, j.api.LastRequest().System, "- ゼロ除算\n- \"$(id)\" `id` *\n- --json\n", "Japanese")
	contains(t, string(j.api.LastRequest().Body), `"claude-opus-4-6"`, `"effort":"low"`)
	equal(t, "reviews", len(j.gh.Reviews), 1)

	log, _ = j.ends(2, map[string]string{"max-cost": "0.001"})
	contains(t, log, "$0.001")
	if left, _ := os.ReadDir(j.home); len(left) > 0 {
		t.Errorf("left %v on the runner", left)
	}
}

func TestActionTakesAnEncodingAndInstructions(t *testing.T) {
	t.Parallel()
	j := newActionJob(t, "review", "pull_request", `{"findings":[]}`)
	j.checkOutPull("main")
	j.write("legacy.c", "// \x93\xfa\x96\x7b\n")
	j.git("add", ".")
	_, summary := j.ends(0, nil)
	contains(t, summary, "legacy.c (not UTF-8", "1 file could not be read")

	j.ends(0, map[string]string{"encoding": "shift_jis", "instructions": "Money is never a float.\n  $(id)", "full": "true", "one-pass": "true"})
	contains(t, j.api.LastRequest().Task(), "// 日本", "return total / items")
	contains(t, j.api.LastRequest().System, "- correctness", "- Money is never a float.\n  $(id)")
}

func TestActionUsesAGivenBinary(t *testing.T) {
	t.Parallel()
	needs(t, "tar", "curl", "sha256sum")
	j := newActionJob(t, "review", "pull_request", cartFinding)
	j.checkOutPull("main")
	j.write("release_1/shirabe", "#!/bin/sh\necho the released one\n")
	if out, err := j.program("tar", "-czf", "release.tar.gz", "release_1").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	archive := j.read("release.tar.gz")
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(archive)))
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, archive) }))
	defer site.Close()
	j.write("site.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw})))
	j.user = j.with("CURL_CA_BUNDLE="+filepath.Join(j.dir, "site.pem"), "NO_PROXY=127.0.0.1")

	for _, tt := range []struct {
		binary, sum, want string
		code              int
	}{
		{binary, "", "new findings: 1", 0},
		{site.URL + "/release.tar.gz", sum, "the released one", 0},
		{"release.tar.gz", strings.ToUpper(sum), "the released one", 0},
		{site.URL, "", "needs binary-sha256", 2},
		{"release_1/shirabe", "", "needs binary-sha256", 2},
		{site.URL, strings.Repeat("0", 64), "does not have that SHA-256", 2},
		{"$(id)", sum, "neither a file nor an https URL", 2},
	} {
		log, _ := j.ends(tt.code, map[string]string{"binary": tt.binary, "binary-sha256": tt.sum})
		contains(t, log, tt.want)
	}
}

func TestActionRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	j := newActionJob(t, "review", "pull_request", cartFinding)
	refuses := func(why string, inputs map[string]string) {
		t.Helper()
		log, _ := j.ends(2, inputs)
		contains(t, log, why)
	}
	refuses("Run actions/checkout first", nil)
	j.checkOutPull("main")
	refuses("review or triage", map[string]string{"command": "run"})
	refuses("--apply", map[string]string{"apply": "true"})

	j.known["secrets.ANTHROPIC_API_KEY"] = ""
	refuses("from a fork", nil)
	j.known["secrets.ANTHROPIC_API_KEY"] = testKey

	j.git("checkout", "origin/main")
	refuses("fetch-depth: 0 and no ref", nil)
	j.event = "pull_request_target"
	refuses("pull_request event only", nil)
	equal(t, "requests", len(j.api.Requests()), 0)
}

func TestActionTriages(t *testing.T) {
	t.Parallel()
	j := newActionJob(t, "triage", "schedule", `{"issues":[
		{"number":1,"summary":"Old.","priority":"low","labels":["bug"],"duplicates":[]},
		{"number":2,"summary":"Lost.\r<img src=x>","priority":"high","labels":["bug"],"duplicates":[]}]}`)
	j.gh.Labels = []githubapi.Label{{Name: "bug"}}
	j.gh.Add("From last year", "").Updated = time.Now().AddDate(-1, 0, 0)
	j.gh.Add("Orders vanish", "").Updated = time.Now()

	_, summary := j.ends(0, nil)
	contains(t, summary, "\n    HIGH #2 Orders vanish\n      Summary: Lost.<img src=x>\n", "Triaged 1 of 1")
	equal(t, "writes", len(j.gh.Writes), 0)

	j.event, j.known["github.event.issue.number"] = "issues", "1"
	delete(j.inputs, "since")
	delete(j.inputs, "limit")
	j.ends(0, map[string]string{"apply": "true"})
	equal(t, "writes", strings.Join(j.gh.Writes, " "), "/repos/acme/shop/issues/1/labels")
}
