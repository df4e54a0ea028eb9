-- A tenant's bytes are kept once, under a hash of the tenant and the bytes. The table
-- is renamed and not copied, since it may hold many gigabytes. For the same reason
-- earlier rows keep their ids, and the columns name and warning stay, unused.
ALTER TABLE shirabe_uploads RENAME TO shirabe_contents;

-- The sum of the sizes of each tenant's contents.
CREATE TABLE shirabe_usage (tenant TEXT PRIMARY KEY, bytes BIGINT NOT NULL) {clustered};
INSERT INTO shirabe_usage SELECT tenant, sum(size) FROM shirabe_contents GROUP BY tenant;

-- What a content reads as, with one extension and one encoding.
CREATE TABLE shirabe_readings (
	num       {serial},
	content   TEXT COLLATE {binary} NOT NULL REFERENCES shirabe_contents (id) ON DELETE CASCADE,
	extension TEXT NOT NULL, -- or a file's name, which ends with it
	encoding  TEXT NOT NULL,
	status    TEXT NOT NULL DEFAULT 'reading',
	pages     INTEGER NOT NULL DEFAULT 0,
	code      TEXT NOT NULL DEFAULT '',
	problem   TEXT NOT NULL DEFAULT '',
	edition   INTEGER NOT NULL DEFAULT 0, -- of the program that read it
	helpers   INTEGER NOT NULL DEFAULT 0, -- how many programs and languages that had
	attempts  INTEGER NOT NULL DEFAULT 0, -- that were begun and never ended
	holder    TEXT NOT NULL DEFAULT '',
	expires   BIGINT NOT NULL DEFAULT 0, -- when the holder's claim ends, on the database's clock
	parsed    {bytes}, -- last, so that SQLite reads the rest without it
	UNIQUE (content, extension, encoding)
);
CREATE INDEX shirabe_readings_pending ON shirabe_readings (num) WHERE status = 'reading';

-- What a content or a parsed copy has beyond its first megabyte.
CREATE TABLE shirabe_blobs (
	num     {serial},
	content TEXT COLLATE {binary} UNIQUE REFERENCES shirabe_contents (id) ON DELETE SET NULL,
	reading BIGINT UNIQUE REFERENCES shirabe_readings (num) ON DELETE SET NULL,
	spared  BIGINT NOT NULL -- until when it is kept although it has neither
);
CREATE TABLE shirabe_pieces (
	blob  BIGINT NOT NULL REFERENCES shirabe_blobs (num) ON DELETE CASCADE,
	seq   INTEGER NOT NULL,
	bytes {bytes} NOT NULL,
	PRIMARY KEY (blob, seq)
);

CREATE TABLE shirabe_collections (
	num     {serial},
	tenant  TEXT NOT NULL,
	name    TEXT NOT NULL,
	folded  TEXT COLLATE {binary} NOT NULL, -- the name, as it is compared
	offered BOOLEAN NOT NULL, -- whether it stands for a folder of the operator's
	seen    BIGINT NOT NULL, -- when it was made or, if it is offered, last offered
	UNIQUE (tenant, folded, offered)
);

-- A row never changes, so the count and the sum of num tell whether a set of them has.
CREATE TABLE shirabe_documents (
	num        {serial},
	id         TEXT COLLATE {binary} NOT NULL UNIQUE,
	tenant     TEXT NOT NULL,
	collection BIGINT REFERENCES shirabe_collections (num), -- NULL for an upload
	name       TEXT NOT NULL,
	folded     TEXT COLLATE {binary} NOT NULL,
	size       BIGINT NOT NULL,
	encoding   TEXT NOT NULL, -- as its sender chose it
	stamp      TEXT NOT NULL, -- of the file in an operator's folder
	added      BIGINT NOT NULL,
	reading    BIGINT NOT NULL REFERENCES shirabe_readings (num),
	UNIQUE (collection, folded)
);
CREATE INDEX shirabe_documents_tenant ON shirabe_documents (tenant, collection, num);
CREATE INDEX shirabe_documents_reading ON shirabe_documents (reading);
CREATE INDEX shirabe_documents_uploads ON shirabe_documents (added) WHERE collection IS NULL;

CREATE TABLE shirabe_run_documents (
	run      BIGINT NOT NULL REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	document BIGINT NOT NULL REFERENCES shirabe_documents (num) ON DELETE CASCADE,
	PRIMARY KEY (run, document)
) {clustered};
CREATE INDEX shirabe_run_documents_document ON shirabe_run_documents (document);

-- Edition 0 has each of these read again when it is next needed.
INSERT INTO shirabe_readings (content, extension, encoding, status, code, problem)
SELECT id, name, '',
	CASE WHEN warning = '' THEN 'ready' WHEN warning LIKE 'in part: %' THEN 'partial' ELSE 'unread' END,
	CASE WHEN warning = '' THEN '' WHEN warning LIKE 'in part: %' THEN 'partial' WHEN warning LIKE '%name the text''s encoding%' THEN 'encoding' ELSE 'other' END,
	replace(warning, 'in part: ', '')
FROM shirabe_contents;

INSERT INTO shirabe_documents (id, tenant, name, folded, size, encoding, stamp, added, reading)
SELECT c.id, c.tenant, c.name, '', c.size, '', '', c.created, r.num
FROM shirabe_contents c JOIN shirabe_readings r ON r.content = c.id;

INSERT INTO shirabe_run_documents (run, document)
SELECT u.run, d.num FROM shirabe_run_uploads u JOIN shirabe_documents d ON d.id = u.upload;
DROP TABLE shirabe_run_uploads;
