CREATE TABLE shirabe_tenants (
	name        TEXT PRIMARY KEY,
	monthly_cap DOUBLE PRECISION NOT NULL DEFAULT 0,
	max_running INTEGER NOT NULL DEFAULT 0,
	max_queued  INTEGER NOT NULL DEFAULT 0,
	served      BIGINT NOT NULL DEFAULT 0 -- higher for the tenant whose run was taken later
);

-- A row for each run that is the workers' to do, until the commit that ends it.
CREATE TABLE shirabe_queue (
	run        BIGINT PRIMARY KEY REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	tenant     TEXT NOT NULL,
	since      BIGINT NOT NULL,
	state      TEXT NOT NULL DEFAULT 'queued', -- or 'taken', or 'waiting' for a decision
	take_overs INTEGER NOT NULL DEFAULT 0,
	stop       BOOLEAN NOT NULL DEFAULT FALSE -- it was cancelled, and its holder may never hear
) {clustered};
CREATE INDEX shirabe_queue_order ON shirabe_queue (state, tenant, since, run);

-- Runs in the queue that ended or began to wait, until a worker passes the news on.
CREATE TABLE shirabe_stops (
	num    {serial},
	run    TEXT NOT NULL,
	seq    INTEGER NOT NULL,
	at     BIGINT NOT NULL,
	tenant TEXT NOT NULL,
	status TEXT NOT NULL,
	reason TEXT NOT NULL,
	cost   DOUBLE PRECISION NOT NULL
);

-- What one process has spent and set aside for a tenant in a month. No row refers
-- to a run, so deleting runs gives no money back.
CREATE TABLE shirabe_accounts (
	tenant  TEXT NOT NULL,
	month   TEXT NOT NULL, -- 2006-01, in UTC
	holder  TEXT NOT NULL, -- one Ledger
	spent   DOUBLE PRECISION NOT NULL,
	held    DOUBLE PRECISION NOT NULL,
	expires BIGINT NOT NULL, -- from then on, what is held counts as spent
	PRIMARY KEY (tenant, month, holder)
) {clustered};
