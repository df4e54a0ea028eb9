package worker

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/riverqueue/river"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/disclose"
	"github.com/shirabe-agent/shirabe/internal/storage"
)

const (
	webhookQueue   = "shirabe_webhook"
	webhookTimeout = 15 * time.Second
	webhooksAtOnce = 16
	// The wait between attempts doubles from webhookBackoff up to an hour, so that
	// webhookAttempts last about three days.
	webhookBackoff  = 5 * time.Second
	webhookAttempts = 80
	minSecretBytes  = 24
)

// Webhook is an address that is told of each run that ends or waits, by a POST
// that is signed as standardwebhooks.com describes. A delivery is repeated, with
// the same webhook-id, until it gets a 2xx answer. Redirects are not followed.
type Webhook struct {
	URL string
	// Secret is "whsec_" and at least 24 random bytes in base64.
	Secret string
}

// signer checks h. Its errors quote neither field, since a URL can hold a secret too.
func (h Webhook) signer() (*standardwebhooks.Webhook, error) {
	if h == (Webhook{}) {
		return nil, nil
	}
	u, err := url.Parse(h.URL)
	if err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return nil, shirabe.Invalid("the webhook needs a URL that starts with https:// or http://")
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(h.Secret, "whsec_"))
	if err != nil || len(key) < minSecretBytes {
		return nil, shirabe.Invalid("the webhook needs a secret of at least %d bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)", minSecretBytes)
	}
	return standardwebhooks.NewWebhookRaw(key)
}

// delivery is the job that sends one webhook.
type delivery struct {
	ID   string      `json:"id"`
	Body webhookBody `json:"body"`
}

type webhookBody struct {
	Type      string     `json:"type"`
	Timestamp time.Time  `json:"timestamp"`
	Data      webhookRun `json:"data"`
}

type webhookRun struct {
	ID          string         `json:"id"`
	Tenant      string         `json:"tenant"`
	Status      shirabe.Status `json:"status"`
	Reason      string         `json:"reason"`
	ReasonCode  string         `json:"reason_code,omitempty"`
	Cost        float64        `json:"cost_usd"`
	Unconfirmed float64        `json:"unconfirmed_usd,omitempty"`
	OutOfBudget bool           `json:"out_of_budget,omitempty"`
	HandedOver  bool           `json:"handed_over,omitempty"`
}

func (delivery) Kind() string { return "shirabe_webhook" }

func (delivery) InsertOpts() river.InsertOpts {
	return river.InsertOpts{Queue: webhookQueue, MaxAttempts: webhookAttempts}
}

func deliveryOf(s storage.Stop) delivery {
	kind := "run.ended"
	if s.Status == shirabe.StatusWaiting {
		kind = "run.waiting"
	}
	run := webhookRun{
		ID: s.RunID, Tenant: s.Tenant, Status: s.Status, Reason: disclose.Reason(s.Status, s.Reason),
		ReasonCode: disclose.ReasonCode(s.Status, s.Reason, s.OutOfBudget),
		Cost:       s.Cost, Unconfirmed: s.Unconfirmed, OutOfBudget: s.OutOfBudget, HandedOver: s.HandedOver,
	}
	return delivery{ID: fmt.Sprintf("msg_%s_%d", s.RunID, s.Seq), Body: webhookBody{Type: kind, Timestamp: s.At, Data: run}}
}

// queueWebhooks turns the stops of runs into jobs.
func (w *Worker) queueWebhooks(ctx context.Context) error {
	if w.signer == nil {
		return nil
	}
	q := w.cfg.Queue
	return q.parts.Stops.Pass(ctx, func(ctx context.Context, tx *sql.Tx, stops []storage.Stop) error {
		jobs := make([]river.InsertManyParams, len(stops))
		for i, s := range stops {
			jobs[i].Args = deliveryOf(s)
		}
		_, err := q.jobs.inserter.InsertManyTx(ctx, tx, jobs)
		return err
	})
}

type webhookSender struct {
	river.WorkerDefaults[delivery]
	hook    Webhook
	signer  *standardwebhooks.Webhook
	log     *slog.Logger
	backoff time.Duration
}

func (s *webhookSender) NextRetry(job *river.Job[delivery]) time.Time {
	const maxDoublings = 20 // enough to pass an hour, and too few to overflow
	doublings := min(max(job.Attempt-1, 0), maxDoublings)
	return time.Now().Add(min(time.Hour, s.backoff<<doublings))
}

func (s *webhookSender) Work(ctx context.Context, job *river.Job[delivery]) error {
	err := s.post(ctx, job.Args)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err // the URL can hold a secret, so it stays out of the log
	}
	if err != nil {
		s.log.WarnContext(ctx, "a webhook was not delivered", "run", job.Args.Body.Data.ID, "attempts_left", job.MaxAttempts-job.Attempt, "error", err)
	}
	return err
}

func (s *webhookSender) post(ctx context.Context, d delivery) error {
	body, err := json.Marshal(d.Body)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := s.signer.Sign(d.ID, now, body)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.hook.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered with status %d", resp.StatusCode)
	}
	return nil
}
