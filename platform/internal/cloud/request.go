// Package cloud holds what the platforms have in common: editing a request on
// its way out, and putting a cloud's errors in the form of the Claude API's.
package cloud

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// Body reads the body of r. The caller puts one back with [SetBody].
func Body(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	defer r.Body.Close()
	body := bytes.NewBuffer(make([]byte, 0, max(0, r.ContentLength)+bytes.MinRead))
	_, err := body.ReadFrom(r.Body)
	return body.Bytes(), err
}

// SetBody gives r a body of known length that can be sent again.
func SetBody(r *http.Request, body []byte) {
	r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
}

// RenameModel replaces the model that r asks for, and returns the new name.
// The other bytes of the body stay as they are, which the cache depends on.
func RenameModel(r *http.Request, rename func(string) string) (string, error) {
	body, err := Body(r)
	if err != nil {
		return "", err
	}
	old := gjson.GetBytes(body, "model").Str
	model := rename(old)
	if model != old {
		body, err = sjson.SetBytes(body, "model", model)
	}
	SetBody(r, body)
	return model, err
}

// SetCredential makes value, in the given header, the only credential of r, so
// that a key for the Claude API does not go to a cloud however it was set.
func SetCredential(r *http.Request, header, value string) {
	DropCredentials(r)
	r.Header.Set(header, value)
}

// DropCredentials removes any key for the Claude API from r.
func DropCredentials(r *http.Request) {
	r.Header.Del("Authorization")
	r.Header.Del("X-Api-Key")
}

// CheckEndpoint reports an endpoint that is set and is not a URL to send to.
// The error does not quote it, since it may hold a password.
func CheckEndpoint(endpoint, variable string) error {
	u, err := url.Parse(endpoint)
	if endpoint != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return fmt.Errorf("the endpoint is not an http or https URL; check Config.Endpoint or %s", variable)
	}
	return nil
}

// IsLabel reports whether s can be one label of a host name. A region or a
// resource that is not could steer a request, and its credential, elsewhere.
func IsLabel(s string) bool {
	return s != "" && strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

// SplitDate splits a model's id such as "claude-haiku-4-5-20251001" before its
// date. An id without one is all name.
func SplitDate(id string) (name, date string) {
	i := strings.LastIndexByte(id, '-')
	date = id[i+1:]
	if i < 0 || len(date) != len("20060102") || strings.Trim(date, "0123456789") != "" {
		return id, ""
	}
	return id[:i], date
}
