package fair

import (
	"container/list"
	"context"
	"slices"
	"sync"
)

// A Pool has places for work that needs a core or much memory. It is safe for
// concurrent use.
//
// A free place goes to the waiting owner who holds the fewest, and owners who hold as
// many take turns. One owner's work is served in the order of its arrival.
//
// An owner who is alone can hold every ordinary place. Spare places go only to an
// owner who holds none, so a newcomer starts at once even if the others' work is long
// and cannot be interrupted.
type Pool struct {
	ordinary int

	mu sync.Mutex
	// inUse is indexed by a place's number, and has room for the spare places too.
	inUse []bool
	held  int
	// owners has those who hold or await a place. Whoever was served last is last.
	owners []*owner
}

type owner struct {
	name string
	held int
	// waiting has a channel of capacity one for each call of Take, oldest first.
	waiting list.List
}

// NewPool returns a pool that lets at most ordinary+spare places be held at once.
func NewPool(ordinary, spare int) *Pool {
	return &Pool{ordinary: ordinary, inUse: make([]bool, ordinary+spare)}
}

// Size returns how many places there are, with the spare ones.
func (p *Pool) Size() int { return len(p.inUse) }

// Take waits for a place for the [Owner] of ctx. If ctx ends first, it returns the cause.
func (p *Pool) Take(ctx context.Context) (*Place, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	granted := make(chan *Place, 1)
	p.mu.Lock()
	o := p.ownerNamed(Owner(ctx))
	waiter := o.waiting.PushBack(granted)
	p.serve()
	p.mu.Unlock()

	select {
	case place := <-granted:
		return place, nil
	case <-ctx.Done():
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	select {
	case place := <-granted:
		p.takeBack(place)
	default:
		o.waiting.Remove(waiter)
		p.forgetIfIdle(o)
	}
	return nil, context.Cause(ctx)
}

// Do calls work while it holds a place for the [Owner] of ctx.
func (p *Pool) Do(ctx context.Context, work func() error) error {
	place, err := p.Take(ctx)
	if err != nil {
		return err
	}
	defer place.Release()
	return work()
}

// TryTake takes an ordinary place if one is free, and does not wait.
func (p *Pool) TryTake(ctx context.Context) (*Place, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.held >= p.ordinary {
		return nil, false
	}
	return p.grant(p.ownerNamed(Owner(ctx))), true
}

// Waiting returns how many calls of [Pool.Take] wait.
func (p *Pool) Waiting() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	count := 0
	for _, o := range p.owners {
		count += o.waiting.Len()
	}
	return count
}

// serve hands out places until nobody who waits may have one.
func (p *Pool) serve() {
	for {
		o := p.nextInLine()
		if o == nil || !p.hasPlaceFor(o) {
			return
		}
		granted, _ := o.waiting.Remove(o.waiting.Front()).(chan *Place)
		granted <- p.grant(o)
	}
}

// nextInLine returns the waiting owner who holds the fewest places, or nil.
func (p *Pool) nextInLine() *owner {
	var next *owner
	for _, o := range p.owners {
		if o.waiting.Len() > 0 && (next == nil || o.held < next.held) {
			next = o
		}
	}
	return next
}

func (p *Pool) hasPlaceFor(o *owner) bool {
	if o.held == 0 {
		return p.held < len(p.inUse)
	}
	return p.held < p.ordinary
}

// grant gives o the free place with the lowest number, and sends o to the back of the line.
func (p *Pool) grant(o *owner) *Place {
	number := slices.Index(p.inUse, false)
	p.inUse[number] = true
	p.held++
	o.held++
	p.sendToBack(o)
	return &Place{pool: p, owner: o, number: number}
}

func (p *Pool) takeBack(place *Place) {
	if place.released {
		return
	}
	place.released = true
	p.inUse[place.number] = false
	p.held--
	place.owner.held--
	p.sendToBack(place.owner) // Those who came while it worked have had no turn yet.
	p.forgetIfIdle(place.owner)
	p.serve()
}

func (p *Pool) ownerNamed(name string) *owner {
	for _, o := range p.owners {
		if o.name == name {
			return o
		}
	}
	o := &owner{name: name}
	p.owners = append(p.owners, o)
	return o
}

func (p *Pool) sendToBack(o *owner) {
	p.forget(o)
	p.owners = append(p.owners, o)
}

func (p *Pool) forgetIfIdle(o *owner) {
	if o.held == 0 && o.waiting.Len() == 0 {
		p.forget(o)
	}
}

func (p *Pool) forget(o *owner) {
	p.owners = slices.DeleteFunc(p.owners, func(other *owner) bool { return other == o })
}

// A Place is the right to do one piece of work.
type Place struct {
	pool     *Pool
	owner    *owner
	number   int
	released bool // guarded by the pool's mutex
}

// Number tells the place from all others that are held. It is below [Pool.Size].
func (p *Place) Number() int { return p.number }

// Release gives the place back. A second call does nothing.
func (p *Place) Release() {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	p.pool.takeBack(p)
}

// Wanted reports whether an owner who holds fewer places is waiting. Long work asks
// between its steps, and if so, releases its place and takes another.
func (p *Place) Wanted() bool {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	next := p.pool.nextInLine()
	return next != nil && next.held < p.owner.held
}
