package index

import "encoding/binary"

// A rosterEntry is what a search must know of every passage of a segment.
type rosterEntry struct {
	// length counts its terms. It is zero once the passage is removed.
	length     int32
	document   int64
	startsPage bool
}

// packRoster writes two varints for each passage: its length with a bit for the
// start of a page, and its document.
func packRoster(roster []rosterEntry) []byte {
	var data []byte
	for _, e := range roster {
		length := uint64(e.length) << 1
		if e.startsPage {
			length |= 1
		}
		data = binary.AppendUvarint(binary.AppendUvarint(data, length), uint64(e.document))
	}
	return seal(data)
}

// unpackRoster appends the entries in sealed to roster.
func unpackRoster(roster []rosterEntry, sealed []byte) ([]rosterEntry, error) {
	data, err := unseal(sealed)
	for len(data) > 0 {
		length, document, rest := cutPair(data)
		if document == 0 {
			return nil, errDamaged
		}
		roster = append(roster, rosterEntry{int32(length >> 1), int64(document), length&1 == 1})
		data = rest
	}
	return roster, err
}
