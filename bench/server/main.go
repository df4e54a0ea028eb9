// Command server measures a real "shirabe serve" process against a simulated API:
// how soon an idle server starts a run, its memory with many streaming runs that
// each have a listener, and what /v1/classify adds meanwhile. It needs Linux.
//
//	go build ./cmd/shirabe && go run ./bench/server -binary ./shirabe
//
// With -flood and a folder of long PDFs, it measures instead how long one tenant's
// small run takes while another floods the readers, the uploads and the queue.
package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	binary := flag.String("binary", "./shirabe", "the command to measure")
	db := flag.String("db", "", "the URL of an empty PostgreSQL database (default: a new SQLite file)")
	runs := flag.Int("runs", 1000, "how many runs stream at once")
	gap := flag.Duration("gap", 200*time.Millisecond, "the time between two pieces of each run's text")
	samples := flag.Int("samples", 500, "how many texts to classify")
	flood := flag.String("flood", "", "measure fairness, with the twenty largest PDFs in this `folder`")
	flag.Parse()
	var err error
	if *flood != "" {
		err = measureFlood(*binary, *db, *flood)
	} else {
		err = measure(*binary, *db, *runs, *samples, *gap)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(binary, db string, runs, samples int, gap time.Duration) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	api := newModel(gap)
	defer api.Close()
	s, err := startServer(ctx, binary, db, api.URL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	fmt.Printf("idle: %d MB resident\n", s.megabytes("VmRSS"))

	cpu := s.cpu()
	starts, err := timeStarts(ctx, s, api)
	if err != nil {
		return err
	}
	fmt.Println("from sending a run to its request reaching the API:", spread(starts))
	fmt.Println("  the server's CPU time for each whole run:", (s.cpu()-cpu)/time.Duration(len(starts)))
	cpu = s.cpu()
	quiet, _, err := timeClassify(ctx, s, api, 100)
	if err != nil {
		return err
	}
	fmt.Println("classify, idle:", spread(quiet))
	fmt.Println("  the server's CPU time for each:", (s.cpu()-cpu)/time.Duration(len(quiet)))

	c := &crowd{failed: make(chan error, runs)}
	if err := c.gather(ctx, s, runs); err != nil {
		return err
	}
	close(api.flow)
	time.Sleep(2 * time.Second)
	began, cpu, events := time.Now(), s.cpu(), c.events.Load()
	busy, direct, err := timeClassify(ctx, s, api, samples)
	if err != nil {
		return err
	}
	took := time.Since(began).Seconds()
	if len(c.failed) > 0 {
		return <-c.failed
	}
	events, cpu = c.events.Load()-events, s.cpu()-cpu
	fmt.Printf("%d runs streaming for %.0f s: %.0f live events a second, %.2f cores, %d MB resident at the peak\n",
		runs, took, float64(events)/took, cpu.Seconds()/took, s.megabytes("VmHWM"))
	fmt.Println("classify, meanwhile:", spread(busy))
	fmt.Println("  the simulated model alone:", spread(direct))
	return nil
}

func timeStarts(ctx context.Context, s *server, api *model) (times []time.Duration, err error) {
	for range 100 {
		time.Sleep(50 * time.Millisecond)
		sent := time.Now()
		var run struct{ Status string }
		if err := s.post(ctx, "/v1/runs?wait=1m", `{"agent":"research","task":"Answer at once."}`, &run); err != nil {
			return nil, err
		} else if run.Status != "done" {
			return nil, fmt.Errorf("a run ended as %s", run.Status)
		}
		times = append(times, api.lastAsked.Load().Sub(sent))
	}
	return times, nil
}

// timeClassify times whole round trips: through the server, and in turn with them
// straight to the simulated model, which shows what a busy machine adds by itself.
func timeClassify(ctx context.Context, s *server, api *model, samples int) (through, direct []time.Duration, err error) {
	for i := range samples {
		text := fmt.Sprintf("I was charged twice for order %d.", i)
		time.Sleep(10 * time.Millisecond)
		sent := time.Now()
		var answer struct{ Label string }
		if err := s.post(ctx, "/v1/classify", `{"text":"`+text+`","labels":["billing","bug","shipping"]}`, &answer); err != nil {
			return nil, nil, err
		} else if answer.Label != "billing" {
			return nil, nil, fmt.Errorf("the label is %q", answer.Label)
		}
		through = append(through, time.Since(sent))

		time.Sleep(10 * time.Millisecond)
		sent = time.Now()
		if err := api.ask(ctx, text); err != nil {
			return nil, nil, err
		}
		direct = append(direct, time.Since(sent))
	}
	return through, direct, nil
}

func spread(times []time.Duration) string {
	slices.Sort(times)
	at := func(share float64) float64 { return times[int(share*float64(len(times)-1))].Seconds() * 1000 }
	return fmt.Sprintf("median %.1f ms, p99 %.1f ms, slowest %.1f ms (n=%d)", at(0.5), at(0.99), at(1), len(times))
}

// crowd is the listeners.
type crowd struct {
	events atomic.Int64
	failed chan error
}

// gather starts runs, and returns once each one's listener has had live text.
func (c *crowd) gather(ctx context.Context, s *server, runs int) error {
	var waiting sync.WaitGroup
	for range runs {
		var run struct{ ID string }
		if err := s.post(ctx, "/v1/runs", `{"agent":"research","task":"`+longTask+`"}`, &run); err != nil {
			return err
		}
		waiting.Add(1)
		heard := sync.OnceFunc(waiting.Done)
		go func() {
			defer heard()
			c.failed <- c.listen(ctx, s, run.ID, heard)
		}()
	}
	waiting.Wait()
	return nil
}

// listen always returns an error, since no stream should end while it is measured.
func (c *crowd) listen(ctx context.Context, s *server, id string, heard func()) error {
	res, err := s.send(ctx, http.MethodGet, "/v1/runs/"+id+"/events", "")
	if err != nil {
		return err
	}
	defer res.Body.Close()
	lines := bufio.NewScanner(res.Body)
	for lines.Scan() {
		if bytes.Equal(lines.Bytes(), []byte("event: text")) {
			c.events.Add(1)
			heard()
		}
	}
	return cmp.Or(lines.Err(), errors.New("a stream ended too soon"))
}

func (s *server) post(ctx context.Context, path, body string, into any) error {
	res, err := s.send(ctx, http.MethodPost, path, body)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	return json.NewDecoder(res.Body).Decode(into)
}
