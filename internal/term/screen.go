package term

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// IsTerminal reports whether f is a terminal.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// FormatOf returns the format that suits f. For anything but a terminal that
// takes escape sequences it is the zero value.
func FormatOf(f *os.File) Format {
	width, _ := Size(f)
	return Format{Width: width, Color: width > 0 && os.Getenv("NO_COLOR") == ""}
}

// Size returns the columns and rows of a terminal, or zeros if f takes no escapes.
func Size(f *os.File) (width, height int) {
	if !IsTerminal(f) || os.Getenv("TERM") == "dumb" || !takesEscapes(f) {
		return 0, 0
	}
	if width, height, err := term.GetSize(int(f.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 80, 24
}

// A View draws the live area of a [Screen], in at most so many lines.
type View func(f Format, height int) []string

// Screen is a log with, on a terminal, an area below it that is drawn anew ten
// times a second and leaves nothing behind. It is safe for concurrent use.
type Screen struct {
	out *os.File

	mu    sync.Mutex
	view  View
	drawn []string
	// held keeps the log while a question is on the screen.
	held *strings.Builder
}

// NewScreen returns a screen that writes to out.
func NewScreen(out *os.File) *Screen { return &Screen{out: out} }

// Format returns the screen's format as it is now.
func (s *Screen) Format() Format { return FormatOf(s.out) }

// Print adds text to the log, in a style, and ends the line.
func (s *Screen) Print(style Style, text string) {
	line := s.Format().Paint(style, text) + "\n"
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil {
		s.held.WriteString(line)
		return
	}
	s.replace(line, s.drawn)
}

// Show keeps view on the screen until stop is called. The view is called from
// another goroutine, and must not call the screen.
func (s *Screen) Show(view View) (stop func()) {
	if s.Format().Width == 0 {
		return func() {}
	}
	s.setView(view)
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-tick:
				s.draw()
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
		s.setView(nil)
	}
}

func (s *Screen) setView(view View) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view = view
	s.replace("", nil)
}

func (s *Screen) draw() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, height := Size(s.out); s.held == nil {
		// What scrolls off the top could never be erased.
		room := max(height-2, 1)
		lines := s.view(s.Format(), room)
		s.replace("", lines[max(0, len(lines)-room):])
	}
}

// Hold clears the live area and keeps the screen still until release is called,
// so that the caller can ask a question.
func (s *Screen) Hold() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace("", nil)
	s.held = new(strings.Builder)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.replace(s.held.String(), nil)
		s.held = nil
	}
}

// replace erases the live area, adds to the log, and draws live, in one write so
// that nothing flickers. Wrapping is off meanwhile, which makes each line one
// row however wide the terminal takes its characters to be.
func (s *Screen) replace(log string, live []string) {
	var b strings.Builder
	if len(s.drawn) > 1 {
		fmt.Fprintf(&b, "\x1b[%dA", len(s.drawn)-1)
	}
	if len(s.drawn) > 0 {
		b.WriteString("\r\x1b[J")
	}
	b.WriteString(log)
	if len(live) > 0 {
		b.WriteString("\x1b[?7l" + strings.Join(live, "\n") + "\x1b[?7h")
	}
	s.drawn = live
	if b.Len() > 0 {
		_, _ = s.out.WriteString(b.String()) // a broken log has nowhere to be reported
	}
}

// Bar draws how much of a job is done, in a width.
func Bar(done, total, width int) string {
	filled := width * min(done, total) / max(total, 1)
	return "[" + strings.Repeat("=", filled) + strings.Repeat(" ", width-filled) + "]"
}
