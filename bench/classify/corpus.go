package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// The sizes that the bill is measured at.
const labelTokens, outputTokens = 3000, 30

// corpus holds records of id, text and label, the first being the header.
type corpus struct {
	records [][]string
	labels  []classify.Label
}

func readCSV(path string) ([][]string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return csv.NewReader(strings.NewReader(strings.TrimPrefix(string(data), "\uFEFF"))).ReadAll()
}

// readCorpus makes rows into examples until the labels fill labelTokens of the prompt.
func readCorpus(path string) (*corpus, error) {
	records, err := readCSV(path)
	if err != nil {
		return nil, err
	}
	c, listed := &corpus{records: records}, ""
	index := func(name string) int {
		return slices.IndexFunc(c.labels, func(l classify.Label) bool { return l.Name == name })
	}
	for _, r := range records[1:] {
		if index(r[2]) < 0 {
			c.labels, listed = append(c.labels, classify.Label{Name: r[2]}), listed+"\n- "+r[2]
		}
	}
	for _, r := range records[1:] {
		listed += "\n  <example>" + r[1] + "</example>"
		if claudetest.Tokens(listed) > labelTokens {
			break
		}
		l := &c.labels[index(r[2])]
		l.Examples = append(l.Examples, r[1])
	}
	return c, nil
}

// grown returns so many rows, each a distinct text of three of c's.
func (c *corpus) grown(rows int) *corpus {
	big, source := &corpus{records: [][]string{c.records[0]}, labels: c.labels}, c.records[1:]
	for i := range rows {
		at := func(step int) []string { return source[(i+step)%len(source)] }
		big.records = append(big.records, []string{strconv.Itoa(i + 1), fmt.Sprintf("%s%s%s #%d", at(0)[1], at(1)[1], at(2)[1], i), at(0)[2]})
	}
	return big
}

func (c *corpus) write(table, labels string) error {
	var b strings.Builder
	if err := csv.NewWriter(&b).WriteAll(c.records); err != nil {
		return err
	}
	if err := os.WriteFile(table, []byte(b.String()), 0o600); err != nil {
		return err
	}
	data, err := json.Marshal(c.labels)
	if err != nil {
		return err
	}
	return os.WriteFile(labels, data, 0o600)
}

// answers maps each text to its label. One that has two keeps the first.
func (c *corpus) answers() map[string]string {
	answers := map[string]string{}
	for _, r := range slices.Backward(c.records[1:]) {
		answers[strings.TrimSpace(r[1])] = r[2]
	}
	return answers
}

// check reports the first row of the output that is not the input's with its label.
func (c *corpus) check(output string) error {
	got, err := readCSV(output)
	if err != nil {
		return err
	}
	if len(got) != len(c.records) {
		return fmt.Errorf("%d records came back, of %d", len(got), len(c.records))
	}
	answers := c.answers()
	for i, r := range c.records[1:] {
		if want := append(slices.Clip(r), answers[strings.TrimSpace(r[1])], "0.9", ""); !slices.Equal(got[i+1], want) {
			return fmt.Errorf("got the row %q, want %q", got[i+1], want)
		}
	}
	return nil
}
