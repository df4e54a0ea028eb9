package claudetest_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/shared"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/tidwall/gjson"
)

// TestVerdictsAgreeWithRecordings sends recorded requests to the fake, which
// must accept those that the API accepted and reject those that it rejected.
func TestVerdictsAgreeWithRecordings(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(shared.Path(t, "recordings"), "*.json"))
	// The fake cannot verify what the real API signed, or count what a recorder left out.
	opaque := regexp.MustCompile(`"(signature|encrypted_content|redacted_thinking|compaction|<MASSIVE_TEXT>)"`)
	srv := always(t, claudetest.Say("Yes"))
	compared := map[int]int{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, exchange := range gjson.GetBytes(data, "exchanges").Array() {
			body, want := exchange.Get("request.body"), int(exchange.Get("response.status").Int())
			path, _, _ := strings.Cut(exchange.Get("request.path").Str, "?")
			model, known := models.Lookup(body.Get("model").Str)
			if path != "/v1/messages" || !known || model.Status == models.Retired || want > http.StatusBadRequest || opaque.MatchString(body.Raw) {
				continue
			}
			w, r := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, path, strings.NewReader(body.Raw))
			// Many recorders strip the headers, so the betas in use are all sent.
			r.Header.Set("anthropic-version", "2023-06-01")
			r.Header.Set("anthropic-beta", bindingBeta+","+thresholdBeta+",task-budgets-2026-03-13,mid-conversation-tool-changes-2026-07-01")
			srv.ServeHTTP(w, r)
			compared[want]++
			if w.Code != want {
				t.Errorf("%s: got %d %.200s, want %d", filepath.Base(file), w.Code, w.Body, want)
			}
		}
	}
	t.Logf("compared, by status: %v", compared)
	equal(t, "both verdicts were compared", compared[http.StatusOK] > 0 && compared[http.StatusBadRequest] > 0, true)
}
