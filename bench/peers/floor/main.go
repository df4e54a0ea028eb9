// The floor: append-only request bytes, SSE scanned by hand, each tool started
// when its block closes. No retries, no validation, and it relies on the
// referee's key order: a bound on cost, not a client. Options: cache, thread.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/shirabe-agent/shirabe/bench/peers/common"
)

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}

func toolJSON(name, about, field string) string {
	return fmt.Sprintf(`{"name":%q,"description":%q,"input_schema":{"type":"object","properties":{%q:{"type":"string"}},"required":[%[3]q]}}`, name, about, field)
}

func quote(s string) []byte { b, _ := json.Marshal(s); return b }

// field returns the still-escaped string that follows key.
func field(line []byte, key string) []byte {
	_, rest, _ := bytes.Cut(line, []byte(key))
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '\\':
			i++
		case '"':
			return rest[:i]
		}
	}
	return nil
}

func unescape(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw
	}
	var s string
	_ = json.Unmarshal([]byte(`"`+string(raw)+`"`), &s)
	return []byte(s)
}

func runTool(id, name string, input []byte) []byte {
	var in struct{ Expression, Path, URL string }
	_ = json.Unmarshal(input, &in)
	out, err := "", errors.New("no such tool")
	switch name {
	case "calculate":
		out, err = common.Calculate(in.Expression)
	case "read_file":
		out, err = common.ReadFile(in.Path)
	case "web_fetch":
		out, err = common.Fetch(in.URL)
	}
	if err != nil {
		out = err.Error()
	}
	return fmt.Appendf(nil, `{"type":"tool_result","tool_use_id":%q,"is_error":%t,"content":%s},`, id, err != nil, quote(out))
}

func run(prompt string) (string, string, error) {
	head := `{"model":"` + common.Model + `","max_tokens":16000,"stream":true,"thinking":{"type":"adaptive"},`
	if common.Has("cache") {
		head += `"cache_control":{"type":"ephemeral"},`
	}
	body := []byte(head)
	if common.Has("thread") {
		body = append(body, `"thread":{"type":"create"},`...)
	}
	body = fmt.Appendf(body, `"system":%q,"tools":[%s,%s,%s],"messages":[{"role":"user","content":%s}`, common.System,
		toolJSON("calculate", "Evaluate arithmetic.", "expression"), toolJSON("read_file", "Read a file.", "path"),
		toolJSON("web_fetch", "Fetch a URL.", "url"), quote(prompt))
	var text strings.Builder
	var acc, sig []byte
	in := bufio.NewReader(nil)
	for {
		body = append(body, "]}"...)
		req, _ := http.NewRequest(http.MethodPost, common.Base+"/v1/messages", bytes.NewReader(body))
		req.Header = http.Header{"X-Api-Key": {common.Key}, "Anthropic-Version": {"2023-06-01"}, "Content-Type": {"application/json"}}
		resp, err := client.Do(req)
		if err != nil {
			return "", "", err
		}
		if resp.StatusCode != http.StatusOK {
			why, _ := io.ReadAll(resp.Body)
			resp.Body.Close()
			return "", "", errors.New(string(why))
		}
		body = append(body[:len(body)-2], `,{"role":"assistant","content":[`...)
		var message, kind, id, name, stop string
		var results []chan []byte
		for in.Reset(resp.Body); ; {
			line, err := in.ReadSlice('\n')
			if err != nil {
				break
			}
			if len(line) == 1 || line[0] != 'd' {
				continue
			}
			switch string(field(line, `"type":"`)) {
			case "content_block_delta":
				switch {
				case kind == "text":
					raw := field(line, `"text":"`)
					acc = append(acc, raw...)
					text.Write(unescape(raw))
				case kind == "tool_use":
					acc = append(acc, unescape(field(line, `"partial_json":"`))...)
				case bytes.Contains(line, []byte(`"signature_delta"`)):
					sig = append(sig, field(line, `"signature":"`)...)
				default:
					acc = append(acc, field(line, `"thinking":"`)...)
				}
			case "content_block_start":
				kind, id, name = string(field(line[16:], `"type":"`)), string(field(line, `"id":"`)), string(field(line, `"name":"`))
				acc, sig = acc[:0], sig[:0]
			case "content_block_stop":
				switch kind {
				case "thinking":
					body = fmt.Appendf(body, `{"type":"thinking","thinking":"%s","signature":"%s"},`, acc, sig)
				case "text":
					body = fmt.Appendf(body, `{"type":"text","text":"%s"},`, acc)
				case "tool_use":
					body = fmt.Appendf(body, `{"type":"tool_use","id":%q,"name":%q,"input":%s},`, id, name, acc)
					done := make(chan []byte, 1)
					go func(id, name string, input []byte) { done <- runTool(id, name, input) }(id, name, bytes.Clone(acc))
					results = append(results, done)
				}
			case "message_start":
				message = string(field(line, `"id":"`))
			case "message_delta":
				stop = string(field(line, `"stop_reason":"`))
			}
		}
		resp.Body.Close()
		if stop != "tool_use" {
			return text.String(), stop, nil
		}
		body = append(body[:len(body)-1], "]},"...)
		if common.Has("thread") {
			body = fmt.Appendf(body[:len(head)], `"thread":{"type":"continue","previous_message_id":%q},"messages":[`, message)
		}
		body = append(body, `{"role":"user","content":[`...)
		for _, done := range results {
			body = append(body, <-done...)
		}
		body = append(body[:len(body)-1], "]}"...)
	}
}

func main() { common.Main(run) }
