package storage

import (
	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// HandOverIsClosed is the condition that a person has dealt with the hand-over of the run r.
const HandOverIsClosed = "EXISTS (SELECT 1 FROM shirabe_closed_hand_overs h WHERE h.run = r.num)"

// reopenHandOver forgets that a hand-over was dealt with, if a commit has another.
func reopenHandOver(run int64, c shirabe.Commit) []sqldb.Statement {
	if !c.Run.HandedOver {
		return nil
	}
	for _, e := range c.Entries {
		update, err := shirabe.ReadUpdate(e)
		if err == nil && update.Kind == shirabe.StepResult && update.ToolCalls[0].HandedOver {
			return []sqldb.Statement{sqldb.Bind("DELETE FROM shirabe_closed_hand_overs WHERE run = $1", run)}
		}
	}
	return nil
}
