package claudetest

import (
	"net/http"
	"slices"
	"strings"
)

// Rules are the API's rules that differ from one account or platform to another.
// The zero value is the Claude API, with an account that restricts nothing.
type Rules struct {
	// Workspace makes the key one that is not tied to a workspace: every request
	// must name this one in the anthropic-workspace-id header.
	Workspace string
	// InferenceGeo is the inference_geo that every message must ask for.
	InferenceGeo string

	// ForbidStructuredOutput and ForbidWebSearch refuse those features as Google
	// Cloud's organisation policy does by default.
	ForbidStructuredOutput, ForbidWebSearch bool
	// NoStructuredOutput lists the models whose requests cannot have
	// output_config.format or a strict tool at all, as some on Bedrock cannot.
	NoStructuredOutput []string
	// MaxOptionalFields is how many optional properties the schemas of a request
	// can have and still compile. Users report from 10 to 12. Zero means the 24
	// that is documented.
	MaxOptionalFields int

	// MaxImageBytes limits the base64 of an image, and MaxRequestBytes a request.
	// Zero means 10 MB and 128 MiB.
	MaxImageBytes, MaxRequestBytes int
}

// SetRules replaces the server's rules, from the next request on.
func (s *Server) SetRules(rules Rules) { s.locked(func() { s.rules = rules }) }

func (s *Server) currentRules() Rules {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.rules
}

func (r Rules) checkWorkspace(h http.Header) *apiError {
	switch named := h.Get("anthropic-workspace-id"); {
	case r.Workspace == "" || named == r.Workspace:
		return nil
	case named == "":
		return invalid("anthropic-workspace-id is required when authenticating with an identity-linked API key; send the id of the workspace this request acts in.")
	default:
		return &apiError{status: http.StatusNotFound, message: "Workspace `" + named + "` not found."}
	}
}

func (x *exchange) checkGeography() {
	if required := x.rules.InferenceGeo; required != "" && x.field("inference_geo").Str != required {
		x.fail(invalid("This request must say where inference runs.").withCode("inference_geo_required"))
	}
}

func (x *exchange) searchesWeb() bool {
	return slices.ContainsFunc(x.tools, func(t *tool) bool { return strings.HasPrefix(t.kind, "web_search_") })
}

// checkFeatures refuses what the platform lacks or the organisation forbids.
func (x *exchange) checkFeatures() {
	const policy = "Organization Policy constraint constraints/vertexai.allowedPartnerModelFeatures violated " +
		"for `projects/1` attempting to use a disallowed feature %s for Partner model %s."
	hasFormat := x.has("output_config", "format")
	strictTool := slices.IndexFunc(x.tools, func(t *tool) bool { return t.strict != nil })
	x.reject(x.rules.ForbidStructuredOutput && (hasFormat || strictTool >= 0), policy, "structured_outputs", x.model.ID)
	x.reject(x.rules.ForbidWebSearch && x.searchesWeb(), policy, "web_search", x.model.ID)
	if slices.Contains(x.rules.NoStructuredOutput, x.model.ID) {
		x.reject(hasFormat, "output_config.format: Extra inputs are not permitted")
		x.reject(strictTool >= 0, "tools.%d.custom.strict: Extra inputs are not permitted", strictTool)
	}
}

// checkCountable refuses a count of tokens that involves a tool which the API runs.
func (x *exchange) checkCountable() {
	for _, t := range x.tools {
		onServer := strings.HasPrefix(t.kind, "web_") || strings.HasPrefix(t.kind, "code_execution_")
		x.reject(onServer, "Server tools are not supported in the count_tokens endpoint: %s.", t.kind)
	}
}
