package review_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/review"
	"github.com/shirabe-agent/shirabe/claudetest"
)

const diff = `--- a/cart.go
+++ b/cart.go
@@ -7,2 +7,3 @@
 func average(total, items int) int {
+	return total / items
 }
`

// Claude's reply is scripted, and has the wrong line. The report has the right one.
// The script has no reply for a second pass, so that is left out.
func Example() {
	srv := claudetest.NewServer(claudetest.Say(`{"findings": [{"path": "cart.go", "line": 7, "severity": "high",
		"title": "Division by zero", "detail": "An empty cart panics.", "code": "return total / items", "fix": "Return 0 if items is 0."}]}`))
	defer srv.Close()

	ctx := context.Background()
	change, err := review.FromDiff(ctx, strings.NewReader(diff), review.Options{})
	if err != nil {
		log.Fatal(err)
	}
	change.OnePass = true
	reviewer, err := review.New(review.Config{Agent: shirabe.Config{BaseURL: srv.URL, APIKey: "test"}, Change: change})
	if err != nil {
		log.Fatal(err)
	}
	defer reviewer.Close()
	report, err := reviewer.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(report.Text(), report.Annotations())
	// Output:
	// HIGH cart.go:8: Division by zero
	//   > return total / items
	//   | An empty cart panics.
	//   | Fix: Return 0 if items is 0.
	//
	// 1 finding in 1 file reviewed.
	// ::error file=cart.go,line=8,title=Division by zero::An empty cart panics.%0A%0AFix: Return 0 if items is 0.
}
