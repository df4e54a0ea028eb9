-- The words of each message of a top-level run, unless the run's own column search
-- has them all.
CREATE TABLE shirabe_message_words (
	run   BIGINT NOT NULL REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	seq   INTEGER NOT NULL,
	words TEXT NOT NULL, -- folded, each once, with spaces between
	PRIMARY KEY (run, seq)
) {clustered};

-- The runs whose messages have yet to be added there. SQL cannot fold text, so the
-- first search does it.
CREATE TABLE shirabe_unsearched (
	run BIGINT PRIMARY KEY REFERENCES shirabe_runs (num) ON DELETE CASCADE
) {clustered};
INSERT INTO shirabe_unsearched SELECT num FROM shirabe_runs WHERE parent = '';

-- A row for each run whose latest hand-over a person has dealt with.
CREATE TABLE shirabe_closed_hand_overs (
	run       BIGINT PRIMARY KEY REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	at        BIGINT NOT NULL,
	closed_by TEXT NOT NULL
) {clustered};

CREATE INDEX shirabe_runs_waiting ON shirabe_runs (owner, updated, num) WHERE status = 'waiting' AND parent = '';

-- A key is now stored in the commit that queues its run.
DELETE FROM shirabe_request_keys WHERE NOT EXISTS (SELECT 1 FROM shirabe_runs r WHERE r.id = run);
