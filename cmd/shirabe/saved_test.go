package main

import (
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/shirabe-agent/shirabe/claudetest"
)

func TestFilesAsWindowsSavesThem(t *testing.T) {
	t.Parallel()
	u := userOf(t, always(claudetest.Say(`{}`)))
	saved := func(enc encoding.Encoding, text string) string {
		data, err := enc.NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	const schema = `{"type":"object","description":"経費","properties":{"a":{"type":"string"}}}`
	wide, legacy := u.write("wide.json", saved(utf16, schema)), u.write("legacy.json", saved(japanese.ShiftJIS, schema))

	u.write("sub.md", saved(japanese.ShiftJIS, "---\ndescription: 経費\noutput: legacy.json\n---\n"))
	u.write("lead.md", "---\nagents: sub.md\n---\n")
	u.write("policy.md", saved(japanese.ShiftJIS, "経費は返金しない。"))

	const sjis = "--encoding=shift_jis"
	for _, flags := range [][]string{
		{"--schema", wide}, {"--attach", wide}, {"--schema", legacy, sjis}, {"--attach", legacy, sjis},
		{"--agent=sub.md", sjis}, {"--agent=lead.md", sjis}, {"--agent=support", "--policy=policy.md", sjis},
	} {
		u.run(0, append([]string{"run", "Go"}, flags...)...)
		contains(t, string(u.api.LastRequest().Body), "経費")
	}
	contains(t, u.run(2, "run", "Go", "--schema", legacy).stderr, "--encoding")
	contains(t, u.run(2, "run", "Go", "--agent=lead.md").stderr, "sub.md", "--encoding")
	contains(t, u.run(2, "run", "Go", "--attach", legacy).stderr, "--encoding")
	u.piping(saved(utf16, "経費\r\n上限\r\n")).run(0, "chat")
	equal(t, "the second line", u.api.LastRequest().LastText(), "上限")
}
