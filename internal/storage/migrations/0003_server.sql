CREATE TABLE shirabe_tokens (
	id      TEXT COLLATE {binary} PRIMARY KEY,
	hash    TEXT COLLATE {binary} NOT NULL UNIQUE, -- SHA-256 of the secret, in hex
	tenant  TEXT NOT NULL,
	name    TEXT NOT NULL,
	rights  TEXT NOT NULL, -- separated by spaces
	created BIGINT NOT NULL,
	revoked BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE shirabe_uploads (
	id      TEXT COLLATE {binary} PRIMARY KEY,
	tenant  TEXT NOT NULL,
	name    TEXT NOT NULL,
	size    BIGINT NOT NULL,
	warning TEXT NOT NULL,
	created BIGINT NOT NULL,
	content {bytes} NOT NULL -- last, so that SQLite reads the rest without it
);
CREATE INDEX shirabe_uploads_tenant ON shirabe_uploads (tenant, size);

CREATE TABLE shirabe_run_uploads (
	run    BIGINT NOT NULL REFERENCES shirabe_runs (num) ON DELETE CASCADE,
	upload TEXT COLLATE {binary} NOT NULL REFERENCES shirabe_uploads (id) ON DELETE CASCADE,
	PRIMARY KEY (run, upload)
) {clustered};
CREATE INDEX shirabe_run_uploads_upload ON shirabe_run_uploads (upload);

-- A key is claimed before its run is stored, so run is no foreign key.
CREATE TABLE shirabe_request_keys (
	tenant  TEXT NOT NULL,
	name    TEXT NOT NULL,
	request TEXT NOT NULL, -- a hash
	run     TEXT COLLATE {binary} NOT NULL,
	created BIGINT NOT NULL, -- on the database's clock
	PRIMARY KEY (tenant, name)
) {clustered};
CREATE INDEX shirabe_request_keys_run ON shirabe_request_keys (run);
CREATE INDEX shirabe_request_keys_created ON shirabe_request_keys (created);
