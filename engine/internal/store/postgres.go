package store

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// postgres is a ledger in a schema of a PostgreSQL database.
type postgres struct {
	config *pgconn.Config
	schema string // the search path, or "" if the URL's options have it
}

// The locks are advisory ones, since those are granted in order and keep no vacuum out. Each statement after one sees
// all that was committed before. The first key of the write lock is "Writ" in ASCII.
const (
	beginWrite = `BEGIN ISOLATION LEVEL READ COMMITTED`
	takeLock   = `SELECT pg_advisory_xact_lock(1467115892, 'head'::regclass::oid::int)`
	shareLock  = `SELECT pg_advisory_xact_lock_shared(1467115892, 'head'::regclass::oid::int),
		set_config('plan_cache_mode', 'force_generic_plan', TRUE)`
	takeLocks = `SELECT pg_advisory_xact_lock(key # 'head'::regclass::oid::bigint) FROM unnest(?::bigint[]) AS key`
	tryLock   = `SELECT pg_try_advisory_xact_lock(? # 'head'::regclass::oid::bigint)`
	notMoved  = `SELECT 1 / count(*) FROM head WHERE moved = ''`

	serverClock = `coalesce(nullif(?1, 0), (extract(epoch FROM clock_timestamp()) * 1000000)::bigint)`
	silence     = 30 * time.Second // after so long, a transaction gives the server up

	tooManyConnections, divisionByZero = "53300", "22012"
)

// appendRecord is [Tx.Append] for a transaction that does not know the head, and has the formula of link.
const appendRecord = `WITH moved AS (
		UPDATE head SET seq = seq + 1, at = greatest(at, ?1), hash = encode(sha256(convert_to(
			concat_ws(chr(10), hash, seq + 1, greatest(at, ?1), ?2, ?4, ?3), 'UTF8')), 'hex') RETURNING seq, at, hash
	), record AS (INSERT INTO records SELECT seq, at, ?2, ?3, ?4, hash FROM moved)
	INSERT INTO payloads SELECT seq, ?5 FROM moved`

var postgresSyntax = syntax{
	server: true,
	read:   opening{begin: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`},
	write:  opening{beginWrite, takeLock},
	create: opening{beginWrite, `SELECT pg_advisory_xact_lock(1467115892, 0)`},
	lock:   takeLock,
	ddl:    strings.NewReplacer(" WITHOUT ROWID", "", " TEXT ", ` TEXT COLLATE "C" `).Replace,
	tables: `(SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()) AS tables`,
	columns: `SELECT attname FROM pg_attribute WHERE attrelid = ?::regclass AND attnum > 0 AND NOT attisdropped
		ORDER BY attnum`,
	now: `set_config('writ.now', greatest(at, ` + serverClock + `)::text, TRUE)::bigint, at - ` + serverClock,
	holder: `SELECT format('it is held by %s on %s port %s, whose session SELECT pg_terminate_backend(%s) ends',
		application_name, coalesce(host(client_addr), 'this host'), client_port, pid)
		FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'advisory' AND classid = 1467115892 AND objid = 'head'::regclass::oid AND granted`,
}

var shownOptions = []string{
	"host", "port", "dbname", "user", "search_path", "options", "sslmode", "sslrootcert", "sslcert", "sslkey",
}

// Name returns a source without its passwords, to be shown.
func Name(source string) string {
	isURL := strings.Contains(source, "://")
	if !isURL && !mistyped.MatchString(source) {
		return source
	}
	u, err := url.Parse(source)
	// With an @ in one of these, a password may have been taken for it.
	if err != nil || !isURL || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
		return "(not shown)"
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	options := slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return !slices.Contains(shownOptions, name) // any other may be a password, or the rest of one with an &
	})
	u.RawQuery, u.Fragment = strings.Join(options, "&"), ""
	return u.String()
}

var bareOption = regexp.MustCompile(`&[^=&]+(&|$)`)

func newPostgres(source string) (dialect, error) {
	u, err := url.Parse(source)
	// The parsers' errors would quote the password.
	if err != nil || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") || bareOption.MatchString(u.RawQuery) {
		return nil, errors.New("the URL is malformed: write postgres://user@host:5432/database, " +
			"with %40 for another @ and %26 for an & in a value")
	}
	config, err := pgconn.ParseConfig(source)
	if err == nil && !u.Query().Has("sslmode") && os.Getenv("PGSSLMODE") == "" && !local(config) {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&sslmode=verify-full", "&")
		config, err = pgconn.ParseConfig(u.String())
	}
	if err != nil {
		if parse, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
			parse.ConnString = Name(source)
		}
		return nil, err
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = lockWait
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = fmt.Sprintf("writ (process %d)", os.Getpid())
	}
	if config.ValidateConnect == nil && strings.Contains(u.Host+u.Query().Get("host"), ",") {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite // whichever is the primary
	}
	// The server's own path begins with the user's name, so a new schema of that name would hide the ledger.
	schema := config.RuntimeParams["search_path"]
	if schema == "" && !strings.Contains(config.RuntimeParams["options"], "search_path") {
		schema = "public"
	}
	delete(config.RuntimeParams, "search_path") // a pooler would refuse it
	return postgres{config, schema}, nil
}

// local reports whether each of the hosts is this machine.
func local(c *pgconn.Config) bool {
	for _, server := range append(c.Fallbacks, &pgconn.FallbackConfig{Host: c.Host}) {
		address, _ := netip.ParseAddr(server.Host)
		if server.Host != "localhost" && !address.IsLoopback() && !strings.HasPrefix(server.Host, "/") {
			return false
		}
	}
	return true
}

func (p postgres) connect(ctx context.Context, long bool) (conn, error) {
	db, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, err
	}
	// A host that dies in a transaction loses its locks after lockWait. A plan that was made while a table was small
	// must not scan it once it is large.
	idle, scans := lockWait.String(), "off"
	if long {
		idle, scans = "0", "on"
	}
	c := &postgresConn{db: db, settings: statement{`SELECT set_config('lock_timeout', ?, TRUE),
		set_config('idle_in_transaction_session_timeout', ?, TRUE), set_config('enable_seqscan', ?, TRUE),
		set_config('search_path', coalesce(nullif(?, ''), current_setting('search_path')), TRUE),
		set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), TRUE),
		set_config('jit', 'off', TRUE)`, []any{lockWait.String(), idle, scans, p.schema}}}
	var durable, unicode, direct bool
	_, err = c.query(ctx, []statement{{`SELECT current_setting('fsync')::boolean,
		current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII'), pg_backend_pid() = ?`, []any{int64(db.PID())},
	}}, func(_ int, row []any) bool {
		durable, unicode, direct = row[0] == true, row[1] == true, row[2] == true
		return true
	})
	if err == nil && !durable {
		err = unsuitable("the server runs with fsync off, so a crash could lose what was allowed: turn it on")
	} else if err == nil && !unicode {
		err = unsuitable("the database cannot hold all text: create it with ENCODING 'UTF8'")
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	} else if direct { // a pooler makes up the id of the process that it stands for
		c.prepared = map[string]string{}
	}
	return c, nil
}

// unsuitable says why a server that answers cannot keep a ledger.
func unsuitable(why string) error { return explained{text: why} }

func (postgres) create() error                     { return nil }
func (postgres) share(context.Context, conn) error { return nil }
func (postgres) syntax() *syntax                   { return &postgresSyntax }
func (postgres) locked(err error) bool             { return sqlState(err) == "55P03" }

func (postgres) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, silence)
}

func sqlState(err error) string {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code
	}
	return ""
}

// undone reports whether the server has said of a failed commit that it stored nothing.
func undone(err error) bool {
	state := sqlState(err)
	return state != "" && !strings.HasPrefix(state, "57") && !strings.HasPrefix(state, "08")
}

func (p postgres) explain(err error) error {
	if _, done := errors.AsType[explained](err); done || err == nil {
		return err
	}
	return explained{p.explanation(err).Error(), err}
}

// An explained is an error of the server's in Writ's words.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

func (p postgres) explanation(err error) error {
	// pgx gives each attempt to connect a line.
	cause := strings.Join(strings.Fields(err.Error()), " ")
	switch state := sqlState(err); {
	case p.locked(err):
		return lockedOut(err)
	case state == divisionByZero:
		return errors.New("the ledger has just moved: see where with `writ status`")
	case state == tooManyConnections:
		return fmt.Errorf("the database takes no more connections (%s): raise max_connections, or use PgBouncer", cause)
	case state == "53100":
		return fmt.Errorf("the database's disk is full (%s): free some space", cause)
	case state == "25006", state == "42501":
		return fmt.Errorf("it cannot be written (%s): name the primary server, and a user who owns the schema", cause)
	case strings.HasPrefix(state, "28"):
		return fmt.Errorf("the database refuses the user (%s): check the URL and the password", cause)
	case strings.HasPrefix(state, "3D"), strings.HasPrefix(state, "3F"):
		return fmt.Errorf("the database or schema is not there (%s): create it", cause)
	case strings.HasPrefix(state, "XX"):
		return fmt.Errorf("it is damaged (%s): %s", cause, restoreHint)
	case errors.Is(err, pgconn.ErrReadOnlyConnection):
		return fmt.Errorf("the database is away, since only a replica answers (%s): start the primary, or promote one", cause)
	case state == "" && strings.Contains(cause, "tls error"):
		return fmt.Errorf("no TLS connection came about (%s): turn TLS on in the server, and check sslmode and "+
			"sslrootcert in the URL", cause)
	case state == "", strings.HasPrefix(state, "57P"), strings.HasPrefix(state, "08"):
		return fmt.Errorf("the database is away (%s): check that it runs, and that it can be reached", cause)
	}
	return errors.New(cause)
}
