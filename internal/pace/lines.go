package pace

import "slices"

// lines holds the requests that wait, in a line for each owner, and shares the rate
// limits equally between the owners. This is start-time fair queueing: the next request
// is that of the owner who has used least, and an owner who was away has saved nothing up.
type lines struct {
	all []*line
	// floor is what the owner who was served last had used before that.
	floor float64
}

// A line is one owner's requests, each priority in the order of arrival.
type line struct {
	owner  string
	queues [priorities][]*Ticket
	// used is in seconds of the rate limits.
	used float64
}

// first returns the owner's next request, or nil.
func (l *line) first() *Ticket {
	for _, queue := range l.queues {
		if len(queue) > 0 {
			return queue[0]
		}
	}
	return nil
}

func (ls *lines) add(owner string, t *Ticket) {
	i := slices.IndexFunc(ls.all, func(l *line) bool { return l.owner == owner })
	if i < 0 {
		i = len(ls.all)
		ls.all = append(ls.all, &line{owner: owner})
	}
	l := ls.all[i]
	l.used = max(l.used, ls.floor)
	l.queues[t.priority] = append(l.queues[t.priority], t)
	t.line = l
}

// remove takes a request out of its line, if it is still there.
func (ls *lines) remove(t *Ticket) {
	queue := &t.line.queues[t.priority]
	*queue = slices.DeleteFunc(*queue, func(other *Ticket) bool { return other == t })
}

// next returns the request whose turn it is. If none waits, it returns nil and forgets
// what was used, since nobody was kept waiting by it.
func (ls *lines) next() *Ticket {
	var least *line
	for _, l := range ls.all {
		if l.first() != nil && (least == nil || l.used < least.used) {
			least = l
		}
	}
	if least == nil {
		*ls = lines{}
		return nil
	}
	return least.first()
}

// serve takes the request that next returned out of its line, and charges its owner.
func (ls *lines) serve(t *Ticket, seconds float64) {
	l := t.line
	l.queues[t.priority] = l.queues[t.priority][1:]
	ls.floor = l.used
	l.used += seconds
	ls.all = slices.DeleteFunc(ls.all, func(other *line) bool { return other.first() == nil && other.used <= ls.floor })
}
