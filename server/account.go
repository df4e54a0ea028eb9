package server

import (
	"cmp"
	"context"
	"time"

	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/store"
)

type me struct {
	store.Token
	Limits store.Tenant `json:"limits" doc:"Zero means no limit."`
	store.Month
}

func (s *server) me(ctx context.Context, c caller, _ *struct{}) (*reply[me], error) {
	limits, err := s.store.Tenant(ctx, c.Tenant)
	if err != nil {
		return nil, err
	}
	month, err := s.store.Month(ctx, c.Tenant)
	return replyWith(me{c.Token, limits, month}), err
}

type agentOffer struct {
	Name        string  `json:"name"`
	Description string  `json:"description"`
	Documents   bool    `json:"documents" doc:"Whether a run may bring documents."`
	MaxCost     float64 `json:"max_cost_usd" doc:"The default cap on a run, and the highest."`
}

type agentList struct {
	Agents       []agentOffer `json:"agents" nullable:"false"`
	Models       []string     `json:"models" nullable:"false"`
	DefaultModel string       `json:"default_model" doc:"For an agent that names none of its own."`
	MaxUpload    int64        `json:"max_upload_bytes"`
	MaxDocuments int          `json:"max_documents"`
	Encodings    []string     `json:"encodings" nullable:"false" doc:"The common ones of text that is not UTF-8. Any name in the WHATWG Encoding Standard is taken."`
}

func (s *server) agents(context.Context, caller, *struct{}) (*reply[agentList], error) {
	cfg := &s.Catalog.cfg
	list := agentList{Models: cfg.Models, DefaultModel: cmp.Or(cfg.Base.Model, models.Default), MaxUpload: s.MaxUpload, MaxDocuments: maxDocuments}
	list.Encodings = []string{"shift_jis", "euc-jp", "iso-2022-jp", "utf-16le", "utf-16be", "windows-1252", "gb18030", "big5", "euc-kr"}
	for _, a := range cfg.Agents {
		list.Agents = append(list.Agents, agentOffer{a.Name, a.Description, a.Documents, s.Catalog.ceiling(a)})
	}
	return replyWith(list), nil
}

type spendInput struct {
	Days      int `query:"days" default:"30" minimum:"1" maximum:"366" doc:"How many days, ending with today."`
	UTCOffset int `query:"utc_offset" minimum:"-720" maximum:"840" multipleOf:"15" doc:"The minutes by which the caller's days are ahead of UTC."`
}

type spending struct {
	Rows []store.CostRow `json:"rows" nullable:"false" doc:"What the runs that are still stored have spent."`
	// Month is all that counts against the cap: classification and deleted runs too.
	store.Month
	MonthlyCap float64 `json:"monthly_cap_usd" doc:"Zero means none."`
}

func (s *server) spend(ctx context.Context, c caller, in *spendInput) (*reply[spending], error) {
	account, err := s.me(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	zone := time.FixedZone("", in.UTCOffset*60)
	year, month, day := time.Now().In(zone).Date()
	since := time.Date(year, month, day+1-in.Days, 0, 0, 0, 0, zone)
	rows, err := s.store.Costs(ctx, store.CostQuery{Owner: c.Tenant, Since: since, Location: zone})
	return replyWith(spending{rows, account.Body.Month, account.Body.Limits.MonthlyCap}), err
}
