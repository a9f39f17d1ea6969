-- Times are microseconds since 1970 UTC. Digests are SHA-256 in hex.
-- This is SQLite's form: postgres.go derives its own. migrate.go brings an earlier format to this one.

-- The end of the chain, and what the next decision must know of it.
CREATE TABLE head (
	version BIGINT NOT NULL,
	seq     BIGINT NOT NULL,
	hash    TEXT NOT NULL,
	at      BIGINT NOT NULL,
	stopped BOOLEAN NOT NULL,
	pruned  BIGINT NOT NULL, -- up to this seq, payloads may have been dropped
	id      TEXT NOT NULL, -- random; a copy has the same
	moved   TEXT NOT NULL, -- where the ledger has moved to, or ''
	arrived BOOLEAN NOT NULL -- that move is finished
);

CREATE TABLE records (
	seq    BIGINT PRIMARY KEY,
	at     BIGINT NOT NULL,
	type   TEXT NOT NULL,
	ref    TEXT NOT NULL, -- the decision, hold, bundle or work that it is about
	digest TEXT NOT NULL, -- of its payload
	hash   TEXT NOT NULL
);
CREATE INDEX records_by_ref ON records (ref, type, seq);

CREATE TABLE payloads (
	seq  BIGINT PRIMARY KEY,
	body TEXT NOT NULL
);

-- These three are indexes of the decisions, for those who browse them. Nothing is decided from them.

-- A decision has one row with no rule, and one for each rule among its reasons, and among its warnings.
CREATE TABLE listing (
	agent   TEXT NOT NULL,
	verdict TEXT NOT NULL,
	rule    TEXT NOT NULL,
	seq     BIGINT NOT NULL,
	PRIMARY KEY (agent, verdict, rule, seq)
) WITHOUT ROWID;

-- The rows of listing, counted by the hour in which they were made. The hour 0 has the totals.
CREATE TABLE counts (
	hour    BIGINT NOT NULL,
	agent   TEXT NOT NULL,
	verdict TEXT NOT NULL,
	rule    TEXT NOT NULL,
	count   BIGINT NOT NULL,
	PRIMARY KEY (hour, agent, verdict, rule)
) WITHOUT ROWID;

CREATE TABLE runs (
	owner TEXT NOT NULL,
	run   TEXT NOT NULL,
	seq   BIGINT NOT NULL,
	kind  TEXT NOT NULL,
	PRIMARY KEY (owner, run, seq)
) WITHOUT ROWID;

-- The tables below hold the present state. No decision reads a payload to learn it.

CREATE TABLE allowed (
	id        TEXT PRIMARY KEY,
	agent     TEXT NOT NULL,
	owner     TEXT NOT NULL, -- the agent whose run it is
	run       TEXT NOT NULL,
	kind      TEXT NOT NULL,
	writes    BOOLEAN NOT NULL,
	outcome   TEXT NOT NULL,
	lease     BIGINT NOT NULL,
	finding   TEXT NOT NULL, -- what a person found of an unknown outcome, or ''
	content   TEXT NOT NULL DEFAULT '', -- digest of its kind and params, if it writes or is delegated
	keyed     BOOLEAN NOT NULL DEFAULT FALSE,
	unsent    BOOLEAN NOT NULL DEFAULT FALSE -- it failed before anything reached the other side
);
CREATE INDEX allowed_unknown ON allowed (agent, content) WHERE outcome = 'unknown';
CREATE INDEX allowed_unsettled ON allowed (outcome, lease);
CREATE INDEX allowed_by_run ON allowed (owner, run);

CREATE TABLE keys (
	agent    TEXT NOT NULL,
	key      TEXT NOT NULL,
	proposed TEXT NOT NULL, -- digest before redaction
	digest   TEXT NOT NULL,
	decision TEXT NOT NULL,
	PRIMARY KEY (agent, key)
) WITHOUT ROWID;

CREATE TABLE holds (
	id       TEXT PRIMARY KEY,
	agent    TEXT NOT NULL,
	owner    TEXT NOT NULL,
	run      TEXT NOT NULL,
	key      TEXT NOT NULL,
	digest   TEXT NOT NULL,
	effect   TEXT NOT NULL, -- digest of the effect that was shown
	rules    TEXT NOT NULL, -- JSON list of the hold rules that were shown
	counts   BOOLEAN NOT NULL, -- its review counts toward a tier
	state    TEXT NOT NULL,
	at       BIGINT NOT NULL,
	expires  BIGINT NOT NULL,
	review   TEXT NOT NULL,
	reviewed BIGINT NOT NULL, -- seq of the review's record, or 0
	edit     TEXT NOT NULL, -- digest of the bytes and effect that a person wrote for it, or ''
	spent_by TEXT NOT NULL -- the allow that last spent its approval, or ''
);
CREATE INDEX holds_by_bytes ON holds (agent, digest, expires);
CREATE INDEX holds_by_state ON holds (state, expires, agent); -- one that nobody answered stays pending for good
CREATE INDEX holds_by_review ON holds (agent, counts, reviewed);

-- Amounts are in millionths. total is the counter's running total, so a window is read in two lookups.
CREATE TABLE charges (
	counter  TEXT NOT NULL,
	decision TEXT NOT NULL,
	at       BIGINT NOT NULL,
	amount   BIGINT NOT NULL,
	total    BIGINT NOT NULL,
	PRIMARY KEY (decision, counter)
) WITHOUT ROWID;
CREATE INDEX charges_by_time ON charges (counter, at, total);
CREATE INDEX charges_by_total ON charges (counter, total);

CREATE TABLE facts (
	agent   TEXT NOT NULL,
	scope   TEXT NOT NULL, -- "agent", "run/RUN", "subject/NAME", or "within/RUN/NAME" with RUN quoted
	name    TEXT NOT NULL,
	value   TEXT NOT NULL,
	at      BIGINT NOT NULL,
	expires BIGINT NOT NULL, -- 0: never
	PRIMARY KEY (agent, scope, name)
) WITHOUT ROWID;

-- Counts that are never reset: "approvals", "actions/TIER" and "party/NAME".
CREATE TABLE tallies (
	agent TEXT NOT NULL,
	name  TEXT NOT NULL,
	count BIGINT NOT NULL,
	since BIGINT NOT NULL,
	PRIMARY KEY (agent, name)
) WITHOUT ROWID;

-- Each kind of an agent's whose outcomes have not been done since a time.
CREATE TABLE failing (
	agent TEXT NOT NULL,
	kind  TEXT NOT NULL,
	since BIGINT NOT NULL,
	last  BIGINT NOT NULL,
	PRIMARY KEY (agent, kind)
) WITHOUT ROWID;

-- Each change of the bundle in force.
CREATE TABLE loads (
	seq      BIGINT PRIMARY KEY, -- of its record
	digest   TEXT NOT NULL,
	revision TEXT NOT NULL,
	built    BIGINT NOT NULL, -- 0: not known
	signed   BOOLEAN NOT NULL
);

CREATE TABLE runners (
	id      TEXT PRIMARY KEY,
	agent   TEXT NOT NULL,
	lease   BIGINT NOT NULL,
	tier    TEXT NOT NULL DEFAULT '', -- that the process asks for
	command TEXT NOT NULL DEFAULT ''
);

-- When each agent last ended a round well.
CREATE TABLE rounds (
	agent TEXT PRIMARY KEY,
	at    BIGINT NOT NULL
);

CREATE TABLE tokens (
	id      TEXT PRIMARY KEY,
	digest  TEXT NOT NULL UNIQUE, -- of its secret
	kind    TEXT NOT NULL,
	name    TEXT NOT NULL, -- of its agent or person
	tier    TEXT NOT NULL,
	created BIGINT NOT NULL,
	expires BIGINT NOT NULL, -- 0: never
	runs    BOOLEAN NOT NULL DEFAULT FALSE -- its holder may name runs
);

-- The definition of each tool of a server, as it was first seen or last accepted. No row is ever dropped.
CREATE TABLE pins (
	server     TEXT NOT NULL,
	tool       TEXT NOT NULL,
	definition TEXT NOT NULL,
	changed    TEXT NOT NULL, -- what the server last listed in its place, or ''
	shown      BOOLEAN NOT NULL, -- a person has been shown that very change
	PRIMARY KEY (server, tool)
);

-- Agents' own state and work. Policy never reads these two.
CREATE TABLE state (
	agent TEXT NOT NULL,
	key   TEXT NOT NULL,
	value TEXT NOT NULL,
	at    BIGINT NOT NULL,
	PRIMARY KEY (agent, key)
);
CREATE INDEX state_by_age ON state (agent, at);

CREATE TABLE work (
	agent      TEXT NOT NULL,
	id         TEXT NOT NULL, -- also the name of its run
	position   BIGINT NOT NULL,
	version    BIGINT NOT NULL,
	state      TEXT NOT NULL,
	opened     BIGINT NOT NULL,
	updated    BIGINT NOT NULL,
	not_before BIGINT NOT NULL,
	failures   BIGINT NOT NULL,
	attempt    BIGINT NOT NULL,
	decision   TEXT NOT NULL,
	note       TEXT NOT NULL,
	data       TEXT NOT NULL,
	PRIMARY KEY (agent, id)
);
CREATE INDEX work_by_state ON work (agent, state, updated);
CREATE INDEX work_by_position ON work (position);
