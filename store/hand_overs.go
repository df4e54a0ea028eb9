package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// HandOverState says whether a person has dealt with a run that was passed to them.
type HandOverState string

// The states of a hand-over.
const (
	HandOverOpen   HandOverState = "open"
	HandOverClosed HandOverState = "closed"
)

// A Closing says who dealt with a hand-over, and when.
type Closing struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
}

// CloseHandOver marks the hand-over of a run as dealt with, until a tool hands the run
// over again. If it is closed already, the first closing stands. A run that has not
// been handed over is a [shirabe.ErrInvalid].
func (s *Store) CloseHandOver(ctx context.Context, runID, by string) error {
	if err := s.checkHandedOver(ctx, runID); err != nil {
		return err
	}
	const insert = `INSERT INTO shirabe_closed_hand_overs (run, at, closed_by)
		SELECT num, $1, $2 FROM shirabe_runs WHERE id = $3 ON CONFLICT DO NOTHING`
	return s.db().Commit(ctx, sqldb.SurvivePowerLoss, sqldb.Bind(insert, time.Now().UnixMilli(), sqldb.Text(by), runID))
}

// ReopenHandOver undoes [Store.CloseHandOver].
func (s *Store) ReopenHandOver(ctx context.Context, runID string) error {
	if err := s.checkHandedOver(ctx, runID); err != nil {
		return err
	}
	const remove = "DELETE FROM shirabe_closed_hand_overs WHERE run IN (SELECT num FROM shirabe_runs WHERE id = $1)"
	return s.db().Commit(ctx, sqldb.SurvivePowerLoss, sqldb.Bind(remove, runID))
}

// HandOverClosing returns how a run's hand-over was closed, or the zero value if it is not.
func (s *Store) HandOverClosing(ctx context.Context, runID string) (closing Closing, err error) {
	const query = "SELECT h.at, h.closed_by FROM shirabe_closed_hand_overs h JOIN shirabe_runs r ON r.num = h.run WHERE r.id = $1"
	err = s.db().Read(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var at int64
		err := tx.QueryRowContext(ctx, query, sqldb.Text(runID)).Scan(&at, &closing.By)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		closing.At = sqldb.Time(at)
		return err
	})
	return closing, err
}

func (s *Store) checkHandedOver(ctx context.Context, runID string) error {
	run, err := s.Run(ctx, runID)
	if err == nil && !run.HandedOver {
		return sqldb.Invalid("run %s has not been handed over to a person", runID)
	}
	return err
}
