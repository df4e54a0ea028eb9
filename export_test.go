package shirabe

import (
	"context"
	"reflect"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// KeepAliveEvery shortens the wait between refreshes of a cache entry.
func (c *Client) KeepAliveEvery(d time.Duration) { c.keepAliveEvery = d }

// Drift says how the state that c has kept differs from a fold of the same
// entries from the start.
func (c *Conversation) Drift(ctx context.Context) (string, error) {
	known := c.known.Load()
	if known == nil {
		return "", nil
	}
	fresh := &state{id: c.id}
	err := replay(ctx, c.journal, fresh, func(e Entry) error {
		if e.Seq >= known.state.seq {
			return nil
		}
		return fresh.fold(e)
	})
	return cmp.Diff(fresh, known.state, cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateEmpty(),
		cmpopts.IgnoreFields(state{}, "exposure"), cmpopts.IgnoreFields(answered{}, "sideEffect")), err
}
