package mcp_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe/mcp"
)

func waitUntilGone(t *testing.T, pid string) {
	t.Helper()
	for began := time.Now(); time.Since(began) < lifetime/2; time.Sleep(10 * time.Millisecond) {
		if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err != nil || strings.Contains(string(stat), ") Z ") {
			return
		}
	}
	t.Errorf("process %s lives on", pid)
}

func TestCloseEndsAStubbornServerAndItsChildren(t *testing.T) {
	t.Parallel()
	s := fake(t, "spawn")
	s.Env["MCP_TEST_ROLE"] = "stubborn"
	c := connect(t, mcp.Servers{"s": s}, mcp.Options{Dir: t.TempDir()})
	got, _ := call(t, c, "spawn", `{}`)
	pids := strings.Fields(got.Result)
	c.Close()
	if len(pids) != 2 {
		t.Fatal(got.Result)
	}
	waitUntilGone(t, pids[0])
	waitUntilGone(t, pids[1])
}

func TestAServerEndsWhenWeAreKilled(t *testing.T) {
	client := exec.Command(playing("", "").Command)
	client.Env, client.Dir = []string{"MCP_TEST_ROLE=client"}, t.TempDir()
	out, _ := client.StdoutPipe()
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	_ = client.Process.Kill()
	_ = client.Wait()
	pid, err := os.ReadFile(filepath.Join(client.Dir, "server.pid"))
	if line != "connected\n" || err != nil {
		t.Fatal(line, err)
	}
	waitUntilGone(t, string(pid))
}
