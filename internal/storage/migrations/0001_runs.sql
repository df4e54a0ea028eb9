-- Times are Unix milliseconds. Words in braces are filled in by the dialect.

CREATE TABLE shirabe_schema (version INTEGER NOT NULL);
INSERT INTO shirabe_schema VALUES (0);

CREATE TABLE shirabe_runs (
	num     {serial},
	id      TEXT COLLATE {binary} NOT NULL UNIQUE,
	parent  TEXT COLLATE {binary} NOT NULL,
	root    TEXT COLLATE {binary} NOT NULL REFERENCES shirabe_runs (id) ON DELETE CASCADE,
	epoch   BIGINT NOT NULL, -- raised by each claim, and checked by each append
	entries INTEGER NOT NULL,
	agent   TEXT NOT NULL,
	owner   TEXT NOT NULL,
	model   TEXT NOT NULL,
	status  TEXT NOT NULL,
	reason  TEXT NOT NULL,
	turns   INTEGER NOT NULL,
	cost    DOUBLE PRECISION NOT NULL,
	created BIGINT NOT NULL,
	updated BIGINT NOT NULL,
	task    TEXT NOT NULL,
	search  TEXT NOT NULL -- the task, folded
);
CREATE INDEX shirabe_runs_root ON shirabe_runs (root);
-- Holds all that a listing filters on, so any mix of filters is one ordered scan.
CREATE INDEX shirabe_runs_listing ON shirabe_runs (created, num, status, agent, owner, model, search) WHERE parent = '';

CREATE TABLE shirabe_entries (
	run  BIGINT NOT NULL REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	seq  INTEGER NOT NULL,
	at   BIGINT NOT NULL,
	kind TEXT NOT NULL,
	data {bytes} NOT NULL,
	body {bytes} NOT NULL,
	PRIMARY KEY (run, seq)
);

CREATE TABLE shirabe_spend (
	run          BIGINT NOT NULL REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	seq          INTEGER NOT NULL,
	at           BIGINT NOT NULL,
	model        TEXT NOT NULL,
	input        BIGINT NOT NULL,
	cache_read   BIGINT NOT NULL,
	cache_write  BIGINT NOT NULL,
	output       BIGINT NOT NULL,
	thinking     BIGINT NOT NULL,
	web_searches BIGINT NOT NULL,
	cost         DOUBLE PRECISION NOT NULL,
	saved        DOUBLE PRECISION NOT NULL,
	estimated    BOOLEAN NOT NULL,
	requests     BIGINT NOT NULL,
	PRIMARY KEY (run, seq)
) {clustered};

-- A row for each run that is held, or whose holder died.
CREATE TABLE shirabe_leases (
	run     BIGINT PRIMARY KEY REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	epoch   BIGINT NOT NULL,
	holder  TEXT NOT NULL, -- one open Store
	host    TEXT NOT NULL,
	pid     BIGINT NOT NULL,
	expires BIGINT NOT NULL, -- on the database's clock
	stop    BOOLEAN NOT NULL DEFAULT FALSE
) {clustered};
