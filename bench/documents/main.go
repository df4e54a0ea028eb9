// Command documents measures what it costs a real "shirabe serve" process to answer
// many questions about the same documents, against a simulated API. It needs Linux.
//
//	go build ./cmd/shirabe
//	go run ./bench/documents -filing 3M_2018_10K.pdf
//	go run ./bench/documents -csv 47 -runs 30
//	go run ./bench/documents -collection 10000
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"golang.org/x/sync/errgroup"
)

func main() {
	var b bench
	flag.StringVar(&b.binary, "binary", "./shirabe", "the command to measure")
	flag.IntVar(&b.runs, "runs", 10, "how many questions to ask")
	filing := flag.String("filing", "", "compare one question about the PDF at this `path` with many")
	csv := flag.Int("csv", 0, "ask all at once about a CSV file of this many `MB`")
	queries := flag.Bool("query", true, "with -csv, have each run query the file as well as search it")
	collection := flag.Int("collection", 0, "ask about a collection of this many `documents`")
	flag.Parse()

	var err error
	b.cacheDir, err = os.MkdirTemp("", "shirabe-bench-")
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	switch {
	case *filing != "":
		err = b.measureFiling(ctx, *filing)
	case *csv > 0:
		err = b.measureCSV(ctx, *csv, *queries)
	case *collection > 0:
		err = b.measureCollection(ctx, *collection)
	default:
		flag.Usage()
	}
	_ = os.RemoveAll(b.cacheDir) // it is only temporary
	if err != nil {
		log.Fatal(err)
	}
}

type bench struct {
	binary string
	runs   int
	// cacheDir outlasts each server, so that only the first compiles the PDF reader.
	cacheDir string
}

// atOnce calls ask count times, with at most limit calls under way.
func atOnce(count, limit int, ask func() error) error {
	var group errgroup.Group
	group.SetLimit(limit)
	for range count {
		group.Go(ask)
	}
	return group.Wait()
}

// measureFiling starts a new server for each case. Each question uploads the file again.
func (b bench) measureFiling(ctx context.Context, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	api := newModel(1, call{"search_files", `{"query":"capital expenditure"}`}, call{"read_file", `{"path":"filing.pdf#page=60","limit":60}`})
	defer api.Close()
	cpuOf := func(runs, limit int) (cpu time.Duration, err error) {
		err = b.withServer(ctx, api.URL, func(s *server) error {
			idle := s.cpu()
			err := atOnce(runs, limit, func() error {
				id, err := s.upload(ctx, "/v1/uploads", file{"filing.pdf", content})
				if err != nil {
					return err
				}
				return s.ask(ctx, "documents", id)
			})
			cpu = s.cpu() - idle
			return err
		})
		return cpu, err
	}
	if _, err := cpuOf(1, 1); err != nil {
		return err
	}
	for range 3 {
		var cpu [3]time.Duration
		for i, c := range []struct{ runs, limit int }{{1, 1}, {b.runs, 1}, {b.runs, b.runs}} {
			cpu[i], err = cpuOf(c.runs, c.limit)
			if err != nil {
				return err
			}
		}
		fmt.Printf("CPU: one run %v; %d in turn %v (%.2f times); %[2]d at once %[5]v (%.2[6]f times)\n",
			cpu[0], b.runs, cpu[1], cpu[1].Seconds()/cpu[0].Seconds(), cpu[2], cpu[2].Seconds()/cpu[0].Seconds())
	}
	return nil
}

func (b bench) measureCSV(ctx context.Context, megabytes int, queries bool) error {
	calls := []call{{"search_files", `{"query":"Osaka kettle"}`}}
	if queries {
		calls = append(calls, call{"query_tables", `{"sql":"DESCRIBE sales"}`}, call{"query_tables", `{"sql":"SELECT city, sum(yen) FROM sales GROUP BY 1"}`})
	}
	api := newModel(b.runs, calls...)
	defer api.Close()
	return b.withServer(ctx, api.URL, func(s *server) error {
		id, err := s.upload(ctx, "/v1/uploads", file{"sales.csv", sales(megabytes * 1e6)})
		if err == nil {
			err = atOnce(b.runs, b.runs, func() error { return s.ask(ctx, "documents", id) })
		}
		fmt.Println(s.usage())
		return err
	})
}

func (b bench) measureCollection(ctx context.Context, count int) error {
	const filesPerRequest = 100
	api := newModel(1, call{"search_files", `{"query":"Osaka kettle 7"}`})
	defer api.Close()
	return b.withServer(ctx, api.URL, func(s *server) error {
		timed := func(what string, times int, work func() error) error {
			began, cpu := time.Now(), s.cpu()
			err := atOnce(times, 1, work)
			each := time.Duration(times)
			fmt.Printf("%s: %v, and %v of CPU\n", what, (time.Since(began) / each).Round(time.Millisecond), (s.cpu()-cpu)/each)
			return err
		}
		fill := func() error {
			if err := s.call(ctx, "PUT", "/v1/collections/notes", "", nil, nil); err != nil {
				return err
			}
			for first := 0; first < count; first += filesPerRequest {
				if _, err := s.upload(ctx, "/v1/collections/notes/documents", notes(first, min(count, first+filesPerRequest))...); err != nil {
					return err
				}
			}
			return s.awaitRead(ctx)
		}
		ask := func() error { return s.ask(ctx, "collections", "notes") }
		submit := func() error { return s.submit(ctx, "collections", "notes", "", nil) }
		remove := func() error { return s.call(ctx, "DELETE", "/v1/collections/notes/documents/note-0.md", "", nil, nil) }
		for _, step := range []struct {
			what  string
			times int
			work  func() error
		}{
			{"adding and reading all", 1, fill},
			{"the first question, which indexes them", 1, ask},
			{"each later question", b.runs, ask},
			{"submitting a question", 1, submit},
			{"removing a document", 1, remove},
			{"the question after that", 1, ask},
		} {
			if err := timed(step.what, step.times, step.work); err != nil {
				return err
			}
		}
		fmt.Println(s.usage())
		return nil
	})
}
