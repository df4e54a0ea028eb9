package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/shirabe-agent/shirabe/store"
)

const (
	maxBodyBytes = 1 << 20
	bodyTime     = 30 * time.Second
)

func (s *server) addRoutes(api huma.API) {
	const get, post, read, run = http.MethodGet, http.MethodPost, store.RightRead, store.RightRun
	on := func(method, path string, right store.Right, id, summary string) route {
		return route{s, api, right, huma.Operation{Method: method, Path: path, OperationID: id, Summary: summary}}
	}
	handle(on(post, "/v1/runs", run, "start-run", "Start a run").queues(), s.start)
	handle(on(get, "/v1/runs", read, "list-runs", "List runs, newest first"), s.list)
	handle(on(get, "/v1/runs/{id}", read, "get-run", "Get a run"), s.get)
	handle(on(http.MethodDelete, "/v1/runs/{id}", run, "delete-run", "Erase a run and its documents"), s.erase)
	handle(on(get, "/v1/runs/{id}/events", read, "follow-run", "Follow a run").gives("text/event-stream"), s.events)
	handle(on(get, "/v1/runs/{id}/report", read, "get-report", "Get the answer with its evidence").gives("text/markdown", "text/html"), s.report)
	handle(on(get, "/v1/runs/{id}/places", read, "list-places", "List the places in documents that an answer rests on"), s.listPlaces)
	handle(on(get, "/v1/runs/{id}/places/{place}", read, "view-place", "Get the text or the sheet at a place"), s.viewPlace)
	handle(on(get, "/v1/runs/{id}/places/{place}/picture", read, "draw-place", "Get a picture of a page").gives("image/png", "image/jpeg"), s.drawPlace)
	handle(on(get, "/v1/runs/{id}/places/{place}/file", read, "download-place", "Download the document").gives("application/octet-stream"), s.downloadPlace)
	handle(on(post, "/v1/runs/{id}/messages", run, "send-message", "Ask a follow-up").queues(), s.followUp)
	handle(on(post, "/v1/runs/{id}/resume", run, "resume-run", "Carry on with a run that stopped short").queues(), s.resume)
	handle(on(post, "/v1/runs/{id}/cancel", run, "cancel-run", "Stop a run"), s.cancel)
	handle(on(post, "/v1/runs/{id}/decisions", store.RightApprove, "decide", "Approve or deny a call").queues(), s.decide)
	handle(on(get, "/v1/approvals", read, "list-approvals", "List the calls that wait for a decision"), s.approvals)
	handle(on(get, "/v1/hand-overs", read, "list-hand-overs", "List the runs that were passed to a person"), s.handOvers)
	handle(on(http.MethodPut, "/v1/runs/{id}/hand-over", store.RightApprove, "close-hand-over", "Mark a hand-over as dealt with, or open it again"), s.setHandOver)
	handle(on(post, "/v1/classify", run, "classify", "Label one text now"), s.classify)
	handle(on(get, "/v1/spend", read, "get-spend", "Add up spending by day, model and agent"), s.spend)
	handle(on(get, "/v1/agents", anyRight, "list-agents", "List the agents and models on offer"), s.agents)
	handle(on(get, "/v1/me", anyRight, "get-me", "Describe the token and its tenant"), s.me)

	const collection, document, curate = "/v1/collections/{name}", "/v1/collections/{name}/documents/{document}", store.RightCurate
	handleForm(on(post, "/v1/uploads", run, "upload", "Upload documents for runs to read"), s.upload)
	handle(on(get, "/v1/uploads/{id}", run, "get-upload", "See whether an upload could be read"), s.getUpload)
	handle(on(get, "/v1/collections", read, "list-collections", "List the collections"), s.listCollections)
	handle(on(get, collection, read, "get-collection", "List a collection's documents"), s.listDocuments)
	handle(on(http.MethodPut, collection, curate, "create-collection", "Make a collection, unless it exists"), s.createCollection)
	handle(on(http.MethodDelete, collection, curate, "delete-collection", "Erase a collection and its documents"), s.deleteCollection)
	handleForm(on(post, collection+"/documents", curate, "add-documents", "Add documents, each in place of any with its name"), s.addDocuments)
	handle(on(http.MethodPatch, document, curate, "set-encoding", "Choose a text file's encoding"), s.setEncoding)
	handle(on(http.MethodDelete, document, curate, "remove-document", "Erase a document"), s.removeDocument)
	describeProblems(api)
}

func newAPI(mux *http.ServeMux) huma.API {
	cfg := huma.DefaultConfig("shirabe", "1")
	// No page of documentation, which would load from elsewhere, and no links to
	// schemas, which would add a field to every run.
	cfg.DocsPath, cfg.SchemasPath, cfg.CreateHooks = "", "", nil
	cfg.Servers = []*huma.Server{{URL: "."}}
	cfg.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	cfg.RejectUnknownQueryParameters = true
	cfg.Transformers = []huma.Transformer{completeProblem}
	format := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: unmarshal}
	cfg.Formats = map[string]huma.Format{"application/json": format, "json": format}
	return humago.New(mux, cfg)
}

// unmarshal refuses text in another encoding, which would be garbled in silence.
func unmarshal(data []byte, v any) error {
	if !utf8.Valid(data) {
		return errors.New("the JSON is not UTF-8")
	}
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), v)
}

// route is an operation and the right that it needs.
type route struct {
	server *server
	api    huma.API
	right  store.Right
	op     huma.Operation
}

// queues marks a route that leaves work for a worker.
func (r route) queues() route {
	r.op.DefaultStatus = http.StatusAccepted
	r.op.Description = "The status is 202 while the run is queued or running, and 200 once it has stopped."
	return r
}

// gives describes a reply that is not JSON.
func (r route) gives(mediaTypes ...string) route {
	content := map[string]*huma.MediaType{}
	for _, t := range mediaTypes {
		content[t] = &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
	}
	r.op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}
	return r
}

// handle is the one way to add a route, so none can be without a token check.
func handle[In, Out any](r route, handler func(context.Context, caller, *In) (*Out, error)) {
	r.op.Security = []map[string][]string{{"token": {}}}
	if r.right != anyRight {
		r.op.Security[0]["token"] = []string{string(r.right)}
	}
	r.op.Middlewares = huma.Middlewares{r.server.require(r.right)}
	r.op.MaxBodyBytes, r.op.BodyReadTimeout = maxBodyBytes, bodyTime
	huma.Register(r.api, r.op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, visitOf(ctx).caller, in)
		if err != nil {
			return nil, problemFor(ctx, err)
		}
		return out, nil
	})
}

// reply is a response that is only a body.
type reply[T any] struct{ Body T }

func replyWith[T any](body T) *reply[T] { return &reply[T]{body} }
