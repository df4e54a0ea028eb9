package claudetest

import (
	"cmp"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

const (
	shortTTL   = 5 * time.Minute
	longTTL    = time.Hour
	maxMarkers = 4
	lookBack   = 20 // positions, the marked one included
	noHit      = -1
)

// parseMarker returns the lifetime of a cache_control value, or 0 if there is none.
func parseMarker(v gjson.Result) (ttl time.Duration, flaw string) {
	switch {
	case v.Type == gjson.Null:
		return 0, ""
	case v.Get("type").Str != "ephemeral":
		return 0, "cache_control.type: Input should be 'ephemeral'"
	case oneOf(v.Get("ttl").Str, "", "5m"):
		return shortTTL, ""
	case v.Get("ttl").Str == "1h":
		return longTTL, ""
	}
	return 0, "cache_control.ttl: Input should be '5m' or '1h'"
}

// A point is the end of one prefix of a prompt.
type point struct {
	key      uint64
	tokens   int32
	position int32 // a run of tool calls, or of results, shares one
}

// A marker is a cache breakpoint at one of the points.
type marker struct {
	at  int
	ttl time.Duration
}

// points is a prompt as the cache sees it.
type points struct {
	all     []point
	markers []marker // those on a prefix long enough to cache
	head    int      // how many points the tools and system prompt make
}

func (p points) total() int { return p.tokensAt(len(p.all) - 1) }

func (p points) tokensAt(i int) int {
	if i < 0 {
		return 0
	}
	return int(p.all[i].tokens)
}

// usage divides the prompt by the rate at which it is billed.
func (p points) usage(hit int) usage {
	read := p.tokensAt(hit)
	long, marked := read, read
	for _, m := range p.markers {
		marked = max(marked, p.tokensAt(m.at))
		if m.ttl == longTTL {
			long = marked
		}
	}
	return usage{read: read, write1h: long - read, write5m: marked - long, input: p.total() - marked}
}

// placeMarkers lays the prompt out for the cache and checks its markers.
func (x *exchange) placeMarkers() {
	all := make([]point, 0, len(x.tools)+len(x.system)+len(x.prompt))
	var markers []marker
	at := point{key: hashString(x.model.ID)}
	add := func(key uint64, tokens int, ttls []time.Duration, joinsRun bool) {
		at.key, at.tokens = mix(at.key, key), at.tokens+int32(tokens)
		if !joinsRun {
			at.position++
		}
		for _, ttl := range ttls {
			markers = append(markers, marker{len(all), ttl})
		}
		all = append(all, at)
	}

	for _, t := range x.tools {
		if !t.deferred {
			add(t.cacheKey, t.tokens, t.markers, false)
		}
	}
	at.key = mix(at.key, hashString(cmp.Or(x.field("speed").Str, "standard")))
	for _, c := range x.system {
		add(c.cacheKey, c.tokens, c.markers, false)
	}
	head := len(all)
	at.key = mix(at.key, x.messageSettings())
	if format := x.field("output_config", "format", "schema"); format.Exists() {
		at.tokens += int32(Tokens(rendered(format.Raw)))
	}
	previous, eligible := "", head-1
	for _, p := range x.prompt {
		if p.unseen {
			continue
		}
		tokens := p.tokens
		if t := x.loadedBy(p.Content); t != nil {
			tokens += t.tokens
		}
		if !p.isThinking() && !p.fleeting && p.Type != "fallback" {
			eligible = len(all)
		}
		add(p.cacheKey+uint64(p.role[0]), tokens, p.markers, p.Type == previous && (previous == "tool_use" || previous == "tool_result"))
		previous = p.Type
	}

	x.points = points{all: all, head: head}
	for _, m := range x.checkMarkers(markers, eligible) {
		if x.points.tokensAt(m.at) >= x.model.MinCacheTokens {
			x.points.markers = append(x.points.markers, m)
		}
	}
}

// messageSettings hashes the settings whose change invalidates cached messages.
func (x *exchange) messageSettings() uint64 {
	return hashString(fmt.Sprintln(
		cmp.Or(x.req.ToolChoice, "auto"), x.field("tool_choice", "name").Str, x.field("tool_choice", "disable_parallel_tool_use").Bool(),
		x.thinking(), x.field("thinking", "budget_tokens").Int(), x.display(), x.effort(),
		digest(x.field("output_config", "format")), digest(x.field("output_config", "task_budget")), x.facts&hasImage))
}

// checkMarkers adds the automatic marker, if it was asked for, at the point last.
func (x *exchange) checkMarkers(markers []marker, last int) []marker {
	ttl, flaw := parseMarker(x.field("cache_control"))
	x.reject(flaw != "", "%s", flaw)
	if n := len(markers); ttl > 0 && n > 0 && markers[n-1].at == last {
		x.reject(markers[n-1].ttl != ttl, "cache_control: the last block has a cache_control with a different ttl")
	} else if ttl > 0 && last >= 0 {
		markers = append(markers, marker{last, ttl})
	}
	x.reject(len(markers) > maxMarkers, "A maximum of %d blocks with cache_control may be provided. Found %d.", maxMarkers, len(markers))
	for i := 1; i < len(markers); i++ {
		x.reject(markers[i].ttl > markers[i-1].ttl, "cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.")
	}
	return markers
}

// A cache holds the prefixes that have been written.
type cache struct {
	mu      sync.Mutex
	entries expiring[uint64, time.Duration] // each with the lifetime that a hit renews
}

// find returns the longest live prefix within reach of a marker, or noHit.
func (c *cache) find(p points, now time.Time) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	hit := noHit
	for _, m := range p.markers {
		for i := m.at; i > hit && p.all[m.at].position-p.all[i].position < lookBack; i-- {
			if _, live := c.entries.get(p.all[i].key, now); live {
				hit = i
			}
		}
	}
	return hit
}

// store renews the entry that was hit and writes one at each marker. Their
// clocks run from start.
func (c *cache) store(p points, hit int, start time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	write := func(m marker) {
		key := p.all[m.at].key
		if ttl, live := c.entries.get(key, start); live && m.at <= hit {
			m.ttl = ttl // a read does not buy a longer lifetime
		}
		c.entries.put(key, m.ttl, start, m.ttl)
	}
	if hit != noHit {
		write(marker{hit, shortTTL})
	}
	for _, m := range p.markers {
		write(m)
	}
}

// An expiring is a map that sheds its expired entries as it grows.
type expiring[K comparable, V any] struct {
	entries map[K]expiringEntry[V]
	sweepAt int
}

type expiringEntry[V any] struct {
	value   V
	expires time.Time
}

func (m *expiring[K, V]) get(key K, now time.Time) (V, bool) {
	e := m.entries[key]
	return e.value, now.Before(e.expires)
}

func (m *expiring[K, V]) put(key K, value V, now time.Time, ttl time.Duration) {
	if m.entries == nil {
		m.entries = map[K]expiringEntry[V]{}
	}
	if len(m.entries) >= m.sweepAt {
		maps.DeleteFunc(m.entries, func(_ K, e expiringEntry[V]) bool { return !now.Before(e.expires) })
		m.sweepAt = 2*len(m.entries) + 1
	}
	m.entries[key] = expiringEntry[V]{value, now.Add(ttl)}
}
