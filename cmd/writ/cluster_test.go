//go:build postgres

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A cluster is a PostgreSQL server of one test's own, which asks for a password.
type cluster struct {
	t                              *testing.T
	dir                            string
	port                           int
	source, password, passwordFile string
}

func freePort(t *testing.T) int {
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	return free.Addr().(*net.TCPAddr).Port
}

// emptyCluster has a folder and a port, and no data yet.
func emptyCluster(t *testing.T) *cluster {
	dir, err := os.MkdirTemp("", "writ-cluster") //nolint:usetesting // another user must reach it
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	c := &cluster{
		t: t, dir: dir, port: freePort(t),
		password: "made up @ p&ss/w+rd", passwordFile: filepath.Join(t.TempDir(), "password"),
	}
	c.source = fmt.Sprintf("postgres://writ@127.0.0.1:%d/postgres", c.port)
	must(t, os.WriteFile(c.passwordFile, []byte(c.password+"\n"), 0o600))
	c.write("password", c.password+"\n")
	return c
}

func (c *cluster) write(name, text string) {
	must(c.t, os.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o600))
	if os.Geteuid() == 0 {
		must(c.t, exec.CommandContext(c.t.Context(), "chown", "-R", "postgres", c.dir).Run())
	}
}

func (c *cluster) start(settings string) {
	c.write("data/postgresql.auto.conf", fmt.Sprintf("port = %d\nunix_socket_directories = ''\n%s", c.port, settings))
	c.control("start")
	c.t.Cleanup(func() { _ = c.command("pg_ctl", "-D", "data", "-m", "immediate", "stop").Run() }) // it may be down
}

func newCluster(t *testing.T) *cluster {
	c := emptyCluster(t)
	c.run("initdb", "-D", "data", "-U", "writ", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync")
	c.start("")
	return c
}

// config is the part of a writ.yaml that names a ledger with this cluster's password.
func (c *cluster) config(source string) string {
	return fmt.Sprintf("ledger: %s\nledger_password_file: %s", source, c.passwordFile)
}

// replica starts one for which each commit waits.
func (c *cluster) replica() *cluster {
	r := emptyCluster(c.t)
	primary := fmt.Sprintf("host=127.0.0.1 port=%d user=writ password='%s'", c.port, c.password)
	r.run("pg_basebackup", "-D", "data", "-d", primary, "--checkpoint=fast", "--no-sync")
	r.write("data/standby.signal", "")
	r.start("primary_conninfo = '" + strings.ReplaceAll(primary, "'", "''") + "'\n")
	c.run("psql", primary+" dbname=postgres", "-c", "ALTER SYSTEM SET synchronous_standby_names = '*'")
	c.control("reload")
	eventually(c.t, "the replica is synchronous", func() bool {
		const query = "SELECT sync_state FROM pg_stat_replication"
		state, _ := c.command("psql", primary+" dbname=postgres", "-Atc", query).Output()
		return string(state) == "sync\n"
	})
	return r
}

// pooler starts PgBouncer in transaction mode, with fewer connections than its clients have, and returns its URL.
func (c *cluster) pooler() string {
	port := freePort(c.t)
	c.write("users", fmt.Sprintf("%q %q\n", "writ", c.password))
	c.write("pgbouncer.ini", fmt.Sprintf(`[databases]
postgres = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`, c.port, port))
	pooler := c.command("pgbouncer", "pgbouncer.ini")
	must(c.t, pooler.Start())
	c.t.Cleanup(func() { _, _ = pooler.Process.Kill(), pooler.Wait() })
	eventually(c.t, "PgBouncer listens", func() bool {
		conn, err := new(net.Dialer).DialContext(c.t.Context(), "tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && conn.Close() == nil
	})
	return fmt.Sprintf("postgres://writ@127.0.0.1:%d/postgres", port)
}

func (c *cluster) control(args ...string) {
	c.run(append([]string{"pg_ctl", "-D", "data", "-l", "log", "-w"}, args...)...)
}

// command is one of PostgreSQL's programs from the PATH. They refuse to run as root.
func (c *cluster) command(args ...string) *exec.Cmd {
	if os.Geteuid() == 0 {
		args = append([]string{"setpriv", "--reuid=postgres", "--regid=postgres", "--clear-groups"}, args...)
	}
	cmd := exec.CommandContext(context.WithoutCancel(c.t.Context()), args[0], args[1:]...)
	cmd.Dir = c.dir
	return cmd
}

func (c *cluster) run(args ...string) {
	c.t.Helper()
	if out, err := c.command(args...).CombinedOutput(); err != nil {
		c.t.Fatalf("%s: %v: %s", args, err, out)
	}
}
