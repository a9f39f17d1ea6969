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

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgres is a ledger in a schema of a PostgreSQL database.
type postgres struct{ config *pgx.ConnConfig }

// The write lock is an advisory one, since those are granted in order and keep no vacuum out. Each statement after it
// sees all that was committed before. The first key is "Writ" in ASCII.
const (
	beginWrite = `BEGIN ISOLATION LEVEL READ COMMITTED; `
	takeLock   = `SELECT pg_advisory_xact_lock(1467115892, 'head'::regclass::oid::int)`
	silence    = 30 * time.Second // after so long, a transaction gives the server up
)

var postgresSyntax = syntax{
	read:   `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`,
	write:  beginWrite + takeLock,
	create: beginWrite + `SELECT pg_advisory_xact_lock(1467115892, 0)`,
	lock:   takeLock,
	ddl:    strings.NewReplacer(" WITHOUT ROWID", "", " TEXT ", ` TEXT COLLATE "C" `).Replace,
	tables: `(SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema()) AS tables`,
	clock:  `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`,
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
	config, err := pgx.ParseConfig(source)
	if err == nil && !u.Query().Has("sslmode") && os.Getenv("PGSSLMODE") == "" && !local(config) {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&sslmode=verify-full", "&")
		config, err = pgx.ParseConfig(u.String())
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
	return postgres{config}, nil
}

// local reports whether each of the hosts is this machine.
func local(c *pgx.ConnConfig) bool {
	for _, server := range append(c.Fallbacks, &pgconn.FallbackConfig{Host: c.Host}) {
		address, _ := netip.ParseAddr(server.Host)
		if server.Host != "localhost" && !address.IsLoopback() && !strings.HasPrefix(server.Host, "/") {
			return false
		}
	}
	return true
}

func (p postgres) connect(ctx context.Context, long bool) (*conn, error) {
	c, err := newConn(ctx, stdlib.OpenDB(*p.config), func() bool { return false })
	if err != nil {
		return nil, err
	}
	// A host that dies in a transaction loses the lock after lockWait. A plan that was made while a table was small
	// must not scan it once it is large.
	idle, scans := lockWait.String(), "off"
	if long {
		idle, scans = "0", "on"
	}
	// The server's own path begins with the user's name, so a new schema of that name would hide the ledger.
	params := p.config.RuntimeParams
	named := params["search_path"] != "" || strings.Contains(params["options"], "search_path")
	var durable, unicode bool
	err = c.QueryRowContext(ctx, `SELECT current_setting('fsync')::boolean,
		current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')
		FROM (SELECT count(set_config(name, value, FALSE)) FROM (VALUES
			('lock_timeout', $1), ('idle_in_transaction_session_timeout', $2), ('enable_seqscan', $3), ('jit', 'off'),
			('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on')),
			('search_path', CASE WHEN $4 THEN current_setting('search_path') ELSE 'public' END)
		) AS settings (name, value)) AS applied`, lockWait.String(), idle, scans, named).Scan(&durable, &unicode)
	if err == nil && !durable {
		err = unsuitable("the server runs with fsync off, so a crash could lose what was allowed: turn it on")
	} else if err == nil && !unicode {
		err = unsuitable("the database cannot hold all text: create it with ENCODING 'UTF8'")
	}
	if err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

// unsuitable says why a server that answers cannot keep a ledger.
type unsuitable string

func (u unsuitable) Error() string { return string(u) }

func (postgres) create() error                      { return nil }
func (postgres) share(context.Context, *conn) error { return nil }
func (postgres) syntax() *syntax                    { return &postgresSyntax }
func (postgres) locked(err error) bool              { return sqlState(err) == "55P03" }

func (postgres) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, silence)
}

func sqlState(err error) string {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer.Code
	}
	return ""
}

func (p postgres) explain(err error) error {
	if _, explained := errors.AsType[unsuitable](err); explained || err == nil {
		return err
	}
	// pgx gives each attempt to connect a line.
	cause := strings.Join(strings.Fields(err.Error()), " ")
	switch state := sqlState(err); {
	case p.locked(err):
		return lockedOut(err)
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
	case state == "" && strings.Contains(cause, "tls error"):
		return fmt.Errorf("no TLS connection came about (%s): turn TLS on in the server, and check sslmode and "+
			"sslrootcert in the URL", cause)
	case state == "", strings.HasPrefix(state, "57P"), strings.HasPrefix(state, "08"):
		return fmt.Errorf("the database is away (%s): check that it runs, and that it can be reached", cause)
	}
	return errors.New(cause)
}
