package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// childEnv is all that a process under test inherits. With -race it would else sleep for a second before it exits, and
// with -cover its statements would not count. Most of its life is compiling, which is faster with fewer collections.
func childEnv(more ...string) []string {
	return append([]string{"GORACE=atexit_sleep_ms=0", "GOGC=400", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}, more...)
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"writ": main, "toolserver": toolServerMain})
}

// TestScripts runs the stories in testdata, each with the servers of [setUp].
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup:               setUp,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "capture": capture, "replace": replace, "expand": expand,
			"holds": holds, "files": files, "sql": alterLedger, "until": until,
			"backdate": backdate, "paste": pasteLine, "login": loginAsPerson, "revoke": revokeTokens,
			"platform": changePlatform, "keypair": keyPair,
		},
	})
}

func usage(ts *testscript.TestScript, ok bool, text string) {
	if !ok {
		ts.Fatalf("usage: %s", text)
	}
}

// exits runs a command and checks its exit status.
func exits(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 1, "exits STATUS COMMAND...")
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d", status)
	}
}

// until runs a command again and again, until its stdout matches a pattern.
func until(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 1, "until PATTERN COMMAND...")
	for range 1000 {
		if ts.Check(ts.Exec(args[1], args[2:]...)); regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout")) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
	ts.Fatalf("stdout never matched")
}

// capture sets a variable to the group of a pattern's first match in stdout.
func capture(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "capture VARIABLE PATTERN")
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout does not match")
	}
	ts.Setenv(args[0], match[1])
}

// replace changes the first occurrence of a text in a file.
func replace(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 3, "replace FILE OLD NEW")
	before, after, found := strings.Cut(ts.ReadFile(args[0]), args[1])
	if !found {
		ts.Fatalf("the file has no such text")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+args[2]+after), 0o600))
}

// pasteLine puts the line that doctor last printed in place of the first occurrence of a text in the settings.
func pasteLine(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "paste OLD")
	match := regexp.MustCompile(`in (\S+), under \S+, write:\n +(.*)`).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout has no line to paste")
	}
	replace(ts, false, []string{match[1], args[0], match[2]})
}

// keyPair writes NAME.key.pem and NAME.pub.pem.
func keyPair(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "keypair NAME")
	private, public := enginetest.KeyPair(nil)
	ts.Check(errors.Join(os.WriteFile(ts.MkAbs(args[0]+".key.pem"), []byte(private), 0o600),
		os.WriteFile(ts.MkAbs(args[0]+".pub.pem"), []byte(public), 0o600)))
}

// backdate makes a file older.
func backdate(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "backdate FILE DURATION")
	age, err := time.ParseDuration(args[1])
	ts.Check(err)
	ts.Check(os.Chtimes(ts.MkAbs(args[0]), time.Time{}, time.Now().Add(-age)))
}

// expand fills in the variables in files, and ${name*count} with so many copies of a character that a story cannot
// show: BOM, CR, ESC, CSI, RLO, or else the name itself.
func expand(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) > 0, "expand FILE...")
	unseen := strings.NewReplacer("BOM", "\uFEFF", "CR", "\r", "ESC", "\x1b", "CSI", "\u009b", "RLO", "\u202e")
	for _, name := range args {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(os.Expand(ts.ReadFile(name), func(variable string) string {
			text, count, repeated := strings.Cut(variable, "*")
			if !repeated {
				return ts.Getenv(variable)
			}
			n, err := strconv.Atoi(count)
			ts.Check(err)
			return strings.Repeat(unseen.Replace(text), n)
		})), 0o600))
	}
}

func walk(ts *testscript.TestScript, folder string, visit func(path string, entry fs.DirEntry)) {
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(folder)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != "." {
			visit(path, entry)
		}
		return err
	}))
}

// holds checks that some file under a folder holds a text.
func holds(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) == 2, "[!] holds FOLDER TEXT")
	found := false
	walk(ts, args[0], func(path string, entry fs.DirEntry) {
		found = found || !entry.IsDir() && strings.Contains(ts.ReadFile(filepath.Join(args[0], path)), args[1])
	})
	if found == neg {
		ts.Fatalf("found: %v", found)
	}
}

// files prints the mode and path of all that is under a folder.
func files(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "files FOLDER")
	out := ts.Stdout()
	walk(ts, args[0], func(path string, entry fs.DirEntry) {
		info, err := entry.Info()
		ts.Check(err)
		fmt.Fprintln(out, info.Mode(), path)
	})
}

// alterLedger runs a statement that must change a row of state/writ.db.
func alterLedger(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 1, "sql STATEMENT")
	db, err := sql.Open("sqlite3", ts.MkAbs("state/writ.db"))
	ts.Check(err)
	defer db.Close()
	result, err := db.Exec(args[0])
	ts.Check(err)
	if n, err := result.RowsAffected(); n == 0 {
		ts.Fatalf("no row was changed: %v", err)
	}
}
