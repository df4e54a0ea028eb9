package server

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage"
)

// submitTime bounds the queueing of a run.
const submitTime = time.Minute

// once calls queue, which queues a run and returns its id, unless the same request has
// already done so under the same idempotency key. The key may be empty.
func (s *server) once(ctx context.Context, c caller, key string, request any, queue func(context.Context) (string, error)) (runID string, err error) {
	// It goes on if the caller leaves, so that a commit is not cut off with its outcome unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), submitTime)
	defer cancel()
	if key == "" {
		return queue(ctx)
	}
	// The request is hashed as it was understood, so that spacing and order do not count.
	understood, err := json.Marshal(request)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(understood)
	requestKey := storage.RequestKey{Tenant: c.Tenant, Name: key, Request: hex.EncodeToString(sum[:])}

	runID, err = s.parts.RequestKeys.Find(ctx, requestKey)
	if runID != "" || err != nil {
		return runID, err
	}
	runID, queueErr := queue(storage.WithRequestKey(ctx, requestKey))
	if queueErr == nil {
		return runID, nil
	}
	// A twin of this request may have got there first. That shows as a busy run, a
	// full queue or a commit that failed on the key.
	runID, err = s.parts.RequestKeys.Find(ctx, requestKey)
	if runID != "" || err != nil {
		return runID, err
	}
	return "", queueErr
}
