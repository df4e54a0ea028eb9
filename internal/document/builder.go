package document

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Builder makes a [Document] from blocks, given in reading order, and writes
// their Markdown. The zero Builder makes a document that is not paged.
//
// Nothing is escaped and emphasis is not marked, so that a sentence can be
// quoted as it was written. Text must be valid UTF-8 with "\n" line ends.
type Builder struct {
	doc  Document
	page strings.Builder
	// size counts the text of the pages that are done, and other work that must be bounded.
	size int
	// pictures counts those that have a number.
	pictures int
}

// blockCost is what a block counts against [MaxText] besides its text.
const blockCost = 32

// NewPage begins a page. A paged document calls it before its first page too.
func (b *Builder) NewPage() {
	if b.doc.Paged {
		b.endPage()
	}
	b.doc.Paged = true
}

func (b *Builder) endPage() {
	b.size += b.page.Len()
	b.doc.Pages = append(b.doc.Pages, b.page.String())
	b.page.Reset()
}

// Add appends a block with the given text, unless that is blank. The Builder
// sets the block's Page, Span and Under, and a heading's Label.
//
// It writes the marks of a heading, of a notice and of a picture, whose text says
// what it shows and may be blank. Other text is written as it is, so an item
// brings its own bullet, and code its fence. The block's Lines count from the
// start of text.
func (b *Builder) Add(block Block, text string) {
	if strings.TrimSpace(text) == "" && block.Kind != KindPicture {
		return
	}
	var opener, closer string
	switch block.Kind {
	case KindHeading:
		text = strings.ReplaceAll(text, "\n", " ")
		if block.Lines == nil {
			text = strings.TrimSpace(text)
		}
		block.Level = max(block.Level, 1)
		block.Label = OneLine(InForce(text))
		opener = strings.Repeat("#", min(block.Level, 6)) + " "
	case KindPicture:
		text = OneLine(text)
		block.Label = text
		opener, closer = b.pictureOpener(block), "]"
	case KindNotice:
		opener, closer = "[", "]"
	}
	if opener != "" {
		block.Lines = slices.Clone(block.Lines)
		for i := range block.Lines {
			block.Lines[i].End += len(opener)
		}
	}
	start := b.startBlock(block.Kind)
	b.write(opener)
	b.write(text)
	b.write(closer)
	b.endBlock(block, start)
}

// pictureOpener numbers the pictures that can be shown by themselves, as
// [Document.Pictures] lists them.
func (b *Builder) pictureOpener(picture Block) string {
	opener := "[Picture"
	if picture.Part != "" {
		b.pictures++
		opener += " " + strconv.Itoa(b.pictures)
	}
	if picture.Label != "" {
		opener += ": "
	}
	return opener
}

// AddUnread records that a part was not read, as [Document.AddUnread] does, and
// says so in a notice where the part stands.
func (b *Builder) AddUnread(message string) {
	message = OneLine(message)
	b.doc.AddUnread(message)
	b.Add(Block{Kind: KindNotice}, message)
}

// AddPage appends the text and blocks of another document's page to the current
// page. It does not carry over what that document left unread.
func (b *Builder) AddPage(from Document, page int) {
	text := from.Pages[page-1]
	if strings.TrimSpace(text) == "" {
		return
	}
	start := b.startBlock(KindParagraph)
	b.write(text)
	for _, block := range from.BlocksOn(page) {
		b.keep(block, start)
	}
}

// AddBlock appends one block of another document, as it is written there.
func (b *Builder) AddBlock(from Document, block Block) {
	start := b.startBlock(block.Kind)
	b.write(from.Text(block))
	b.keep(block, start-block.Span.Start)
}

// keep notes a block of another document, whose text has moved by shift bytes.
func (b *Builder) keep(block Block, shift int) {
	block.Page = len(b.doc.Pages) + 1
	block.Span = Span{shift + block.Span.Start, shift + block.Span.End}
	if block.Table != nil {
		block.Table = new(*block.Table)
	}
	b.doc.Blocks = append(b.doc.Blocks, block)
	b.size += blockCost
}

// AddEmbedded appends all of a document that another holds, such as a mail's
// attachment, between notices of where it starts and ends. The name is a phrase
// such as "the attachment a.pdf".
func (b *Builder) AddEmbedded(name string, from Document) {
	const outerLevels = 10 // its headings rank below all of those around it
	name = OneLine(name)
	b.Add(Block{Kind: KindNotice}, "Start of "+name)
	first := len(b.doc.Blocks)
	for i := range from.Pages {
		if from.Paged && len(from.Pages) > 1 {
			b.Add(Block{Kind: KindNotice}, "Page "+strconv.Itoa(i+1)+" of "+name)
		}
		b.AddPage(from, i+1)
	}
	for i := first; i < len(b.doc.Blocks); i++ {
		block := &b.doc.Blocks[i]
		if block.Level > 0 {
			block.Level += outerLevels
		}
		// Its places are on pages that this document does not have.
		block.Box, block.Lines, block.Part = Box{}, nil, ""
		if block.Table != nil {
			block.Table.layout.Boxes = nil
		}
	}
	b.Add(Block{Kind: KindNotice, Level: outerLevels}, "End of "+name)
	if from.Unread != "" {
		b.doc.AddUnread("in " + name + ", " + from.Unread)
	}
}

// startBlock parts a new block from the one before, and returns where it starts.
func (b *Builder) startBlock(kind Kind) int {
	last := len(b.doc.Blocks) - 1
	switch {
	case b.page.Len() == 0:
	case kind == KindItem && last >= 0 && b.doc.Blocks[last].Kind == KindItem:
		b.write("\n")
	default:
		b.write("\n\n")
	}
	return b.page.Len()
}

func (b *Builder) endBlock(block Block, start int) {
	if b.Err() != nil {
		return
	}
	block.Page = len(b.doc.Pages) + 1
	block.Span = Span{start, b.page.Len()}
	b.doc.Blocks = append(b.doc.Blocks, block)
	b.size += blockCost
}

func (b *Builder) write(text string) {
	if !b.full() {
		b.page.WriteString(text)
	}
}

func (b *Builder) full() bool { return b.size+b.page.Len() > MaxText }

// Err returns an [ErrTooLarge] once the text has passed [MaxText]. From then on
// nothing is added, so a reader need only check it to stop early.
func (b *Builder) Err() error {
	if b.full() {
		return OverLimit("the document's text", MaxText)
	}
	return nil
}

// Document returns what was built. The Builder must not be used afterwards.
func (b *Builder) Document() (Document, error) {
	if err := b.Err(); err != nil {
		return Document{}, err
	}
	b.endPage()
	b.doc.link()
	b.doc.describeTables()
	return b.doc, nil
}

// OneLine returns text with each run of white space as one space, and none at its ends.
func OneLine(text string) string {
	if isOneLine(text) {
		return text
	}
	return strings.Join(strings.Fields(text), " ")
}

// isOneLine spares most cells of a large sheet an allocation.
func isOneLine(text string) bool {
	afterSpace := true
	for _, c := range text {
		isSpace := unicode.IsSpace(c)
		if isSpace && (afterSpace || c != ' ') {
			return false
		}
		afterSpace = isSpace
	}
	return !afterSpace
}
