package budget

import "time"

// What is assumed of a request that was lost.
const (
	// fastestOutput is in tokens a second. The most that has been reported is 345.
	fastestOutput = 500
	// stopDelay is how long the API may go on after the connection has closed.
	stopDelay = 2 * time.Second
	// fastestSearch is the least time that a server-side search takes.
	fastestSearch = time.Second
)

// Loss is what is known of an attempt whose final usage never came.
type Loss struct {
	// Billed is the cost of the usage that did come. InputBilled is set if that
	// covers all that the first model call read.
	Billed      float64
	InputBilled bool
	// Open is how long the connection was open.
	Open time.Duration
	// Searches counts those that it was seen to begin, and Streamed the bytes of
	// output that arrived. Unheard is set if the API may have done more unseen.
	Searches, Streamed int
	Unheard            bool
}

// Lost is the most that such an attempt can have cost: its input, the searches
// that it began, and the output that there was time for.
func (q *Quote) Lost(l Loss) float64 {
	searches := l.Searches
	if l.Unheard {
		searches += int(l.Open / fastestSearch)
	}
	searches = min(searches, q.Searches)

	most := q.Prices.Request(q.Input, 0, searches)
	if l.InputBilled {
		most += l.Billed - q.Prices.Call(q.Input, 0)
	}
	// No token is shorter than a byte, however fast the bytes came.
	output := max(l.Streamed, int(fastestOutput*(l.Open+stopDelay).Seconds()))
	return most + q.outputPrice(output, searches)
}

// outputPrice is the most that so many tokens of output add to the request. After
// a search they are read again, as input.
func (q *Quote) outputPrice(tokens, searches int) float64 {
	input := q.Input + searches*searchTokens
	reread := 0
	if searches > 0 {
		reread = tokens
	}
	return q.Prices.Call(input+reread, tokens) - q.Prices.Call(input, 0)
}

// Stake is what a request can cost if its sender dies. It is part of the stored
// format of a run.
type Stake struct {
	Reserved float64 `json:"reserved_usd"`
	// It costs at most Opening, and PerSecond for as long as it is open. Where
	// PerSecond is zero, it may cost all of Reserved.
	Opening   float64 `json:"opening_usd,omitempty"`
	PerSecond float64 `json:"per_second_usd,omitempty"`
}

// Stake returns that of a request which stops when its connection closes.
func (q *Quote) Stake(reserved float64) Stake {
	return Stake{Reserved: reserved, Opening: q.Price(0), PerSecond: q.outputPrice(fastestOutput, q.Searches)}
}

// After is the most that the request has cost if it was open for so long.
func (s Stake) After(open time.Duration) float64 {
	if s.PerSecond == 0 {
		return s.Reserved
	}
	return min(s.Reserved, s.Opening+s.PerSecond*(max(0, open)+stopDelay).Seconds())
}
