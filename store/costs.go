package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// CostQuery chooses the requests to add up. A field that is zero does not
// narrow the choice.
type CostQuery struct {
	// Since and Until bound when a request was billed. Until itself is left out.
	Since, Until        time.Time
	Agent, Owner, Model string
	// Location is the time zone whose days are counted. Nil means the local one.
	Location *time.Location
}

// CostRow is what one agent spent on one model in one day.
type CostRow struct {
	// Day is written as 2006-01-02.
	Day   string `json:"day"`
	Model string `json:"model"`
	// Agent is that of the top-level run, also for what its sub-agents spent.
	Agent    string        `json:"agent"`
	Requests int           `json:"requests"`
	Usage    shirabe.Usage `json:"usage"`
	// Cost, Unconfirmed, Saved and Estimated are as in [shirabe.Spend].
	Cost        float64 `json:"cost_usd"`
	Unconfirmed float64 `json:"unconfirmed_usd"`
	Saved       float64 `json:"saved_usd"`
	Estimated   bool    `json:"estimated,omitempty"`
}

// Add adds the figures of another row to r's.
func (r *CostRow) Add(other CostRow) {
	r.Requests += other.Requests
	r.Usage = r.Usage.Add(other.Usage)
	r.Cost += other.Cost
	r.Unconfirmed += other.Unconfirmed
	r.Saved += other.Saved
	r.Estimated = r.Estimated || other.Estimated
}

// selectCosts sums by the quarter of an hour, on which every time zone's days
// begin. The databases then need no knowledge of zones.
const selectCosts = `
	SELECT min(s.at), s.model, top.agent, sum(s.requests), sum(s.input), sum(s.cache_read), sum(s.cache_write), sum(s.output), sum(s.thinking),
		sum(s.web_searches), sum(s.cost), sum(s.unconfirmed), sum(s.saved), count(*) FILTER (WHERE s.estimated) > 0
	FROM shirabe_spend s JOIN shirabe_runs r ON r.num = s.run JOIN shirabe_runs top ON top.id = r.root
	WHERE %s GROUP BY s.at / 900000, s.model, top.agent ORDER BY 1`

// Costs returns what the stored runs have spent, in order of day, model and
// agent.
func (s *Store) Costs(ctx context.Context, q CostQuery) ([]CostRow, error) {
	where := new(sqldb.Conditions)
	where.Between("s.at", q.Since, q.Until)
	where.Equal("s.model", q.Model)
	where.Equal("top.agent", q.Agent)
	where.Equal("top.owner", q.Owner)
	query := sqldb.Bind(fmt.Sprintf(selectCosts, where), where.Args...)
	location := cmp.Or(q.Location, time.Local)

	costs := []CostRow{}
	// index finds a row in costs by a copy that has only its day, model and agent.
	index := map[CostRow]int{}
	err := s.db().Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return sqldb.Each(ctx, tx, query, func(rows *sql.Rows) error {
			var at int64
			var key, part CostRow
			usage := &part.Usage
			err := rows.Scan(&at, &key.Model, &key.Agent, &part.Requests,
				&usage.InputTokens, &usage.CacheReadTokens, &usage.CacheWriteTokens, &usage.OutputTokens, &usage.ThinkingTokens, &usage.WebSearches,
				&part.Cost, &part.Unconfirmed, &part.Saved, &part.Estimated)
			key.Day = time.UnixMilli(at).In(location).Format(time.DateOnly)
			if _, seen := index[key]; !seen {
				index[key] = len(costs)
				costs = append(costs, key)
			}
			costs[index[key]].Add(part)
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(costs, func(a, b CostRow) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Model, b.Model), cmp.Compare(a.Agent, b.Agent))
	})
	return costs, nil
}
