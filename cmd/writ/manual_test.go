//go:build unix

package main

import (
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestTheQuickStartDoesWhatItShows(t *testing.T) {
	t.Parallel()
	follow(t, manualPage(t, "quick-start.md"))
}

func TestTheTutorialDoesWhatItShows(t *testing.T) {
	t.Parallel()
	page := manualPage(t, "tutorial.md")
	if _, err := exec.LookPath("openssl"); err != nil {
		t.Log("there is no openssl, so the last step is left out")
		page, _, _ = strings.Cut(page, "## 6.")
	}
	follow(t, page)
}

func TestTheCookbookDoesWhatItShows(t *testing.T) {
	t.Parallel()
	recipes, err := filepath.Abs(cookbook)
	must(t, err)
	env := []string{"RECIPES=" + recipes}
	for _, variable := range os.Environ() { // it builds a program, from the caches that this test was built from
		if name, _, _ := strings.Cut(variable, "="); regexp.MustCompile(`^(C?GO.*|HOME|XDG_.*)$`).MatchString(name) {
			env = append(env, variable)
		}
	}
	follow(t, manualPage(t, "cookbook.md"), env...)
}

// manualPage returns a page in which a server of the test's stands for the reader's.
func manualPage(t *testing.T, name string) string {
	server := httptest.NewServer(nil)
	t.Cleanup(server.Close)
	page, err := os.ReadFile(filepath.Join("../../docs", name))
	must(t, err)
	return strings.ReplaceAll(string(page), "http://127.0.0.1:8000", server.URL)
}

// A step is a block marked sh, and any block marked text that directly follows it.
var manualStep = regexp.MustCompile("(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```)?")

// follow runs a page's steps in one shell, in an empty folder. Each must print just what the page shows, but for white
// space, and with anything in place of an ellipsis. To show a command that is not run, mark its block shell.
func follow(t *testing.T, page string, env ...string) {
	const end = "== the end of a step =="
	steps := manualStep.FindAllStringSubmatch(page, -1)
	script := ""
	for _, step := range steps {
		script += step[1] + "echo '" + end + "'\n"
	}
	outputs := strings.Split(onTerminal(t, script, env), end)
	if len(steps) == 0 || len(outputs) != len(steps)+1 {
		t.Fatalf("of %d steps, %d ended:\n%s", len(steps), len(outputs)-1, outputs)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for i, step := range steps {
		shown := regexp.MustCompile(` ?… ?`).ReplaceAllString(regexp.QuoteMeta(words(step[2])), ".*")
		if !regexp.MustCompile("^" + shown + "$").MatchString(words(outputs[i])) {
			t.Errorf("after\n%s\nthe page shows\n%s\nbut the output is\n%s", step[1], step[2], outputs[i])
		}
	}
}

// onTerminal returns all that a script prints for a person. Some commands print JSON where there is no terminal.
func onTerminal(t *testing.T, script string, env []string) string {
	shell := exec.CommandContext(t.Context(), "sh", "-c", script)
	shell.Dir, shell.Env = t.TempDir(), childEnv(append(env, "PATH="+os.Getenv("PATH"))...)
	terminal, err := pty.Start(shell)
	must(t, err)
	defer terminal.Close()
	out, _ := io.ReadAll(terminal) // on Linux, the end of a terminal is an error
	if err := shell.Wait(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return regexp.MustCompile(`.*\x1b\[K`).ReplaceAllString(string(out), "") // a progress bar that was erased
}
