package claudetest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// judgeOpening is how the prompt of a report's judge begins.
const judgeOpening = "You are the fact-checker of a report."

func (r *Request) isForJudge() bool { return strings.HasPrefix(r.System, judgeOpening) }

// Judge sets how the server answers the judge of a report's claims, whose requests
// never reach the script. By default it finds every claim supported, so a test of
// research need not know of it. [Verdicts] makes a function for this.
func (s *Server) Judge(reply func(*Request) Reply) { s.locked(func() { s.judge = reply }) }

// JudgeRequests returns the requests of a report's judge, in order of arrival.
func (s *Server) JudgeRequests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.judgeRequests)
}

func (s *Server) withJudge(script func(*Request) (Reply, error)) func(*Request) (Reply, error) {
	s.judge = Verdicts(func(*Request, string) (string, string) { return "supported", "" })
	return func(r *Request) (Reply, error) {
		if !r.isForJudge() {
			return script(r)
		}
		var judge func(*Request) Reply
		s.locked(func() { judge = s.judge })
		return judge(r), nil
	}
}

// Verdicts returns a function for [Server.Judge] that asks decide about each claim
// in a request. A verdict is "supported", "contradicted", "unsupported" or
// "no_claim". The reason is sent only where the judge is asked for one.
func Verdicts(decide func(r *Request, claim string) (verdict, reason string)) func(*Request) Reply {
	type ruling struct {
		ID      int64   `json:"id"`
		Verdict string  `json:"verdict"`
		Reason  *string `json:"reason,omitempty"`
	}
	return func(r *Request) Reply {
		// A platform with no structured output is shown the schema in the prompt.
		schema := gjson.GetBytes(r.Body, "output_config.format").Raw + r.System
		text := r.Messages[0].Text()
		rulings := []ruling{}
		for _, claim := range gjson.Get(text[max(0, strings.Index(text, "{")):], "claims").Array() {
			verdict, reason := decide(r, claim.Get("text").Str)
			next := ruling{ID: claim.Get("id").Int(), Verdict: verdict}
			if strings.Contains(schema, `"reason"`) {
				next.Reason = &reason
			}
			rulings = append(rulings, next)
		}
		answer, _ := json.Marshal(map[string][]ruling{"claims": rulings}) // Strings and numbers cannot fail.
		return Say(string(answer))
	}
}
