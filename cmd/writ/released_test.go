package main

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
)

// A keepsake is the file kept.json in a released project: what that release said of it, and what is left to do in it.
type keepsake struct {
	At      time.Time
	Head    string
	Token   string // of the agent default
	Answers []struct {
		Args  []string
		Lines []any
	}
	Done, Approved, Rejected, Limited json.RawMessage // actions
	Mail                              string          // the id of work that is done
}

// within reports whether a later release's JSON says all that an earlier one's did.
func within(old, now any) bool {
	switch old := old.(type) {
	case map[string]any:
		fields, ok := now.(map[string]any)
		for name, value := range old {
			ok = ok && within(value, fields[name])
		}
		return ok
	case []any:
		items, ok := now.([]any)
		ok = ok && len(items) == len(old)
		for i := 0; ok && i < len(old); i++ {
			ok = within(old[i], items[i])
		}
		return ok
	}
	return old == now
}

// Each archive is a project with its ledger, as a release left it. None is ever changed.
func TestAReleasedProjectOpensWhole(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("../../testdata/projects/*.zip")
	if must(t, err); len(archives) == 0 {
		t.Fatal("there is no released project")
	}
	for _, name := range archives {
		t.Run(filepath.Base(name), func(t *testing.T) {
			s, kept := unpack(t, name)
			s.answersAs(kept)
			s.writ("log", "verify", "--known", kept.Head)
			s.writ("policy", "test")
			s.writ("policy", "replay", "--fail-on-change")
			s.goOn(kept)
			s.upgrade()

			must(t, os.Rename(filepath.Join(s.dir, "state"), filepath.Join(s.dir, "state.old")))
			s.writ("ledger", "restore", "backup.db")
			s.writ("log", "verify")
		})
	}
}

// This takes the steps in CHANGELOG.md, and only then goes on with what the release left open.
func TestTheChangelogUpgradesAProjectOfTheFirstRelease(t *testing.T) {
	t.Parallel()
	s, kept := unpack(t, "../../testdata/projects/1.zip")
	must(t, os.WriteFile(filepath.Join(s.dir, "policies", "rules", "mine.rego"), []byte(`package writ.rules.mine

deny contains {"rule": "mine.no_delete", "message": "an agent may not delete"} if {
	input.action.kind == "http.request"
	input.action.params.method == "DELETE"
	data.settings.holds.max_pending > 0 # a default, which the upgrade takes out of the user's file
}
`), 0o600))

	s.writ("policy", "check")
	s.writ("policy", "upgrade", "--write")
	for _, name := range []string{"writ.yaml", "scenarios/example.yaml"} {
		path := filepath.Join(s.dir, name)
		text, err := os.ReadFile(path)
		must(t, err)
		first, _, _ := strings.Cut(string(text), "\n")
		_, schema, _ := strings.Cut(strings.Replace(first, "policies/schemas", "policies/base/schemas", 1), "$schema=")
		_, err = os.ReadFile(filepath.Join(filepath.Dir(path), schema))
		must(t, err)
	}
	s.writ("policy", "test")
	s.writ("policy", "replay", "--fail-on-change")
	s.writ("log", "verify", "--known", kept.Head)
	s.answersAs(kept)
	s.goOn(kept)

	agent, _ := s.at(kept.At)
	a, err := action.Parse([]byte(`{"kind":"http.request","params":{"method":"DELETE","url":"https://example.com/"}}`))
	must(t, err)
	if d := agent.Authorize(t.Context(), a, false); !d.Because("mine.no_delete") {
		t.Errorf("the user's own rule: %+v", d)
	}
}

// unpack makes a site of a released project.
func unpack(t *testing.T, name string) (s *site, kept keepsake) {
	s = &site{t: t, dir: t.TempDir()}
	archive, err := zip.OpenReader(name)
	must(t, err)
	defer archive.Close()
	must(t, os.CopyFS(s.dir, archive))
	data, err := os.ReadFile(filepath.Join(s.dir, "kept.json"))
	must(t, err)
	must(t, json.Unmarshal(data, &kept))
	return s, kept
}

// answersAs checks that each command still says all that it said in the release.
func (s *site) answersAs(kept keepsake) {
	for _, answer := range kept.Answers {
		var lines any
		out := s.writ(answer.Args...)
		must(s.t, json.Unmarshal([]byte("["+strings.ReplaceAll(out, "\n", ",")+"]"), &lines))
		if !within(answer.Lines, lines) {
			s.t.Errorf("writ %s now says %s", answer.Args, out)
		}
	}
}

// upgrade checks that status names the command for as long as the copy of the default rules lacks a fix.
func (s *site) upgrade() {
	const advice = "writ policy upgrade --write"
	current := !strings.Contains(s.writ("policy", "upgrade"), "Fixes:")
	if strings.Contains(s.writ("status"), advice) == current {
		s.t.Errorf("status says: %s", s.writ("status"))
	}
	s.writ("policy", "upgrade", "--write")
	if out := s.writ("status"); strings.Contains(out, advice) {
		s.t.Errorf("after the upgrade, status says: %s", out)
	}
	s.writ("policy", "test")
	s.writ("policy", "replay", "--fail-on-change")
}

// goOn checks that the present state still binds. A host would carry the allows out, so nothing is sent.
func (s *site) goOn(kept keepsake) {
	t, ctx := s.t, s.t.Context()
	agent, l := s.at(kept.At)
	propose := func(line json.RawMessage) action.Decision {
		a, err := action.Parse(line)
		must(t, err)
		return agent.Authorize(ctx, a, false)
	}
	if d := propose(kept.Done); !d.Repeat || d.Outcome != action.Done {
		t.Errorf("a key that was used: %+v", d)
	}
	if d := propose(kept.Rejected); !d.Because("autonomy.rejected") {
		t.Errorf("what was rejected: %+v", d)
	}
	if d := propose(kept.Approved); d.Verdict != action.Allow || d.Approval == "" || d.Tier != "guarded" {
		t.Errorf("what was approved, by an agent that has earned a tier: %+v", d)
	}
	if d := propose(kept.Limited); !d.Because("limits.notes") {
		t.Errorf("what is over the limit: %+v", d)
	}
	if _, err := l.Token(ctx, ledger.TokenAgent, kept.Token); err != nil {
		t.Errorf("the token: %v", err)
	}
	if w, err := l.State("mail", nil).Work(ctx, kept.Mail); err != nil || w.State != ledger.WorkDone {
		t.Errorf("the mail that was answered: %+v, %v", w, err)
	}
	_, err := l.Verify(ctx, kept.Head)
	must(t, err)
	must(t, l.Close())
}
