package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/shirabe-agent/shirabe/claudetest"
)

type call struct{ tool, input string }

// newModel returns an API that makes some calls in turn, and then cites the last result.
// It holds the answers until so many runs have got that far, as a slow model would.
func newModel(together int, calls ...call) *claudetest.Server {
	var arrived atomic.Int64
	all := make(chan struct{})
	api := claudetest.NewServerFunc(func(r *claudetest.Request) claudetest.Reply {
		turn := 0
		for _, m := range r.Messages {
			if m.Role == "assistant" {
				turn++
			}
		}
		if turn < len(calls) {
			return claudetest.Call(calls[turn].tool, calls[turn].input)
		}
		if turn == len(calls) && arrived.Add(1) == int64(together) {
			close(all)
		}
		sources := r.SearchResults()
		if len(sources) == 0 {
			return claudetest.Say("Nothing was found.")
		}
		return claudetest.Turn(claudetest.Hold(all), claudetest.Cite("The document says so.", sources[0].Passages[0]))
	})
	api.ForgetRequests()
	return api
}

type file struct {
	name    string
	content []byte
}

var (
	cities   = []string{"Tokyo", "Osaka", "Kyoto", "Nagoya", "Sapporo", "Fukuoka", "Sendai", "Kobe"}
	products = []string{"kettle", "teapot", "cup", "tray", "whisk", "caddy", "strainer"}
)

// sales returns a CSV file of about size bytes.
func sales(size int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	csv := bytes.NewBufferString("order,date,city,product,customer,count,yen\n")
	for order := 1; csv.Len() < size; order++ {
		fmt.Fprintf(csv, "%d,2026-%02d-%02d,%s,%s,customer %d,%d,%d\n", order, 1+random.IntN(12), 1+random.IntN(28),
			cities[random.IntN(len(cities))], products[random.IntN(len(products))], random.IntN(50_000), 1+random.IntN(9), 100*random.IntN(500))
	}
	return csv.Bytes()
}

// notes returns documents of 10 KB each, with the numbers from first up to end.
func notes(first, end int) (files []file) {
	const size = 10_000
	for number := first; number < end; number++ {
		random := rand.New(rand.NewPCG(uint64(number), 2))
		text := bytes.NewBufferString(fmt.Sprintf("# Note %d\n\n", number))
		for text.Len() < size {
			fmt.Fprintf(text, "The shop in %s sold customer %d a %s, and took back %d of them after the fair.\n\n",
				cities[random.IntN(len(cities))], random.IntN(50_000), products[random.IntN(len(products))], random.IntN(90))
		}
		files = append(files, file{fmt.Sprintf("note-%d.md", number), text.Bytes()})
	}
	return files
}
