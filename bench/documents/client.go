package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// call decodes the reply, unless into is nil.
func (s *server) call(ctx context.Context, method, path, contentType string, body io.Reader, into any) error {
	req, err := http.NewRequestWithContext(ctx, method, s.url+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+s.token)
	req.Header.Set("Content-Type", contentType)
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	reply, err := io.ReadAll(res.Body)
	switch {
	case res.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s %s: %s", method, path, reply)
	case err != nil || into == nil:
		return err
	}
	return json.Unmarshal(reply, into)
}

// upload returns the id of the first file, if it has one.
func (s *server) upload(ctx context.Context, path string, files ...file) (id string, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, f := range files {
		part, _ := form.CreateFormFile("file", f.name) // a buffer takes all
		_, _ = part.Write(f.content)
	}
	_ = form.Close()
	var reply struct{ Documents []struct{ ID string } }
	if err := s.call(ctx, http.MethodPost, path, form.FormDataContentType(), &body, &reply); err != nil {
		return "", err
	}
	return reply.Documents[0].ID, nil
}

// awaitRead returns once the one collection has been read.
func (s *server) awaitRead(ctx context.Context) error {
	for ; ; time.Sleep(500 * time.Millisecond) {
		var reply struct{ Collections []struct{ Reading int } }
		err := s.call(ctx, http.MethodGet, "/v1/collections", "", nil, &reply)
		if err != nil || reply.Collections[0].Reading == 0 {
			return err
		}
	}
}

// submit starts a run with one value in a field, which is documents or collections.
func (s *server) submit(ctx context.Context, field, value, query string, into any) error {
	body := fmt.Sprintf(`{"agent":"research","task":"What does it say?",%q:[%q]}`, field, value)
	return s.call(ctx, http.MethodPost, "/v1/runs"+query, "application/json", strings.NewReader(body), into)
}

// ask is submit for a run that must find something, and end well.
func (s *server) ask(ctx context.Context, field, value string) error {
	var run shirabe.Result
	if err := s.submit(ctx, field, value, "?wait=1h", &run); err != nil {
		return err
	}
	for _, call := range run.ToolCalls {
		if call.IsError || strings.Contains(call.Result, "still being indexed") {
			return fmt.Errorf("%s gave: %.300s", call.Name, call.Result)
		}
	}
	if run.Status != shirabe.StatusDone || len(run.Citations) == 0 {
		return fmt.Errorf("a run ended as %s with %d citations: %s", run.Status, len(run.Citations), run.Reason)
	}
	return nil
}
