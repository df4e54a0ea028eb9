package main

import (
	"bytes"
	"os"
	"testing"
)

// One call of a method by a name that is not a constant, as text/template makes,
// has the linker keep every exported method of every type. That adds a fifth to
// the binary. To find the call, link with -ldflags=-dumpdep and look for
// ReflectMethod.
func TestTheLinkerDropsUnusedMethods(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	for method, used := range map[string]bool{"cobra.(*Command).ExecuteC": true, "cobra.(*Command).DebugFlags": false} {
		if kept := bytes.Contains(program, []byte(method)); kept != used {
			t.Errorf("%s: kept is %t, and used is %t", method, kept, used)
		}
	}
}
