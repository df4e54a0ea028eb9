-- Set while a process waits for the others' money, so that none waits for its own.
ALTER TABLE shirabe_accounts ADD COLUMN waits BOOLEAN NOT NULL DEFAULT FALSE;
