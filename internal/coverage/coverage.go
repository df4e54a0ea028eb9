// Package coverage is what the file tools note with each call: what they showed,
// and what they could not read. Later calls and the report go by it.
package coverage

import "encoding/json"

// A Record is the record of one tool call. It is stored with the run, so add
// fields, and never rename one.
type Record struct {
	// Shown lists the files that text was sent from, each with its page if it has pages.
	Shown []string `json:"shown,omitempty"`
	// Unread lists files that could not be read, or not all of.
	Unread []Gap `json:"unread,omitempty"`
	// Folder is set by a search of all the files.
	Folder *Count `json:"folder,omitempty"`
}

// InPart starts the reason of a [Gap] if the rest of the file was read.
const InPart = "in part: "

// A Gap is a file that was not read, and why.
type Gap struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Count is how many files were searched, and how many had yet to be indexed.
type Count struct {
	Searched int `json:"searched"`
	Pending  int `json:"pending,omitempty"`
}

type wrapped struct {
	Files Record `json:"files"`
}

// JSON returns r as the record of a call.
func (r Record) JSON() json.RawMessage {
	data, _ := json.Marshal(wrapped{r}) // it has only strings and numbers
	return data
}

// Parse returns what [Record.JSON] wrote. That of any other tool is empty.
func Parse(record json.RawMessage) Record {
	var w wrapped
	if json.Unmarshal(record, &w) != nil {
		return Record{}
	}
	return w.Files
}
