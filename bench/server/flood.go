package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/pdf/pdftest"
)

// The flood. It lasts until every question has its answer and every table is stored, or
// for maxFlood.
const (
	maxFlood = 2 * time.Minute
	longPDFs = 20
	// Each of the senders uploads tablesEach tables, one after another.
	tableSenders = 4
	tablesEach   = 2
	tableBytes   = 48 << 20
	// slowRuns are queued or running at all times, and the API takes slowReply over each.
	slowRuns  = 1200
	slowReply = 15 * time.Second
)

const (
	slowTask = "Think it over."
	// allowance is on the page of each small run, whose answer must cite it.
	allowance = "The daily allowance is 3,000 yen."
	target    = 2 * time.Second
)

func measureFlood(binary, db, folder string) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Minute)
	defer cancel()
	pdfs, err := largestPDFs(folder)
	if err != nil {
		return err
	}
	api := claudetest.NewServerFunc(replyInFlood)
	defer api.Close()
	api.ForgetRequests()
	flooder, err := startServer(ctx, binary, db, api.URL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, flooder.stop()) }()
	other, err := flooder.asTenant(ctx, "other")
	if err != nil {
		return err
	}

	fmt.Println("load average before:", loadAverage())
	var idle smallRuns
	for range 6 {
		if err := idle.add(ctx, other); err != nil {
			return err
		}
	}
	fmt.Printf("the first small run, which starts the PDF engine: %.2f s\n", idle.whole[0].Seconds())
	fmt.Println("a small run, idle:", spread(idle.whole[1:]))

	began, cpu := time.Now(), flooder.cpu()
	flooded := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, maxFlood)
		defer cancel()
		flooded <- flood(ctx, flooder, pdfs)
	}()
	var busy smallRuns
	for len(flooded) == 0 {
		time.Sleep(250 * time.Millisecond)
		if err := busy.add(ctx, other); err != nil {
			return err
		}
	}
	if err := <-flooded; err != nil {
		fmt.Println("the flood did not finish:", err)
	}
	fmt.Printf("the flood took %.0f s and %.0f CPU seconds, with %d MB resident at the peak\n",
		time.Since(began).Seconds(), (flooder.cpu() - cpu).Seconds(), flooder.megabytes("VmHWM"))
	fmt.Println("load average after:", loadAverage())
	fmt.Println("a small run, meanwhile:", spread(busy.whole))
	fmt.Println("  its upload alone:", spread(busy.upload))
	inTime, _ := slices.BinarySearch(busy.whole, target)
	fmt.Printf("  %d of %d ended within %v\n", inTime, len(busy.whole), target)
	return nil
}

// replyInFlood searches once and cites what it finds, except in a slow run.
func replyInFlood(r *claudetest.Request) claudetest.Reply {
	switch {
	case strings.Contains(r.Task(), slowTask):
		return claudetest.Say("Nothing was found.").After(slowReply)
	case r.Turn() == 0:
		return claudetest.Call("search_files", `{"query":"daily allowance"}`)
	case strings.Contains(r.Task(), "daily") && len(r.SearchResults()) > 0:
		return claudetest.Turn(claudetest.Cite(allowance, allowance))
	}
	return claudetest.Say("The filing does not say.")
}

// smallRuns are the times from the start of a page's upload to its end, and to the answer.
type smallRuns struct{ upload, whole []time.Duration }

// add times one more. Each page is new to the server, so none has been read before.
func (runs *smallRuns) add(ctx context.Context, s *server) error {
	page := pdftest.Pages(pdftest.Lines(allowance, "Edition "+rand.Text()))
	began := time.Now()
	id, err := s.upload(ctx, "rules.pdf", bytes.NewReader(page))
	if err != nil {
		return err
	}
	runs.upload = append(runs.upload, time.Since(began))
	citations, err := s.ask(ctx, "What is the daily allowance?", id)
	runs.whole = append(runs.whole, time.Since(began))
	if err == nil && citations == 0 {
		return errors.New("a small run did not cite its page")
	}
	return err
}

func flood(ctx context.Context, s *server, pdfs []string) error {
	ctx, stop := context.WithCancelCause(ctx)
	var slow sync.WaitGroup
	defer slow.Wait()
	defer stop(nil)
	for range slowRuns {
		slow.Go(func() {
			for ctx.Err() == nil {
				if _, err := s.ask(ctx, slowTask); err != nil {
					stop(err)
				}
			}
		})
	}

	var work errgroup.Group
	for _, path := range pdfs {
		work.Go(func() error { return s.askOfFile(ctx, path) })
	}
	rows := tableRows()
	for range tableSenders {
		work.Go(func() error {
			for range tablesEach {
				header := strings.NewReader("order,region,amount,note " + rand.Text() + "\n")
				if _, err := s.upload(ctx, "orders.csv", io.MultiReader(header, bytes.NewReader(rows))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := work.Wait()
	return cmp.Or(context.Cause(ctx), err)
}

func tableRows() []byte {
	var rows []byte
	for i := 0; len(rows) < tableBytes; i++ {
		rows = fmt.Appendf(rows, "%d,region %d,%d.%02d,delivered to the back door of shop %d\n", i, i%47, i*7%9000, i%100, i%1300)
	}
	return rows
}

func (s *server) askOfFile(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	id, err := s.upload(ctx, "filing.pdf", file)
	if err != nil {
		return err
	}
	_, err = s.ask(ctx, "What allowances does the company make?", id)
	return err
}

// ask waits for the answer to a question, and returns how many citations it has.
func (s *server) ask(ctx context.Context, task string, documents ...string) (citations int, err error) {
	body, err := json.Marshal(struct {
		Agent     string   `json:"agent"`
		Task      string   `json:"task"`
		Documents []string `json:"documents,omitempty"`
	}{"research", task, documents})
	if err != nil {
		return 0, err
	}
	var run struct {
		Status, Reason string
		Citations      []struct{}
	}
	if err := s.post(ctx, "/v1/runs?wait=1h", string(body), &run); err != nil {
		return 0, err
	}
	if run.Status != "done" {
		return 0, fmt.Errorf("a run ended as %s (%s)", run.Status, run.Reason)
	}
	return len(run.Citations), nil
}

func (s *server) upload(ctx context.Context, name string, content io.Reader) (id string, err error) {
	boundary := rand.Text()
	head := fmt.Sprintf("--%s\r\nContent-Disposition: form-data; name=file; filename=%q\r\n\r\n", boundary, name)
	form := io.MultiReader(strings.NewReader(head), content, strings.NewReader("\r\n--"+boundary+"--\r\n"))
	res, err := s.sendAs(ctx, http.MethodPost, "/v1/uploads", "multipart/form-data; boundary="+boundary, form)
	if err != nil {
		return "", err
	}
	defer res.Body.Close()
	var reply struct{ Documents [1]struct{ ID string } }
	err = json.NewDecoder(res.Body).Decode(&reply)
	return reply.Documents[0].ID, err
}

func largestPDFs(folder string) ([]string, error) {
	var paths []string
	sizes := map[string]int64{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".pdf" {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		paths = append(paths, path)
		sizes[path] = info.Size()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(paths) < longPDFs {
		return nil, fmt.Errorf("%s has %d PDFs, and the flood needs %d", folder, len(paths), longPDFs)
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	return paths[:longPDFs], nil
}

// loadAverage shows how much other work the machine had.
func loadAverage() string {
	data, _ := os.ReadFile("/proc/loadavg") // without it, the figure is left empty
	lastMinute, _, _ := strings.Cut(string(data), " ")
	return lastMinute
}
