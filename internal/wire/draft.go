package wire

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// draft is a block of a reply that is being streamed.
type draft struct {
	index int
	block Block
	// start is the block as it began.
	start string
	open  bool
	// replaces is an earlier block that had the same index, and repeated is set if
	// this one is only a copy.
	replaces *draft
	repeated bool
	callID   string

	// These hold the deltas that are not yet in the block, as JSON without the
	// outer quotes or brackets.
	text, thinking, signature, citations []byte
	input                                []byte // decoded, as it is JSON inside a string
}

// add takes a delta, and returns the text or input that it brought.
func (d *draft) add(piece delta) (string, error) {
	switch piece.kind {
	case textDelta:
		d.text = append(d.text, piece.escaped...)
		return piece.text, nil
	case thinkingDelta:
		d.thinking = append(d.thinking, piece.escaped...)
		return piece.text, nil
	case signatureDelta:
		if piece.escaped != string(d.signature) {
			d.signature = append(d.signature, piece.escaped...)
		}
	case inputDelta:
		if !d.open && piece.text != "" {
			return "", fmt.Errorf("%w: more input came for a call that had ended", ErrCut)
		}
		d.input = append(d.input, piece.text...)
		return piece.text, nil
	case citationsDelta:
		d.citations = append(d.citations, ',')
		d.citations = append(d.citations, gjson.Get(piece.object, "citation").Raw...)
	case compactionDelta:
		for _, field := range []string{"content", "encrypted_content"} {
			if value := gjson.Get(piece.object, field); value.Exists() && gjson.Valid(value.Raw) {
				d.block.set(field, value.Raw)
			}
		}
	default:
		// Going on would send back a block with a part missing.
		return "", fmt.Errorf("%w: unknown delta type %q; upgrade shirabe", ErrMalformed, piece.kind)
	}
	return "", nil
}

// close writes the deltas into the block, whose other fields stay as they came.
// If they do not make JSON, the block stays as it was. It can be repeated.
func (d *draft) close() error {
	if !d.open && len(d.text)+len(d.thinking)+len(d.signature)+len(d.citations) == 0 {
		return nil
	}
	b := d.block
	if len(d.citations) > 0 {
		var list []byte
		for _, c := range b.Get("citations").Array() {
			list = append(list, ',')
			list = append(list, c.Raw...)
		}
		list = append(list, d.citations...)
		b.set("citations", "["+string(list[1:])+"]")
	}
	if input := strings.TrimSpace(string(d.input)); strings.HasPrefix(input, "{") && gjson.Valid(input) {
		b.set("input", input)
	} else if input != "" {
		b.BadInput = input
	}
	b.extend("thinking", d.thinking)
	b.extend("signature", d.signature)
	b.extend("text", d.text)
	b.JSON = validText(b.JSON)

	d.open = false
	d.text, d.thinking, d.signature, d.citations, d.input = nil, nil, nil, nil, nil
	if !gjson.Valid(b.JSON) {
		return fmt.Errorf("%w: the deltas of a %s block are not JSON", ErrMalformed, b.Type)
	}
	d.block = b
	return nil
}

func (b *Block) set(field, rawJSON string) { b.JSON, _ = sjson.SetRaw(b.JSON, field, rawJSON) }

// extend appends escaped text to a string field.
func (b *Block) extend(field string, more []byte) {
	if len(more) == 0 {
		return
	}
	begun := b.Get(field)
	if begun.Type != gjson.String {
		b.set(field, `"`+string(more)+`"`)
		return
	}
	quote := begun.Index + len(begun.Raw) - 1
	b.JSON = b.JSON[:quote] + string(more) + b.JSON[quote:]
}
