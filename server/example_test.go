package server_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
	"github.com/shirabe-agent/shirabe/worker"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A service of your own, with its own agent and tool, serves the API under /ai/.
func ExampleNew() {
	claude := claudetest.NewServer(claudetest.Call("stock", `{"sku":"A-100"}`), claudetest.Say("There are 12."))
	defer claude.Close()
	dir := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)

	type stockIn struct {
		SKU string `json:"sku"`
	}
	stock := shirabe.NewTool("stock", "Count the units of one product.", func(ctx context.Context, in stockIn) (int, error) {
		fmt.Println("counting", in.SKU, "for", shirabe.CallFrom(ctx).Owner)
		return 12, nil
	}, shirabe.ReadOnly())
	clerk := server.Agent{Name: "clerk", New: func(r server.Request) (*shirabe.Agent, error) {
		r.Config.System, r.Config.Tools = "Answer questions about our stock.", []shirabe.Tool{stock}
		return shirabe.New(r.Config)
	}}

	ctx, stop := context.WithCancel(context.Background())
	db := must(store.Open(ctx, filepath.Join(dir, "runs.db")))
	defer db.Close()
	queue := must(worker.NewQueue(ctx, db))
	defer queue.Close()
	catalog := must(server.NewCatalog(ctx, server.CatalogConfig{
		Store: db, Agents: []server.Agent{clerk}, Base: shirabe.Config{BaseURL: claude.URL, MaxCost: 1},
	}))
	defer catalog.Close()

	var working sync.WaitGroup
	w := must(worker.New(worker.Config{Queue: queue, Agent: catalog.Open}))
	working.Go(func() { _ = w.Run(ctx) })
	defer working.Wait()
	defer stop()

	mux := http.NewServeMux()
	mux.Handle("/ai/", http.StripPrefix("/ai", must(server.New(server.Config{Catalog: catalog, Queue: queue, Closing: ctx.Done()}))))

	_, secret, err := db.CreateToken(ctx, store.Token{Tenant: "acme", Rights: []store.Right{store.RightRead, store.RightRun}})
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "/ai/v1/runs?wait=5m", strings.NewReader(`{"agent":"clerk","task":"Is A-100 in stock?"}`))
	req.Header.Set("Authorization", "Bearer "+must(secret, err))
	res := httptest.NewRecorder()
	mux.ServeHTTP(res, req)

	var run shirabe.Result
	err = json.NewDecoder(res.Body).Decode(&run)
	fmt.Println(res.Code, run.Status, must(run.Text, err))
	// Output:
	// counting A-100 for acme
	// 200 done There are 12.
}
