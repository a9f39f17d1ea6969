//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// request has a request held that is never carried out, and returns the id of its hold.
func (d desk) request(method string) string {
	settings := `agents: {default: {kinds: [http.request], origins: ["https://notes.example"]}}`
	must(d.t, os.WriteFile(filepath.Join(d.dir, "policies", "settings", "data.yaml"), []byte(settings), 0o600))
	cmd := d.command("submit")
	params := `{"method":"` + method + `","url":"https://notes.example"}`
	cmd.Stdin = strings.NewReader(`{"kind":"http.request","params":` + params + `}`)
	out, _ := cmd.Output() // a hold has an exit status of its own
	var held struct{ ID, Verdict string }
	if must(d.t, json.Unmarshal(out, &held)); held.Verdict != "hold" {
		d.t.Fatalf("got %s", out)
	}
	return held.ID
}

func TestAnApprovalIsRememberedOnlyAfterAYesToItsScope(t *testing.T) {
	const question = "remember that? [y]es or [n]o: "
	d := newDesk(t, "Noon.")
	post := d.request("POST")
	s := d.open("approvals", "review").shows("approve [f]or 1h", choices)
	s.types("for whom is this?\n").shows("That is no answer", choices)
	s.types("for 48h\n").shows("at most 24h", choices)
	s.types("f\ny\n").shows("For 1h, nobody would be asked", "was ignored", question) // that yes came too early
	s.types("n\n").shows("Nothing was approved.", choices)
	s.types("f 30m\n").shows("For 30m", `autonomy.approve, for "http.request POST" to "https://notes.example"`, question)
	s.types("y\n").shows("Approved.", "Remembered approvals", post).end()

	put := d.request("PUT")
	s = d.open("approvals", "approve", put, "--for", "2h").shows("For 2h", `"http.request PUT"`, question)
	if s.types("\n").shows("was not approved").Wait() == nil {
		t.Error("it exits with 0")
	}
	d.open("approvals", "approve", put, "--for", "2h").shows(question).types("yes\n").shows("approved " + put).end()
}

func TestAReplyIsNotOfferedForRemembering(t *testing.T) {
	d := newDesk(t, "Noon.")
	d.hold("one")
	s := d.open("approvals", "review").shows("[a]pprove, [r]eject", choices)
	s.types("f\n").shows("Nothing was approved", choices).types("q\n").shows("Still waiting: 1").end()
}
