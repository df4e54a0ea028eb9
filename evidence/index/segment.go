package index

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/shirabe-agent/shirabe/evidence/internal/lexical"
)

const (
	// segmentBytes is the text in a full segment. It bounds a writer's memory.
	segmentBytes = 8 << 20
	// blockBytes is the mean size of a block, the unit that a query reads.
	blockBytes = 2 << 10

	numberBits = 24
)

func rowID(segment int64, number int) int64 { return segment<<numberBits | int64(number) }

func splitRowID(id int64) (segment int64, number int) {
	return id >> numberBits, int(id & (1<<numberBits - 1))
}

// blockOf spreads terms over blocks, by Fibonacci hashing.
func blockOf(term lexical.Term, blocks int) int {
	return int(uint64(term) * 0x9e3779b97f4a7c15 >> 32 % uint64(blocks))
}

// builder collects the postings of one segment.
type builder struct {
	tokenizer lexical.Tokenizer
	place     map[lexical.Term]int32 // in lists
	lists     []postingList
	inPassage []int32 // the lists that the passage being added has touched
	roster    []rosterEntry
	textBytes int
}

// postingList is a varint for each passage, its distance from the one before,
// and a varint for the count with the fields in its lowest bits.
type postingList struct {
	term        lexical.Term
	last, count int32
	in          lexical.Fields
	data        []byte
}

// add takes the next passage, and the identity of its document.
func (b *builder) add(document int64, identity string, p Passage) {
	length := b.addTerms(p.Lead, 0) + b.addTerms(p.Text, 0) + b.addTerms(identity, lexical.InName)
	b.addTerms(p.Headings, lexical.InHeadings)
	number := int32(len(b.roster))
	for _, i := range b.inPassage {
		l := &b.lists[i]
		l.data = binary.AppendUvarint(l.data, uint64(number-l.last))
		l.data = binary.AppendUvarint(l.data, uint64(l.count)<<lexical.FieldBits|uint64(l.in))
		l.last, l.count, l.in = number, 0, 0
	}
	b.inPassage = b.inPassage[:0]
	b.roster = append(b.roster, rosterEntry{max(length, 1), document, p.StartsPage})
}

// addTerms notes the terms of a field of the passage being added or, with no
// field, counts those of its text. It returns how many there were.
func (b *builder) addTerms(text string, field lexical.Fields) (length int32) {
	if b.place == nil {
		b.place = map[lexical.Term]int32{}
	}
	b.textBytes += len(text)
	for term := range b.tokenizer.Terms(text) {
		i, ok := b.place[term]
		if !ok {
			i = int32(len(b.lists))
			b.place[term] = i
			b.lists = append(b.lists, postingList{term: term})
		}
		l := &b.lists[i]
		if l.count == 0 && l.in == 0 {
			b.inPassage = append(b.inPassage, i)
		}
		if field == 0 {
			l.count++
		}
		l.in |= field
		length++
	}
	return length
}

// blocks packs the lists, each after its term and its size.
func (b *builder) blocks() [][]byte {
	size := 0
	for _, l := range b.lists {
		size += binary.MaxVarintLen64 + len(l.data)
	}
	blocks := make([][]byte, 1+size/blockBytes)
	for _, l := range b.lists {
		block := &blocks[blockOf(l.term, len(blocks))]
		*block = binary.AppendUvarint(binary.AppendUvarint(*block, uint64(l.term)), uint64(len(l.data)))
		*block = append(*block, l.data...)
	}
	return blocks
}

// appendPostings appends the postings of term in block, leaving out removed
// passages. lengths are those of the segment, whose passages count from base.
func appendPostings(postings []lexical.Posting, block []byte, term lexical.Term, base int, lengths []int32) ([]lexical.Posting, error) {
	var list []byte
	for len(block) > 0 && list == nil {
		found, size, rest := cutPair(block)
		if size == 0 || size > uint64(len(rest)) {
			return nil, errDamaged
		}
		block = rest[size:]
		if lexical.Term(found) == term {
			list = rest[:size]
		}
	}
	for number := uint64(0); len(list) > 0; {
		gap, count, rest := cutPair(list)
		number += gap
		if count == 0 || number >= uint64(len(lengths)) {
			return nil, errDamaged
		}
		list = rest
		if lengths[number] > 0 {
			postings = append(postings, lexical.Posting{Passage: base + int(number), Count: int(count >> lexical.FieldBits), In: lexical.Fields(count & (1<<lexical.FieldBits - 1))})
		}
	}
	return postings, nil
}

// cutPair reads two varints. The second is zero if they are malformed.
func cutPair(data []byte) (a, b uint64, rest []byte) {
	a, n := binary.Uvarint(data)
	if n <= 0 {
		return 0, 0, nil
	}
	b, m := binary.Uvarint(data[n:])
	return a, b, data[n+max(m, 0):]
}

// seal appends a checksum. SQLite does not notice damage within a value, and a
// passage that has changed must not be cited.
func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, ^crc32.ChecksumIEEE(data))
}

func unseal(sealed []byte) ([]byte, error) {
	n := len(sealed) - crc32.Size
	if n < 0 || binary.LittleEndian.Uint32(sealed[n:]) != ^crc32.ChecksumIEEE(sealed[:n]) {
		return nil, errDamaged
	}
	return sealed[:n], nil
}
