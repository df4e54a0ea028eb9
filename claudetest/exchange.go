package claudetest

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe/models"
	"github.com/tidwall/gjson"
)

const maxBodyBytes = 128 << 20

// An exchange is one request on its way through the server.
type exchange struct {
	body
	server    *Server
	req       *Request
	rules     Rules
	start     time.Time
	model     models.Model
	fallbacks []fallback
	err       *apiError // the first rule that the request breaks

	prompt    []placed // the message blocks from the last compaction on
	facts     facts
	openCalls []string // server calls that have no result yet
	binding   binding  // of a block that comes next
	dropped   []placed // thinking that drop_block removed
	points    points
	resumed   *remainder // of the reply that the request continues
}

func (s *Server) read(w http.ResponseWriter, r *http.Request) (*exchange, *apiError) {
	data := bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), maxBodyBytes)+bytes.MinRead))
	if _, err := data.ReadFrom(http.MaxBytesReader(w, r.Body, maxBodyBytes)); err != nil {
		// If the body broke off instead, nobody is there to read this.
		return nil, tooLarge()
	}
	if limit := s.currentRules().MaxRequestBytes; limit > 0 && data.Len() > limit {
		return nil, tooLarge()
	}
	b, ok := s.decoder.decode(data.Bytes())
	if !ok {
		return nil, invalid("The request body is not valid JSON, or not an object with a list of messages.")
	}
	return &exchange{body: b, server: s, rules: s.currentRules(), req: newRequest(data.Bytes(), r.Header, b), start: s.now()}, nil
}

func (s *Server) serveCount(w http.ResponseWriter, r *http.Request) *apiError {
	x, err := s.read(w, r)
	if err != nil {
		return err
	}
	if err := x.check(x.checkCountable); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, fmt.Sprintf(`{"input_tokens":%d}`, x.points.total()))
	return nil
}

func (s *Server) serveMessage(w http.ResponseWriter, r *http.Request) *apiError {
	x, err := s.read(w, r)
	if err != nil {
		return err
	}
	parent, err := s.threads.resume(x)
	defer s.threads.release(parent)
	s.record(x.req)
	if err != nil {
		return err
	}
	if err := x.check(x.checkOutputLimit, x.checkEnding, x.checkWindow, x.checkGeography); err != nil {
		return err
	}
	hit := s.cache.find(x.points, x.start)
	if err := s.limiter.admit(w.Header(), limitName(x.model), x.points.total()-x.points.tokensAt(hit), x.start); err != nil {
		return err
	}
	res, err := x.answer(hit)
	if err != nil {
		return err
	}

	out := &sender{exchange: x, response: res, last: x.lastCall(res), w: w, gone: r.Context().Done()}
	if res.failure != nil {
		out.wait(res.delay)
		return res.failure
	}
	out.chargeInput()
	out.wait(res.delay)
	s.threads.spend(parent)
	s.cache.store(x.points, res.hit, x.start)
	s.limiter.produce(limitName(x.model), res.usage.output)
	out.send()
	return nil
}

// check applies the API's rules in order, then the extra ones, and stops at the
// first that fails. On the way it works out what the model sees.
func (x *exchange) check(extra ...func()) *apiError {
	steps := []func(){
		x.checkEnvelope, x.findModel, x.checkSpeed, x.checkFallbacks, x.checkThinking, x.checkEffort, x.checkTools, x.checkSchemas,
		x.checkMessages, x.gatherPrompt, x.checkCompaction, x.checkBlocks, x.checkPairing,
		x.checkCitations, x.checkBindings, x.checkResumption, x.placeMarkers, x.checkFeatures, x.checkMedia,
	}
	for _, step := range append(steps, extra...) {
		step()
		if x.err != nil {
			break
		}
	}
	return x.err
}

// fail records err, unless an earlier rule has failed.
func (x *exchange) fail(err *apiError) { x.err = cmp.Or(x.err, err) }

// reject fails with a 400 if broken is set.
func (x *exchange) reject(broken bool, format string, args ...any) {
	if broken {
		x.fail(invalid(format, args...))
	}
}

// needBeta fails if a field is used without any of the betas that unlock it.
func (x *exchange) needBeta(used bool, path string, betas ...string) {
	if used && !slices.ContainsFunc(betas, x.hasBeta) {
		x.fail(notPermitted(path))
	}
}

func (x *exchange) hasBeta(beta string) bool { return slices.Contains(x.req.Betas, beta) }

// field returns a top-level field, or the value at a path inside it.
func (x *exchange) field(name string, path ...string) gjson.Result {
	v := x.fields[name]
	for _, step := range path {
		v = v.Get(step)
	}
	return v
}

// has reports whether a field was sent and is not null.
func (x *exchange) has(name string, path ...string) bool {
	return x.field(name, path...).Type != gjson.Null
}

func (x *exchange) findModel() { x.model, x.err = x.server.lookup(x.req.Model) }

func (x *exchange) checkWindow() {
	x.reject(x.points.total() > x.model.ContextWindow, "prompt is too long: %d tokens > %d maximum", x.points.total(), x.model.ContextWindow)
}
