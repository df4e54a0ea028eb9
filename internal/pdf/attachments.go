package pdf

import "bytes"

const (
	maxAttachments = 1000
	// MaxAttachedBytes is for all of a PDF's attachments together.
	MaxAttachedBytes = 64 << 20
)

// An Attachment is a file within a PDF.
type Attachment struct {
	Name string
	Data []byte
	// IsTooLarge is true, and Data is nil, of one that would pass [MaxAttachedBytes].
	IsTooLarge bool
}

func (s *sandbox) attachments() []Attachment {
	var attachments []Attachment
	room := uint32(MaxAttachedBytes)
	for i := range min(s.count(countAttachments, s.document), maxAttachments) {
		handle := s.call(getAttachment, s.document, uint32(i))
		a := Attachment{Name: s.text(getAttachmentName, handle)}
		if s.call(getAttachmentFile, handle, 0, 0, s.out) != 0 {
			size := s.outWord(0)
			a.IsTooLarge = size > room
			if !a.IsTooLarge {
				room -= size
				buffer := s.allocate(size + 1)
				s.call(getAttachmentFile, handle, buffer, size, s.out)
				a.Data = bytes.Clone(s.view(buffer, size))
				s.call(free, buffer)
			}
		}
		attachments = append(attachments, a)
	}
	return attachments
}
