-- From format 2 to format 3.
ALTER TABLE tokens ADD COLUMN runs BOOLEAN NOT NULL DEFAULT FALSE;
