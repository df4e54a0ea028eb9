package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// manualProgram is a whole Go program in the manual.
type manualProgram struct {
	manualExample
	page string
}

func manualPrograms(t *testing.T) (programs []manualProgram) {
	t.Helper()
	for _, page := range readManual(t) {
		for _, example := range page.examples {
			if example.language == "go" && strings.HasPrefix(example.code, "package main") {
				programs = append(programs, manualProgram{example, page.path})
			}
		}
	}
	return programs
}

// linkTogether builds one binary, which runs the program whose index is its
// argument. Linking each by itself would take seconds apiece. The compiler is
// shown the programs as packages of this module, through an overlay.
func linkTogether(t *testing.T, programs []manualProgram) string {
	t.Helper()
	const folder = "manualprograms"
	scratch := newUser(t)
	overlay := map[string]string{}
	add := func(name, code string) {
		overlay[filepath.Join(folder, name)] = scratch.write(name, code)
	}

	var imports, cases strings.Builder
	for i, program := range programs {
		name := fmt.Sprint("program", i)
		asPackage := strings.NewReplacer("package main", "package "+name, "func main()", "func Main()")
		add(name+"/main.go", asPackage.Replace(program.code))
		fmt.Fprintf(&imports, "import %q\n", modulePath+"/cmd/shirabe/"+folder+"/"+name)
		fmt.Fprintf(&cases, "case \"%d\": %s.Main()\n", i, name)
	}
	add("main.go", fmt.Sprintf("package main\nimport \"os\"\n%sfunc main() { switch os.Args[1] {\n%s} }", &imports, &cases))

	described, err := json.Marshal(map[string]map[string]string{"Replace": overlay})
	if err != nil {
		t.Fatal(err)
	}
	linked := filepath.Join(scratch.dir, "programs.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s",
		"-overlay", scratch.write("overlay.json", string(described)), "-o", linked, "./"+folder)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return linked
}

func TestTheManualsProgramsPrintWhatItShows(t *testing.T) {
	if testing.Short() {
		t.Skip("it links the manual's programs")
	}
	t.Parallel()
	programs := manualPrograms(t)
	linked := linkTogether(t, programs)
	for i, program := range programs {
		t.Run(program.page, func(t *testing.T) {
			printed := readerOfTheManual(t).furnish().runProgram(linked, fmt.Sprint(i)).stdout
			if program.output == "" {
				contains(t, printed, plainAnswer)
				return
			}
			equal(t, "the output", printed, program.output)
		})
	}
}
