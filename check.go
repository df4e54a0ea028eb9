package shirabe

// CheckKind is what a [Check] looked for.
type CheckKind string

// The kinds of check.
const (
	CheckCitation CheckKind = "citation"
	CheckQuote    CheckKind = "quote"
	CheckLink     CheckKind = "link"
	CheckFigure   CheckKind = "figure"
	// CheckClaim is a whole sentence, or a row of a table, judged by its meaning.
	CheckClaim CheckKind = "claim"
)

// CheckStatus is what a [Check] found.
type CheckStatus string

// The findings of a check. For a claim, [Check.Verdict] says more.
const (
	Found     CheckStatus = "found"
	NotFound  CheckStatus = "not_found"
	Unchecked CheckStatus = "unchecked"
)

// ClaimVerdict is what the evidence makes of a claim.
type ClaimVerdict string

// The verdicts on a claim.
const (
	// Supported goes with [Found].
	Supported ClaimVerdict = "supported"
	// Contradicted means that the evidence says otherwise. It goes with [NotFound].
	Contradicted ClaimVerdict = "contradicted"
	// Unsupported means that the evidence does not say it. It goes with [NotFound].
	Unsupported ClaimVerdict = "unsupported"
	// NotChecked goes with [Unchecked].
	NotChecked ClaimVerdict = "not_checked"
)

// Check is the finding for one claim, citation, quotation, link or figure.
type Check struct {
	Kind   CheckKind   `json:"kind"`
	Text   string      `json:"text"`
	Source string      `json:"source"`
	Status CheckStatus `json:"status"`
	// Start and End locate what was checked in [Result.Text].
	Start int `json:"start"`
	End   int `json:"end"`
	// Verdict is set for a claim.
	Verdict ClaimVerdict `json:"verdict,omitempty"`
	// Why is a short code for the reason behind the status.
	Why string `json:"why,omitempty"`
	// Reason is a judge's own account of a fault, in the language of the claim. A
	// model wrote it, so show it only as text.
	Reason string `json:"reason,omitempty"`
	// Evidence is what bears it out or, for a fault, what the source has instead.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Opinion is a model's view of whether a citation supports its sentence, in
	// runs that were stored before claims had verdicts. It has no bearing on Status.
	Opinion string `json:"opinion,omitempty"`
}

// Evidence is one place that a [Check] rests on: a sentence, a row of a table, a
// calculation or a picture. It holds all that is needed to show it.
type Evidence struct {
	// Source and Page are the Location and Page of a [Source]. A calculation has none.
	Source string `json:"source,omitempty"`
	Page   int    `json:"page,omitempty"`
	// Text is the sentence, the cell or the result.
	Text string `json:"text,omitempty"`
	// Start and End are the figure or the quoted words within Text, if End is not zero.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
	// Table is set for a row, and has only that row. Of a wide table it has only
	// the columns that matter.
	Table *Table `json:"table,omitempty"`
	// Column is the index in Table of the cell, if Text is not empty.
	Column int `json:"column,omitempty"`
	// Boxes are where the sentence, the cell or the row is printed on the page of a PDF.
	Boxes []Box `json:"boxes,omitempty"`
	// Picture is set if it was read from the [Source.Picture] of that source.
	Picture bool `json:"picture,omitempty"`
	// Formula is the expression or the query that gave Text.
	Formula string `json:"formula,omitempty"`
	// Inputs are where the figures in an expression stand.
	Inputs []Evidence `json:"inputs,omitempty"`
}

// Verdict is what [Config.Check] makes of an answer.
type Verdict struct {
	Checks []Check
	// Repair, if not empty, is sent to Claude for another answer. That happens
	// once for each message, and not while the run is wrapping up.
	Repair string
}
