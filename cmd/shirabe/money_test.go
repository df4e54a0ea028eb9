//go:build unix

package main

import (
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/dbtest"
	"github.com/shirabe-agent/shirabe/store"
)

// A tenant has a monthly cap and a token, on a server whose web research is simulated.
type tenant struct {
	*user
	service service
	token   string
}

func newTenant(t *testing.T, dsn string, monthlyCap float64, reply func(*ct.Request) ct.Reply) *tenant {
	u := userOf(t, ct.NewServerFunc(reply)).with("SHIRABE_DB=" + dsn)
	token := u.run(0, "token", "create", "--tenant=acme", fmt.Sprint("--monthly-cap=", monthlyCap)).stdout
	return &tenant{user: u, service: u.listening("serve"), token: strings.TrimSpace(token)}
}

// researched is a reply that searches the web, and then waits for release.
func researched(release <-chan struct{}) ct.Reply {
	hit := ct.Hit{URL: "https://example.com/ferries", Title: "Ferries", Text: "The ferry leaves at nine."}
	return ct.Turn(ct.WebSearch("ferry times", hit), ct.Hold(release), ct.CiteWeb("The ferry leaves at nine.", hit.URL, hit.Text))
}

const researchRun = `{"agent":"research","task":"When does the ferry leave?"}`

// research starts a run, and returns its path.
func (n *tenant) research() string {
	n.t.Helper()
	return "/v1/runs/" + n.service.call(http.StatusAccepted, n.token, "/v1/runs", researchRun).result().ID
}

func (n *tenant) get(path string) output {
	n.t.Helper()
	return n.service.call(http.StatusOK, n.token, path, "")
}

// startResearch returns the paths of so many runs, once each has made its search.
func (n *tenant) startResearch(count int) (runs []string) {
	n.t.Helper()
	before := n.api.Bill().Searches
	for range count {
		runs = append(runs, n.research())
	}
	eventually(n.t, func() bool { return n.api.Bill().Searches >= before+count }, &n.service.stderr)
	return runs
}

func (n *tenant) wantDone(runs []string) {
	n.t.Helper()
	for _, run := range runs {
		equal(n.t, "the status", n.get(run+"?wait=1m").result().Status, shirabe.StatusDone)
	}
}

// month returns the tenant's month, once it has checked that the runs, cost,
// token limits and /v1/spend all give the same two figures.
func (n *tenant) month() store.Month {
	n.t.Helper()
	api := decode[struct {
		store.Month
		Rows []store.CostRow
	}](n.get("/v1/spend"))
	same := func(where string, billed, unconfirmed float64) {
		n.t.Helper()
		if math.Abs(billed-api.Billed) > 1e-6 || math.Abs(unconfirmed-api.Unconfirmed) > 1e-6 {
			n.t.Errorf("%s has $%g billed and $%g unconfirmed, but the month is %+v", where, billed, unconfirmed, api.Month)
		}
	}
	for where, rows := range map[string][]store.CostRow{"/v1/spend": api.Rows, "cost": decode[[]store.CostRow](n.run(0, "cost", "--json"))} {
		var total store.CostRow
		for _, row := range rows {
			total.Add(row)
		}
		same(where, total.Cost, total.Unconfirmed)
	}
	var listed, read shirabe.Spend
	for _, run := range decode[[]shirabe.RunInfo](n.run(0, "runs", "--json", "--limit=100")) {
		listed = listed.Add(shirabe.Spend{Cost: run.Cost, Unconfirmed: run.Unconfirmed})
		res := n.get("/v1/runs/" + run.ID).result()
		read = read.Add(res.Spend())
	}
	same("the list of runs", listed.Cost, listed.Unconfirmed)
	same("the sum of the runs", read.Cost, read.Unconfirmed)
	limits := decode[[]store.Month](n.run(0, "token", "limits", "acme", "--json"))[0]
	same("token limits", limits.Billed, limits.Unconfirmed)
	same("the sum", api.Spent-api.Unconfirmed, api.Spent-api.Billed)
	n.t.Logf("the API billed $%.4f; the month has $%.4f billed and $%.4f unconfirmed", n.api.Bill().Dollars, api.Billed, api.Unconfirmed)
	return api.Month
}

func sqliteFile(t *testing.T) string { return filepath.Join(t.TempDir(), "runs.db") }

func TestThirtyCancelledRunsLeaveMostOfTheMonth(t *testing.T) {
	t.Parallel()
	n := newTenant(t, sqliteFile(t), 20, func(*ct.Request) ct.Reply { return researched(make(chan struct{})) })
	for range 30 {
		n.service.call(http.StatusOK, n.token, n.startResearch(1)[0]+"/cancel", "{}")
	}
	month := n.month()
	if month.Spent >= 5 || month.Spent < n.api.Bill().Dollars || month.Unconfirmed == 0 {
		t.Errorf("the month is %+v, for a bill of $%g", month, n.api.Bill().Dollars)
	}

	unconfirmed := fmt.Sprintf("$%.2f", month.Unconfirmed)
	contains(t, n.run(0, "cost").stdout, "UNCONFIRMED", unconfirmed)
	contains(t, n.run(0, "token", "limits").stdout, "UNCONFIRMED", unconfirmed)
	last := n.run(0, "show", "last", "--json").result()
	contains(t, n.run(0, "show", "last").stdout, fmt.Sprintf("$%.4f + $%.4f unconfirmed", last.Cost, last.Unconfirmed))
	n.service.terminate()
}

func TestSIGTERMWithFortyRunsCostsOnlyTheirBill(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	n := newTenant(t, sqliteFile(t), 200, func(*ct.Request) ct.Reply { return researched(release) })
	runs := n.startResearch(40)
	events := n.service.request(http.StatusOK, n.token, runs[0]+"/events", "")
	if err := n.service.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	n.service.readAll(events) // the stream ends when the server begins to stop
	time.Sleep(time.Second)
	close(release)
	n.service.exits(0)

	n.service = n.listening("serve")
	n.wantDone(runs)
	equal(t, "the searches", n.api.Bill().Searches, 40)
	if month, bill := n.month(), n.api.Bill().Dollars; math.Abs(month.Spent-bill) > 1e-6 {
		t.Errorf("the month is %+v, for a bill of $%g", month, bill)
	}
	n.service.terminate()
}

// The runs reserve the whole month between them, so they can finish only if the
// dead worker's reservations are freed.
func TestAKilledWorkersReservationsAreFreed(t *testing.T) {
	dbtest.OnEach(t, func(t *testing.T, dsn string) {
		var killed atomic.Bool
		free := make(chan struct{})
		close(free)
		n := newTenant(t, dsn, 20, func(*ct.Request) ct.Reply {
			if killed.Load() {
				return researched(free)
			}
			return researched(make(chan struct{}))
		})
		runs := append(n.startResearch(8), n.research(), n.research(), n.research(), n.research())
		if err := n.service.cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		n.service.exits(-1)
		killed.Store(true)

		n.service = n.listening("serve")
		n.wantDone(runs)
		if month, bill := n.month(), n.api.Bill().Dollars; month.Spent < bill || month.Spent > 10 {
			t.Errorf("the month is %+v, for a bill of $%g", month, bill)
		}
		n.service.terminate()
	})
}

func TestTheMonthIsNamed(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	n := newTenant(t, sqliteFile(t), 0.13, func(r *ct.Request) ct.Reply {
		if r.Turn() == 0 {
			return ct.Turn(ct.Hold(release), ct.ToolUse("calculate", `{"expression":"6*7"}`))
		}
		return ct.Say("It leaves at nine.")
	})
	month := time.Now().UTC().Format("January 2006")
	refusal := n.service.call(http.StatusPaymentRequired, n.token, "/v1/runs", researchRun).stdout
	contains(t, refusal, "has $0.13 left of its monthly cap of $0.13 for "+month, "the first request needs $")
	contains(t, n.get("/v1/runs").stdout, `"runs":[]`)

	n.run(0, "token", "limits", "acme", "--monthly-cap=20")
	run := n.research()
	n.service.reaches(n.api, 1)
	n.run(0, "token", "limits", "acme", "--monthly-cap=0.01")
	close(release)
	stopped := n.get(run + "?wait=1m")
	equal(t, "the reason", stopped.result().Reason, "max_cost")
	for _, text := range []string{stopped.stdout, n.get(run + "/events").stdout, n.run(0, "show", "last").stdout} {
		contains(t, text, "monthly cap of tenant", month)
	}
	contains(t, n.service.call(http.StatusPaymentRequired, n.token, run+"/messages", `{"task":"And back?"}`).stdout, month)
	n.service.terminate()
}

func TestResearchOutlastsThreeLostRequests(t *testing.T) {
	t.Parallel()
	free := make(chan struct{})
	close(free)
	t.Run("overloads", func(t *testing.T) {
		t.Parallel()
		lost := ct.Say("The fer").ErrorEvent("overloaded_error")
		contains(t, newUser(t, lost, lost, lost, researched(free)).run(0, "research", "When?").stdout, "at nine")
	})
	t.Run("Ctrl-C", func(t *testing.T) {
		t.Parallel()
		lost := ct.Say("The fer").Stall()
		u, command := newUser(t, lost, lost, lost, researched(free)), []string{"research", "When?"}
		for i := range 3 {
			p := u.start(command...)
			p.reaches(u.api, i+1)
			if err := p.cmd.Process.Signal(syscall.SIGINT); err != nil {
				t.Fatal(err)
			}
			command = p.exits(130).advice("resume")
		}
		done := u.run(0, command...)
		contains(t, done.stdout, "at nine")
		contains(t, done.stderr, "unconfirmed")
	})
}
