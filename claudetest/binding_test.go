package claudetest_test

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

const (
	setup = `"system":"Be brief.","tools":[` + stock + `],"thinking":{"type":"adaptive","display":"summarized"}`
	bound = "bound to a different conversation"
)

func thinkAndCall() claudetest.Reply {
	return claudetest.Turn(claudetest.Thinking("在庫を見る"), claudetest.ToolUse("stock", `{"a":1, "b":"<2>"}`))
}

// set changes one value in a message. An empty value deletes it.
func (c *chat) set(i int, path, value string) {
	c.t.Helper()
	var err error
	if value == "" {
		c.messages[i], err = sjson.Delete(c.messages[i], path)
	} else {
		c.messages[i], err = sjson.SetRaw(c.messages[i], path, value)
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *chat) replace(from, to string) { c.fields = strings.Replace(c.fields, from, to, 1) }

func TestSignaturesAreBoundToTheirPrefix(t *testing.T) {
	for _, tt := range []struct {
		name string
		edit func(*chat)
		want string // empty if the edit is allowed
	}{
		{"no change", func(*chat) {}, ""},
		{"key order", func(c *chat) { c.set(1, "content.1.input", `{ "b":"<2>", "a":1 }`) }, ""},
		{"cache marker", func(c *chat) { c.set(0, "content.0", with(text("Hi"), marker)) }, ""},
		{"caller dropped", func(c *chat) { c.set(1, "content.1.caller", "") }, ""},
		{"other settings", func(c *chat) { c.fields += `,"model":"claude-opus-5-6","output_config":{"effort":"low"}` }, ""},
		{"unused deferred tool", func(c *chat) {
			c.replace(stock, stock+`,{"name":"late","defer_loading":true,"input_schema":{"type":"object"}}`)
		}, ""},
		{"oldest thinking left out", func(c *chat) { c.set(1, "content.0", "") }, ""},
		{"newest thinking left out", func(c *chat) { c.set(5, "content.0", "") }, ""},
		{"another server", func(c *chat) { c.srv = always(c.t, thinkAndCall()) }, ""},
		{"model without the check", func(c *chat) { c.replace("Be brief.", "Be kind."); c.fields += `,"model":"claude-sonnet-4-6"` }, ""},

		{"system", func(c *chat) { c.replace("Be brief.", "Be kind.") }, "messages.1.content.0: Invalid `signature` in `thinking` block. The block is " + bound},
		{"tools", func(c *chat) { c.replace(`"stock"`, `"stock","description":"x"`) }, "The `tools` differ"},
		{"old result", func(c *chat) { c.set(2, "content.0.content", `"13"`) }, "messages.3.content.0: Invalid `signature`"},
		{"turn deleted", func(c *chat) { c.messages = append(c.messages[:1], c.messages[3:]...) }, bound},
		{"gap", func(c *chat) { c.set(3, "content.0", "") }, "removed or restored"},
		{"restored", func(c *chat) {
			newest := c.messages[5]
			c.set(5, "content.0", "")
			c.step()
			c.messages[5] = newest
		}, "removed or restored"},
		{"latest text", func(c *chat) { c.set(5, "content.0.thinking", `"other"`) }, "in the latest assistant message cannot be modified"},
		{"earlier text", func(c *chat) { c.set(1, "content.0.thinking", `"other"`) }, "Invalid `signature` in `thinking` block"},
		{"text omitted", func(c *chat) { c.set(1, "content.0.thinking", "") }, "thinking: Field required"},
		{"corrupt signature", func(c *chat) {
			c.set(1, "content.0.signature", `"AAAA`+gjson.Get(c.messages[1], "content.0.signature").Str[4:]+`"`)
		}, "Invalid `signature` in `thinking` block"},
		{"marker on thinking", func(c *chat) { c.set(1, "content.0.cache_control", `{"type":"ephemeral"}`) }, "cache_control: Extra inputs"},
		{"thinking last", func(c *chat) { c.set(5, "content.1", ""); c.messages[6] = user(text("So?")) }, "cannot be `thinking`"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			c := newChat(t, always(t, thinkAndCall()), setup)
			for range 3 {
				c.step()
			}
			tt.edit(c)
			if tt.want == "" {
				c.send()
			} else {
				c.fails(400, tt.want)
			}
		})
	}
}

func TestAdjacentThinkingGoesTogether(t *testing.T) {
	c := newChat(t, always(t, claudetest.Turn(claudetest.RedactedThinking(), claudetest.Thinking("Hm."), claudetest.Text("So."))), "")
	c.step()
	c.step()
	c.set(3, "content.1", "")
	c.fails(400, "cannot be modified")
}

func TestDropBlock(t *testing.T) {
	c := newChat(t, always(t, thinkAndCall()), setup, bindingBeta)
	c.step()
	kept := c.send().Usage.InputTokens
	c.replace("Be brief.", "Be terse.")
	c.replace(`"display"`, `"block_binding":{"prefix_mismatch_behavior":"drop_block"},"display"`)
	equal(t, "input without the thinking", c.step().Usage.InputTokens, kept-5)

	// Thinking made after the change is valid, so only the old block goes.
	equal(t, "transformations", gjson.Get(c.send().RawJSON(), "input_transformations").Raw,
		`[{"type":"thinking_dropped","path":"messages.1.content.0","reason":"prefix_binding_mismatch"}]`)
	c.replace("drop_block", "error")
	c.fails(400, bound)
}

func TestBlankTextBeforeThinkingMayBeDropped(t *testing.T) {
	c := newChat(t, always(t, claudetest.Turn(claudetest.Text("\n\n"), claudetest.Thinking("Hm."), claudetest.Text("So."))), "")
	c.step()
	c.send()
	c.set(1, "content.0", "")
	c.send()
}
