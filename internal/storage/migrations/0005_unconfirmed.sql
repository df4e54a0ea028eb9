-- What lost requests may have cost, beside what was billed.
ALTER TABLE shirabe_runs ADD COLUMN unconfirmed DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE shirabe_spend ADD COLUMN unconfirmed DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE shirabe_stops ADD COLUMN unconfirmed DOUBLE PRECISION NOT NULL DEFAULT 0;
ALTER TABLE shirabe_stops ADD COLUMN out_of_budget BOOLEAN NOT NULL DEFAULT FALSE;
-- Here it is a part of spent, and not an amount on top of it.
ALTER TABLE shirabe_accounts ADD COLUMN unconfirmed DOUBLE PRECISION NOT NULL DEFAULT 0;

-- The part of an account's held that is for one run. The run is no foreign key,
-- since an account outlasts its runs.
CREATE TABLE shirabe_reservations (
	run      BIGINT NOT NULL,
	epoch    BIGINT NOT NULL, -- of the lease under which it was set aside
	holder   TEXT NOT NULL,
	held     DOUBLE PRECISION NOT NULL,
	replaced BOOLEAN NOT NULL DEFAULT FALSE, -- by what a later holder of the run found to be lost
	PRIMARY KEY (run, epoch, holder)
) {clustered};
CREATE INDEX shirabe_reservations_replaced ON shirabe_reservations (holder) WHERE replaced;

-- Format 2 has the figure only in its entries.
UPDATE shirabe_spend SET unconfirmed = coalesce((
	SELECT {unaccounted} FROM shirabe_entries e WHERE e.run = shirabe_spend.run AND e.seq = shirabe_spend.seq
), 0) WHERE estimated;
UPDATE shirabe_runs SET unconfirmed = (SELECT sum(unconfirmed) FROM shirabe_spend WHERE run = num)
WHERE num IN (SELECT run FROM shirabe_spend WHERE unconfirmed > 0);

-- Its accounts have counted the figure in spent. An owner's runs on the command
-- line are in no account, so a month is given no more than it has spent.
INSERT INTO shirabe_accounts (tenant, month, holder, spent, held, expires, unconfirmed)
SELECT tenant, month, 'lost', 0, 0, 0, CASE WHEN unconfirmed < spent THEN unconfirmed ELSE spent END
FROM (
	SELECT r.owner AS tenant, {month} AS month, sum(s.unconfirmed) AS unconfirmed
	FROM shirabe_spend s JOIN shirabe_runs r ON r.num = s.run WHERE s.unconfirmed > 0 GROUP BY 1, 2
) lost JOIN (
	SELECT tenant, month, sum(spent) AS spent FROM shirabe_accounts GROUP BY 1, 2
) counted USING (tenant, month);

-- Whether a tool has passed the run to a person.
ALTER TABLE shirabe_runs ADD COLUMN handed_over BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX shirabe_runs_handed_over ON shirabe_runs (created, num) WHERE handed_over;
ALTER TABLE shirabe_stops ADD COLUMN handed_over BOOLEAN NOT NULL DEFAULT FALSE;
