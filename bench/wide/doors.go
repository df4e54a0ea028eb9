//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/tools/files"
)

// A door is one interface through which an agent is set to work on the files in
// docs. Its function returns what the caller gets back.
type door struct {
	name string
	ask  func(t *trial) string
}

var doors = []door{
	{"CLI", func(t *trial) string { return t.run("", "run", "--dir=docs", "Look.") }},
	{"HTTP", askOverHTTP},
	{"MCP", askOverMCP},
	{"Library", askTheLibrary},
}

const readerAgent = "---\nname: reader\ndescription: Reads.\ntools: [read_file, search_files, grep_files, view_page, query_tables]\n---\nRead.\n"

func askOverHTTP(t *trial) (answer string) {
	t.serve(func(server *client) {
		documents := must(json.Marshal(upload(server, filepath.Join(t.dir, "docs"))))
		answer = server.send(http.MethodPost, "/v1/runs?wait=1m", fmt.Sprintf(`{"agent":"reader","task":"Look.","documents":%s}`, documents))
	}, "--agent", t.write("reader.md", readerAgent))
	return answer
}

// upload sends the files in a folder, and returns their ids.
func upload(server *client, folder string) (ids []string) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, file := range must(os.ReadDir(folder)) {
		data := must(os.ReadFile(filepath.Join(folder, file.Name())))
		must(must(form.CreateFormFile("file", file.Name())).Write(data))
	}
	check(form.Close())
	reply := server.sendAs(form.FormDataContentType(), http.MethodPost, "/v1/uploads", body.String())
	expect(reply, `"documents"`)
	var uploaded struct{ Documents []struct{ ID string } }
	check(json.Unmarshal([]byte(reply), &uploaded))
	for _, document := range uploaded.Documents {
		ids = append(ids, document.ID)
	}
	return ids
}

func askOverMCP(t *trial) string {
	return callAgent(t, "reader", "--dir=docs", "--agent", t.write("reader.md", readerAgent))
}

// callAgent starts the MCP server with args, and gives a task to one of its agents.
func callAgent(t *trial, name string, args ...string) string {
	server := &sdk.CommandTransport{Command: t.command(append([]string{"mcp"}, args...)...)}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "wide"}, nil).Connect(t.ctx, server, nil))
	defer session.Close()
	call := &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(`{"task":"Begin."}`)}
	call.SetProgressToken("progress")
	return string(must(json.Marshal(must(session.CallTool(t.ctx, call)))))
}

// askTheLibrary times this very program, as one that imports shirabe.
func askTheLibrary(t *trial) string {
	t.binary = must(os.Executable())
	return t.run("", libraryArg)
}

const libraryArg = "library"

func useTheLibrary() {
	folder := must(files.Open([]string{"docs"}, files.Options{}))
	defer folder.Close()
	agent := must(shirabe.New(shirabe.Config{Tools: folder.Tools()}))
	fmt.Println(must(agent.Run(context.Background(), "Look.")).Text)
}
