package worker

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

const (
	// maxPayload is the most that PostgreSQL's NOTIFY takes.
	maxPayload = 7999
	// maxPiece keeps a note within a payload, even if JSON writes each byte as six.
	maxPiece = 1200
)

// packet is the payload of one NOTIFY.
type packet struct {
	From  string `json:"from"`
	Items []item `json:"items"`
}

// item has one field set.
type item struct {
	Note note `json:"note,omitzero"`
	// Want asks for the notes of a run.
	Want string `json:"want,omitempty"`
	// Hello is from a node that has just begun to listen, and knows of no wants.
	Hello bool `json:"hello,omitempty"`
	// Wake says that a run is ready.
	Wake bool `json:"wake,omitempty"`
}

// absorb makes next part of n, if it carries straight on and there is room.
func (n *note) absorb(next note) bool {
	sameReply := next.Delta.RunID == n.Delta.RunID && next.Delta.Seq == n.Delta.Seq && next.Delta.Kind == n.Delta.Kind
	follows := next.Offset == n.Offset+len(n.Delta.Text)
	fits := len(n.Delta.Text)+len(next.Delta.Text) <= maxPiece
	if !sameReply || !follows || !fits {
		return false
	}
	n.Delta.Text += next.Delta.Text
	return true
}

// split cuts a note between characters, into pieces that each fit a payload.
func (n note) split() (pieces []note) {
	for len(n.Delta.Text) > maxPiece {
		cut := maxPiece
		for cut > maxPiece-utf8.UTFMax && !utf8.RuneStart(n.Delta.Text[cut]) {
			cut--
		}
		head := n
		head.Delta.Text = n.Delta.Text[:cut]
		pieces = append(pieces, head)
		n.Delta.Text = n.Delta.Text[cut:]
		n.Offset += cut
	}
	return append(pieces, n)
}

// pack writes items as packets, in order and as few as will do. It leaves out an
// item that no packet can hold.
func pack(node string, items []item) (payloads []string) {
	const tail = "]}"
	head := fmt.Sprintf(`{"from":%q,"items":[`, node)
	var list []byte // each item, after a comma
	flush := func() {
		if len(list) > 0 {
			payloads = append(payloads, head+string(list[1:])+tail)
			list = list[:0]
		}
	}
	room := maxPayload - len(head) - len(tail)
	for _, it := range items {
		encoded, err := json.Marshal(it)
		if err != nil || len(encoded) > room {
			continue
		}
		if len(list)+len(encoded) > room {
			flush()
		}
		list = append(list, ',')
		list = append(list, encoded...)
	}
	flush()
	return payloads
}
