package server_test

import (
	"testing"

	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

func TestAReportShowsThePageOfItsOwnUpload(t *testing.T) {
	// The text is 日当は3,000円 and then a word, which each tenant's file has differently.
	rule := func(word string) string {
		return string(pdftest.Pages("BT /Japanese 10 Tf 50 750 Td <65E55F53306F> Tj /Latin 10 Tf (3,000) Tj /Japanese 10 Tf <5186> Tj /Latin 10 Tf ( " + word + ") Tj ET"))
	}
	s := newSite(t)
	acme, globex := s.user("acme"), s.user("globex")
	globex.upload("rules.pdf", rule("under the travel rules of the other company")).documents()
	docs := acme.upload("rules.pdf", rule("under the travel rules of this company")).documents()
	run := "/v1/runs/" + acme.post("/v1/runs?wait=5m", over("research", docs[0].ID)).want(200).run().ID

	acme.get(run+"/report?format=html").want(200, `<img src="data:image/png;base64,`)
	globex.get(run + "/report?format=html").want(404)

	acme.post(run+"/messages?wait=5m", `{"task":"search once more"}`).want(200)
	acme.get(run+"/report").want(200, "# search once more\n\n20", "Checks: ").lacks("[^2]")
	acme.get(run+"/report?all=true").want(200, "# search once more", "[^1]: ", "[^2]: ")
}
