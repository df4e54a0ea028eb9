package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"net/url"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/agents/support"
	"github.com/shirabe-agent/shirabe/store"
)

var (
	//go:embed policy.md
	policy string
	//go:embed schema.sql
	schema string
)

// A shop has its orders in one database and its conversations in another. One
// agent serves all its customers.
type shop struct {
	db    *sql.DB
	runs  *store.Store
	agent *support.Agent
}

// openShop keeps its files in dir, and builds its agent on cfg.
func openShop(ctx context.Context, dir string, cfg shirabe.Config) (_ *shop, err error) {
	s := new(shop)
	s.runs, err = store.Open(ctx, filepath.Join(dir, "runs.db"))
	if err != nil {
		return nil, err
	}
	s.db, err = sql.Open("sqlite", "file:"+url.PathEscape(filepath.Join(dir, "shop.db"))+"?_pragma=busy_timeout(10000)")
	if err != nil {
		return nil, errors.Join(err, s.runs.Close())
	}
	cfg.Tools, cfg.Journal, cfg.MaxCost = s.tools(), s.runs, 1
	_, err = s.db.ExecContext(ctx, schema)
	if err == nil {
		s.agent, err = support.New(support.Config{Agent: cfg, Policy: policy})
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *shop) close() error { return errors.Join(s.db.Close(), s.runs.Close()) }

// say takes a message. A real shop gets the customer from its sign-in.
func (s *shop) say(ctx context.Context, m support.Message) (support.Reply, error) {
	reply, err := s.agent.Send(ctx, m, shirabe.WithData(signedIn{m.Customer}), shirabe.WithContextText("Today is "+time.Now().Format(time.DateOnly)+"."))
	return reply, errors.Join(err, s.fileHandOver(ctx, reply))
}

// decide is for staff. The customer comes back from the stored run.
func (s *shop) decide(ctx context.Context, conversation string, d shirabe.Decision) (support.Reply, error) {
	reply, err := s.agent.Decide(ctx, conversation, d)
	return reply, errors.Join(err, s.fileHandOver(ctx, reply))
}

// resume is for staff, after a crash or a failure.
func (s *shop) resume(ctx context.Context, conversation string) (support.Reply, error) {
	reply, err := s.agent.Resume(ctx, conversation)
	return reply, errors.Join(err, s.fileHandOver(ctx, reply))
}

func (s *shop) fileHandOver(ctx context.Context, reply support.Reply) error {
	if reply.HandOver == nil {
		return nil
	}
	_, err := s.db.ExecContext(ctx, `REPLACE INTO hand_overs VALUES (?, ?, ?)`,
		reply.Conversation, reply.Result.Owner, reply.HandOver.Reason+" "+reply.HandOver.Summary)
	return err
}
