package otlp

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"net/http"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// A format is how the body of a request is written. The zero value is plain protobuf.
type format struct{ json, gzip bool }

func (f format) describe(header http.Header) {
	header.Set("Content-Type", "application/x-protobuf")
	if f.json {
		header.Set("Content-Type", "application/json")
	}
	if f.gzip {
		header.Set("Content-Encoding", "gzip")
	}
}

// encode writes a TracesData, which the protocol defines with the same fields as
// the export request. The request's own Go type is in a package that imports gRPC.
func (f format) encode(spans []*tracepb.ResourceSpans) ([]byte, error) {
	data := &tracepb.TracesData{ResourceSpans: spans}
	marshal := proto.Marshal
	if f.json {
		spellIDsInHex(data)
		marshal = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal
	}
	body, err := marshal(data)
	if err != nil || !f.gzip {
		return body, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write(body); err != nil {
		return nil, err
	}
	if err := packer.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}

// spellIDsInHex prepares ids for JSON, where the protocol wants them in hex and
// protojson writes all bytes in base64.
func spellIDsInHex(data *tracepb.TracesData) {
	for _, resource := range data.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			for _, span := range scope.Spans {
				span.TraceId = spelledInHex(span.TraceId)
				span.SpanId = spelledInHex(span.SpanId)
				span.ParentSpanId = spelledInHex(span.ParentSpanId)
				for _, link := range span.Links {
					link.TraceId = spelledInHex(link.TraceId)
					link.SpanId = spelledInHex(link.SpanId)
				}
			}
		}
	}
}

// spelledInHex returns the bytes whose base64 is the hex of id. There always are
// such bytes: an id is 16 or 32 hex digits, and each of those is a digit of base64.
func spelledInHex(id []byte) []byte {
	spelled, _ := base64.StdEncoding.DecodeString(hex.EncodeToString(id))
	return spelled
}
