package wire

import (
	"testing"

	"github.com/tidwall/gjson"
)

func FuzzTheQuickWaysAgreeWithGJSON(f *testing.F) {
	const opening = `{"type":"content_block_delta","index":`
	for _, usual := range []string{
		opening + `0,"delta":{"type":"text_delta","text":"経費の\"精算\"\n\u003c\/\\"}   }`,
		opening + `12,"delta":{"type":"thinking_delta","thinking":""}}`,
		opening + `3,"delta":{"type":"input_json_delta","partial_json":"{\"a\":\"\\\"\b\f\r\t"}}`,
	} {
		if _, ok := readUsualDelta([]byte(usual)); !ok {
			f.Errorf("%s is not read in one pass", usual)
		}
		f.Add(usual)
	}
	f.Add(opening + `1e1,"delta":{"type":"text_delta","text":"a"}}`)
	f.Add(opening + `0,"delta":{"type":"text_delta_2","text":"a"}}`)
	f.Add(opening + `0,"delta":{"type":"text_delta","text":"\ud83d\ude00 \ud83d"}}`)
	f.Add(`{"type":"text","text":"\\\"\u00e9\\","citations":[]}`)
	f.Add(`{"type":"text","text":"\ud83d\ude00"}`)
	f.Fuzz(func(t *testing.T, data string) {
		block := Block{JSON: data}
		text := block.Text()
		piece, usual := readUsualDelta([]byte(data))
		if !gjson.Valid(data) {
			return // A block is checked when it closes, so it is enough not to panic.
		}
		if want := block.Get("text").Str; text != want {
			t.Errorf("the text is %q, want %q", text, want)
		}
		if want := readDelta(data); usual && piece != want {
			t.Errorf("the delta is %+v, want %+v", piece, want)
		}
	})
}
