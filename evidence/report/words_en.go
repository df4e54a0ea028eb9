package report

import (
	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/evidence/check"
)

func english() *words {
	return &words{
		lang: "en", dateLayout: "2006-01-02 15:04 MST",
		space: " ", comma: ", ", colon: ": ", period: ".", quoted: "“%s”", warning: " (⚠ %s)",

		report:       "Research report",
		checks:       "Checks",
		missing:      "What is missing",
		unread:       "What was not read",
		sources:      "Sources",
		calculations: "Calculations",
		opinion:      "A model's opinion",
		steps:        "Steps taken",

		claims:         plural{"%d claim", "%d claims"},
		allSupported:   plural{"%d of 1 claim is supported", "all %d claims are supported"},
		someFail:       plural{"%d of %s is not supported", "%d of %s are not supported"},
		someUnchecked:  plural{"%d of %s was not checked", "%d of %s were not checked"},
		otherDoubts:    plural{"%d citation, link or figure is in doubt", "%d citations, links or figures are in doubt"},
		onlyWords:      "only words were compared",
		nothingChecked: "this answer was not checked",
		ofTotal:        "%d of %d found",
		counted:        "%d %s",
		judgedMethod:   "A program compared the figures, quotations and links with the sources, and a model judged each claim against its evidence.",
		comparedMethod: "A program compared the answer with its sources, and no model judged its meaning. “Found” means that the words or the figure are there, not that they prove the claim.",
		judged:         "A model was asked whether each passage supports its sentence. Citations read: %d. Judged to support it: %d. This is an opinion, not a check, and it can be wrong.",
		notJudged:      "A model was asked whether each passage supports its sentence, and gave no answer. The checks are not affected.",

		caught:   "Caught in the first draft",
		sentBack: "The checks sent it back, and Claude wrote the answer again.",

		stoppedAt:      "The research stopped at %s. This is the work so far, and it may be incomplete.",
		unfinished:     "The research did not finish (%s). This is the work so far.",
		nothingFound:   "Nothing was found. No source was retrieved, so nothing here rests on evidence.",
		nothingCited:   "This answer cites no source.",
		someRecognised: "Some of the evidence was read from a scan by OCR, which can misread a figure. Compare it with the original.",
		recognised:     "read by OCR",
		someUnread:     plural{"%d document was not read, or not all of it. It is listed below.", "%d documents were not read, or not all of them. They are listed below."},
		someGone: plural{
			"The original of %s is gone: it was removed or replaced after this answer. What is quoted is as it was read.",
			"The originals of %s are gone: they were removed or replaced after this answer. What is quoted is as it was read.",
		},

		denied:      "not allowed",
		notStarted:  "not started",
		cutOff:      "cut short by %s",
		noAnswer:    "no answer came back",
		failed:      "failed",
		searched:    "Files searched: %d. Skipped: %d.",
		pending:     "%d more were still being indexed at the last search of the whole folder.",
		consulted:   "Sources seen: %d. Cited: %d.",
		more:        "and %d more",
		noted:       "A note was sent to Claude",
		usage:       "%s · turns: %d · tokens in: %s (%.0f%% cached) · tokens out: %s · run %s",
		seconds:     "%.1f s",
		estimate:    "about %s",
		unconfirmed: " + $%.4f unconfirmed",

		undated:       "undated",
		page:          "p. %s",
		pageList:      "pp. %s",
		citedIn:       "cited in %s",
		note:          "Passage %d",
		close:         "Close",
		hint:          "Select a number to see its evidence.",
		calculation:   "Calculation",
		queryOf:       "Query of %s",
		input:         "Input",
		fromPicture:   "Read from a picture",
		pictureOfPage: "The original page, with the place marked",
		sourceHas:     "In the source",
		originalGone:  "the original is gone",
		supportedNote: "Passage %d, supported",
		open:          "Open %s",
		modelWrites:   "In Claude's words",

		verdicts: map[shirabe.ClaimVerdict]string{
			shirabe.Supported: "Supported", shirabe.Contradicted: "Contradicted", shirabe.Unsupported: "Unsupported", shirabe.NotChecked: "Not checked",
		},
		endings: map[shirabe.Status]string{
			shirabe.StatusQueued: "queued", shirabe.StatusRunning: "running", shirabe.StatusFailed: "failed", shirabe.StatusRefused: "refused",
			shirabe.StatusWaiting: "waiting", shirabe.StatusCanceled: "cancelled", shirabe.StatusInterrupted: "interrupted",
		},
		omissions: map[omission]string{
			fileGone:    "The page is not shown: the original is gone, or cannot be opened.",
			fileChanged: "The page is not shown: the file has changed since it was read.",
			notDrawable: "The picture could not be drawn.",
			noRoom:      "The picture is left out, to keep this report small.",
		},
		kinds: map[shirabe.CheckKind]string{
			shirabe.CheckCitation: "Citations", shirabe.CheckQuote: "Quotations", shirabe.CheckFigure: "Figures", shirabe.CheckLink: "Links",
		},
		statuses: map[shirabe.CheckStatus]string{shirabe.Found: "Found", shirabe.NotFound: "Not found", shirabe.Unchecked: "Unchecked"},
		limits: map[string]string{
			"": "a limit", "max_cost": "the spending cap", "max_turns": "the turn limit", "max_tool_calls": "the limit on tool calls",
			"max_tokens": "the limit on the length of a reply", "timeout": "the time limit", "context_window": "the end of the context window",
			"no_progress": "the limit on repeated steps",
		},
		opinions: map[string]string{check.Partly: "only partly supported", check.Unsupported: "not supported"},
	}
}
