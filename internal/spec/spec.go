// Package spec is the one way from settings to an agent.
//
// A [Spec] says which agent is wanted and what was chosen for it. It is stored
// with each run, so that any process can build the same agent again. An [Env] has
// what the process supplies and never stores: the client, the journal, open
// folders and servers, and the operator's defaults and ceilings. The commands and
// the server fill in the two, and call [Spec.Build].
//
// What sets one kind of agent apart from the others is in its entry in kinds.go.
package spec

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents"
	"github.com/shirabe-agent/shirabe/evidence/report"
	"github.com/shirabe-agent/shirabe/internal/storage"
	"github.com/shirabe-agent/shirabe/internal/stored"
)

// version is that of the specifications that this code writes. Raise it when an
// older program would build the wrong agent from a new one, and have [Decode]
// bring the earlier versions up to date.
//
// Version 0 is the two forms that the first release stored, one from its commands
// and one from its server. Their keys mean the same in version 1.
const version = 1

// Spec is all that it takes to build a run's agent again, in any folder. It never
// holds a secret: keys, proxies and base URLs come from the environment each time.
type Spec struct {
	Version int  `json:"spec_version"`
	Kind    Kind `json:"kind,omitempty"`
	// Settings are those that the user or the caller chose.
	Settings

	// File is the agent file of a [Run]. It is kept whole, so that the run
	// outlives the file.
	File *agents.File `json:"agent,omitempty"`
	// Review and Triage are the input of those kinds.
	Review *ReviewInput `json:"review,omitempty"`
	Triage *TriageInput `json:"triage,omitempty"`

	// Served marks a run that a server accepted. It has no Kind or File, since it
	// runs whichever agent the operator now offers under its name.
	Served bool `json:"served,omitempty"`
	// Customer is who the caller of a served run says that its messages come from.
	// The run's owner is the tenant, which has many customers.
	Customer string `json:"customer,omitempty"`
	// Documents are the uploads that a served run reads.
	Documents []storage.Upload `json:"documents,omitempty"`
	// Collections are those that it reads. Their documents are not stored with it.
	Collections []Collection `json:"collections,omitempty"`

	// Indexed counts the local files that could be searched, and Skipped lists
	// the others, for the report to say.
	Indexed int           `json:"files,omitempty"`
	Skipped []report.Skip `json:"skipped,omitempty"`
}

// Collection is one of a tenant's, as it stood at a run's latest message.
type Collection struct {
	Name string `json:"name"`
	// Offered is set for a folder of the operator's.
	Offered bool `json:"offered,omitempty"`
	// Gone is set if there was no longer any of that name.
	Gone bool `json:"gone,omitempty"`
	// Revision tells the next message whether it has changed.
	Revision storage.Revision `json:"revision,omitzero"`
}

// HasDocuments reports whether a served run has brought uploads or collections.
func (s *Spec) HasDocuments() bool { return len(s.Documents) > 0 || len(s.Collections) > 0 }

// New returns the specification of a run that has yet to begin. file may be nil.
func New(kind Kind, chosen Settings, file *agents.File) Spec {
	if file != nil && chosen.Tools != nil {
		withoutTools := *file
		withoutTools.Tools = nil // a file that names no tools gets the chosen ones
		file = &withoutTools
	}
	return Spec{Version: version, Kind: kind, Settings: chosen, File: file}
}

// NewServed returns the specification of a run that a server has accepted.
func NewServed(chosen Settings, documents []storage.Upload) Spec {
	return Spec{Version: version, Settings: chosen, Served: true, Documents: documents}
}

// The errors of [Decode].
var (
	ErrForeign = errors.New("it was started by another program or by an agent")
	ErrNewer   = errors.New("it was stored by a newer version of shirabe")
)

// Decode returns the specification in a run's data. With an error it returns the
// zero Spec, which can still show the run's answer.
func Decode(data json.RawMessage) (Spec, error) {
	// The version is read alone, since a newer one may give a key another type.
	var header struct {
		Version int `json:"spec_version"`
	}
	if json.Unmarshal(data, &header) == nil && header.Version > version {
		return Spec{}, ErrNewer
	}
	var s Spec
	if json.Unmarshal(data, &s) != nil {
		return Spec{}, ErrForeign
	}
	if _, known := lookup(s.Kind); !known && !s.Served {
		return Spec{}, ErrForeign
	}
	if s.Version == 0 && s.Review != nil && s.Review.Change != nil {
		s.Review.Change.OnePass = true // The first release had no second pass.
	}
	for i, upload := range s.Documents {
		s.Documents[i].Warning = stored.WithoutFlags(upload.Warning) // The first release named one.
	}
	s.Version = version
	return s, nil
}

// Amend applies what was given with a command that carries a stored run on. It
// refuses a change to what the run must keep.
func (s *Spec) Amend(given Spec) error {
	if given.Kind != "" && given.Kind != Run && given.Kind != s.Kind {
		return shirabe.Invalid("the stored run is not %s; carry it on with `shirabe run --continue` and no --agent", given.Kind)
	}
	if given.File != nil && !sameJSON(given.File, s.File) {
		return errFixed("--agent")
	}
	return s.amend(given.Settings)
}

// SameWork reports whether two specifications ask the same of Claude. They may
// differ in their limits, and in what is done with the answer.
func SameWork(a, b Spec) bool {
	a.Limits = b.Limits
	a.FailOn = b.FailOn
	a.Out = b.Out
	return sameJSON(a, b)
}

// sameJSON compares only what is stored of two values.
func sameJSON[T any](a, b T) bool {
	first, err := json.Marshal(a)
	if err != nil {
		return false
	}
	second, err := json.Marshal(b)
	return err == nil && bytes.Equal(first, second)
}
