-- From format 1 to format 2.
ALTER TABLE allowed ADD COLUMN content TEXT NOT NULL DEFAULT '';
ALTER TABLE allowed ADD COLUMN keyed BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE allowed ADD COLUMN unsent BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX allowed_unknown ON allowed (agent, content) WHERE outcome = 'unknown';
ALTER TABLE runners ADD COLUMN tier TEXT NOT NULL DEFAULT '';
ALTER TABLE runners ADD COLUMN command TEXT NOT NULL DEFAULT '';
