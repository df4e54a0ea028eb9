package budget

import "fmt"

// A Shortfall says that a message was refused because its first request needs more
// money than there is.
type Shortfall struct {
	// Need is in dollars.
	Need float64
}

func (s *Shortfall) Error() string {
	return fmt.Sprintf("the first request needs $%g", RoundUp(s.Need))
}
