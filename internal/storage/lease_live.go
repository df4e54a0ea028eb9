package storage

import (
	"context"
	"database/sql"
	"os"
	"slices"
	"sync"

	"github.com/shirabe-agent/shirabe/internal/storage/sqldb"
)

// A Holder is a process that drives a run.
type Holder struct {
	// Run is the number of the run's row.
	Run   int64
	epoch int64
	root  string
	host  string
	pid   int
}

// Live returns who holds the runs that meet conditions on the lease l and its run r.
// It leaves out leases that have run out, and those whose holder is known to be gone.
func (ls *Leases) Live(ctx context.Context, tx *sql.Tx, where *sqldb.Conditions) ([]Holder, error) {
	// CROSS JOIN has SQLite start from the leases, which are few.
	query := sqldb.Bind("SELECT l.run, l.epoch, r.root, l.host, l.pid FROM shirabe_leases l CROSS JOIN shirabe_runs r "+
		"WHERE r.num = l.run AND l.expires > "+ls.db.Now()+" AND "+where.String(), where.Args...)
	holders, err := sqldb.Collect(ctx, tx, query, func(rows *sql.Rows, h *Holder) error {
		return rows.Scan(&h.Run, &h.epoch, &h.root, &h.host, &h.pid)
	})
	if err != nil {
		return nil, err
	}
	// A worker holds many runs, so each process is looked up only once.
	gone := map[int]bool{os.Getpid(): false}
	return slices.DeleteFunc(holders, func(h Holder) bool {
		if ls.wasAbandoned(grant{h.Run, h.epoch}) {
			return true
		}
		if h.host == "" || h.host != thisHost() {
			return false
		}
		if _, known := gone[h.pid]; !known {
			gone[h.pid] = processGone(h.pid)
		}
		return gone[h.pid]
	}), nil
}

// thisHost names the set of processes whose ids this one can look up, or is
// empty if it cannot tell. Containers and cloned machines can share a host name,
// so on Linux the boot and the process namespace are part of it.
var thisHost = sync.OnceValue(func() string {
	name, err := os.Hostname()
	if err != nil {
		return ""
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return sqldb.Text(name + " " + namespace + " " + string(boot))
})
