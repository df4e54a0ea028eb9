package check

// The values of [shirabe.Check.Why]. [Explain] puts each into words.
const (
	// With [shirabe.Found].
	WhyCalculated = "calculated" // the figure is the result of a calculation or a query
	WhyOnPage     = "on_page"    // the figure is on the cited page, outside the cited words
	WhyJudged     = "judged"     // code could not tell, and the judge found the sentence supported

	// With [shirabe.NotFound].
	WhyUnknownSource = "unknown_source" // the run was shown no such source
	WhyNotInSource   = "not_in_source"  // the words are in no source
	WhyOtherSource   = "other_source"   // the words are in another source, or on another page
	WhyNegation      = "negation"       // the quotation leaves out a negation, or adds one
	WhyNotInPassage  = "not_in_passage" // the figure is in no passage that its sentence cites
	WhyOtherRow      = "other_row"      // the figure is from another row than its sentence names
	WhyOtherColumn   = "other_column"   // the figure is from another column or year
	WhyUnit          = "unit"           // the source has it in another unit or currency
	WhyScale         = "scale"          // the source has it at another scale
	WhyOtherNumber   = "other_number"   // the source gives another number of the same thing
	WhyOtherResult   = "other_result"   // the calculation or query gave another figure
	WhyOperands      = "operands"       // the figure was calculated from numbers that are in no source
	WhyNotRetrieved  = "not_retrieved"  // the link came from nowhere
	WhyJudge         = "judge"          // the judge found the fault, and [shirabe.Check.Reason] says what it is

	// With [shirabe.NotFound] where that is certain, and otherwise with [shirabe.Unchecked].
	WhySign      = "sign"      // the source writes it with another sign
	WhyWithdrawn = "withdrawn" // the source has it struck out or hidden

	// With [shirabe.Unchecked].
	WhyUncited      = "uncited"       // its sentence cites nothing
	WhyFromQuestion = "from_question" // the figure is the user's own
	WhyElsewhere    = "elsewhere"     // the figure is in the cited source, outside the cited passage
	WhyUnitUnknown  = "unit_unknown"  // the source has the digits, and their unit or scale is not clear
	WhyMisread      = "misread"       // the figure was recognised in a scan, and marked as doubtful
	WhyImplied      = "implied"       // the source does not write the number, and may imply it
	WhyMentioned    = "mentioned"     // a source or the user gave the link, and it was not opened
	WhyNotFetched   = "not_fetched"   // the page of a server-side search could not be fetched
	WhyUnreadable   = "unreadable"    // the source's text is not known, as with a scan or an image
	WhyJudgeFailed  = "judge_failed"  // the judge gave no verdict
	WhyNoMoney      = "no_money"      // the cap left no money for the judge
)

// contradicts reports whether a fault is that the source says otherwise, and not
// that it does not say so.
func contradicts(why string) bool {
	switch why {
	case WhyNegation, WhyOtherRow, WhyOtherColumn, WhyUnit, WhyScale, WhySign, WhyWithdrawn, WhyOtherNumber, WhyOtherResult:
		return true
	}
	return false
}
