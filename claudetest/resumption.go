package claudetest

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const resumptionTTL = 24 * time.Hour

// resumptions holds the replies that were cut at max_tokens, by their token.
type resumptions struct {
	mu      sync.Mutex
	byToken expiring[string, remainder]
}

// A remainder is what a resuming request is answered with.
type remainder struct {
	reply Reply
	// blocks is the whole reply, and next the first block that is not complete.
	blocks []Block
	next   int
	// prefix and fields are what the resuming request must not change.
	prefix, fields uint64
}

func (x *exchange) resumptionEnabled() bool { return x.field("resumption", "type").Str == "enabled" }

func (x *exchange) resumptionToken() string { return x.field("resumption", "token").Str }

// checkResumption finds what the request's token stands for, if it has one.
func (x *exchange) checkResumption() {
	if !x.resumptionEnabled() {
		return
	}
	x.reject(!x.model.Resumption, "resumption: this model does not support resumption")
	if x.resumptionToken() == "" {
		if n := len(x.prompt); n > 0 && x.prompt[n-1].role == "assistant" {
			x.fail(invalid("resumption: a request that continues a turn needs its token").withCode("resumption_token_required"))
		}
		return
	}
	store := &x.server.resumptions
	store.mu.Lock()
	defer store.mu.Unlock()
	rest, live := store.byToken.get(x.resumptionToken(), x.start)
	switch {
	case !live:
		x.fail(invalid("resumption: the token is not valid").withCode("resumption_token_invalid"))
	case rest.prefix != x.binding.Prefix || rest.fields != x.fixedFields():
		x.fail(invalid("resumption: the request is not the one that the token is for").withCode("resumption_request_changed"))
	default:
		x.resumed = &rest
	}
}

// fixedFields hashes the betas and the parameters that a resuming request keeps.
func (x *exchange) fixedFields() uint64 {
	sum := hashString(strings.Join(x.req.Betas, ","))
	for _, name := range slices.Sorted(maps.Keys(x.fields)) {
		if !oneOf(name, "messages", "max_tokens", "stream", "resumption", "server_timeout_minutes", "service_tier", "thread", "cache_control") {
			sum = mix(sum, hashString(name+x.fields[name].Raw))
		}
	}
	return sum
}

// canResume reports whether a reply that is cut at max_tokens gets a token.
func (x *exchange) canResume() bool {
	strict := slices.ContainsFunc(x.tools, func(t *tool) bool { return t.strict != nil })
	return x.resumptionEnabled() && !strict && !x.has("output_config", "format")
}

// keepRemainder stores the rest of a reply, and returns its token.
func (x *exchange) keepRemainder(rest remainder) string {
	rest.fields = x.fixedFields()
	token := newID("rsm", x.unique())
	store := &x.server.resumptions
	store.mu.Lock()
	defer store.mu.Unlock()
	store.byToken.put(token, rest, x.server.now(), resumptionTTL)
	return token
}

// resumptionDetails spells the stop_details of a reply that reached max_tokens.
func (res *response) resumptionDetails() string {
	if res.resumptionToken == "" {
		return `{"type":"max_tokens","resumption":{"type":"unavailable"}}`
	}
	return `{"type":"max_tokens","resumption":{"type":"available","token":` + quote(res.resumptionToken) + `}}`
}
