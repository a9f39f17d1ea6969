package engine_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/schema"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

// history leaves a record with decisions of every sort.
func history(t *testing.T) rig {
	r := newRig(t, enginetest.Options{
		Keyring:  keyring{heldSecret},
		Settings: "limits: {three: {kinds: [note.post], per: agent, max: 3, window: 1h}}\ncontacts: {allow: [a@example.com]}",
	})
	r.approved(post("held"))
	r.held(post("still held"))
	r.submit(engine.Approve, post("held"))
	for _, text := range []string{token, heldSecret, "see https://example.com", "my password: x", "one", "too many"} {
		r.submit(engine.Auto, action.New("note.post", note{Text: text, To: []string{"a@example.com"}, Thread: "t"}, text[:3]))
	}
	return r
}

func TestEachDecisionReplaysFromTheLedgerAlone(t *testing.T) {
	r := history(t)
	source, err := fs.ReadFile(policies.FS(), "base/schemas/input/schema.json")
	must(t, err)
	inputSchema, err := schema.Compile(string(source), nil)
	must(t, err)

	verdicts := map[action.Verdict]int{}
	for _, entry := range r.log() {
		files, err := r.Ledger.Bundle(t.Context(), entry.Bundle)
		must(t, err)
		fsys := fstest.MapFS{}
		for name, text := range files {
			fsys[name] = &fstest.MapFile{Data: []byte(text)}
		}
		bundle, err := policy.Load(t.Context(), fsys)
		must(t, err)

		var input map[string]any
		must(t, json.Unmarshal(entry.Input, &input))
		if fault, found := inputSchema.Check(input); found {
			t.Errorf("the input does not fit its schema: %+v", fault)
		}
		eval := bundle.Begin()
		for field, value := range input {
			must(t, eval.Set(field, value))
		}
		var answer json.RawMessage
		var replayed action.Decision
		must(t, eval.Ask(t.Context(), policy.Decision, &answer))
		must(t, json.Unmarshal(answer, &replayed))
		if bundle.Digest() != entry.Bundle || replayed.Verdict != entry.Verdict ||
			fmt.Sprint(replayed.Reasons) != fmt.Sprint(entry.Reasons) {
			t.Errorf("recorded %s %v, replayed %s %v", entry.Verdict, entry.Reasons, replayed.Verdict, replayed.Reasons)
		}
		verdicts[entry.Verdict]++
	}
	if fmt.Sprint(verdicts) != "map[allow:3 deny:4 hold:2]" {
		t.Errorf("replayed %v", verdicts)
	}
	// One bundle, nine decisions, one approval and three outcomes.
	if chain, err := r.Ledger.Verify(t.Context(), ""); err != nil || chain.Records != 14 {
		t.Errorf("the chain is %+v, %v", chain, err)
	}
}

func TestAnAlteredRecordFailsVerification(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE payloads SET body = replace(body, '"hold"', '"allow"') WHERE seq = 2`: "record 2 was altered",
		`DELETE FROM payloads WHERE seq = 3`:                                          "record 3 was altered",
		`UPDATE records SET at = at + 1 WHERE seq = 4`:                                "record 4 was altered",
		`UPDATE records SET type = 'rejection' WHERE seq = 3`:                         "record 3 was altered",
		`UPDATE records SET ref = 'x' WHERE seq = 5`:                                  "record 5 was altered",
		`DELETE FROM records WHERE seq = 6`:                                           "record 6 is missing",
		`DELETE FROM records WHERE seq = 14`:                                          "ends at record 13",
		`UPDATE allowed SET outcome = 'failed'`:                                       "outcome is not the recorded one",
		`DELETE FROM allowed`:                                                         "outcome is not the recorded one",
		`UPDATE holds SET state = 'approved' WHERE state = 'pending'`:                 "approval is not in the record",
		`UPDATE holds SET state = 'approved' WHERE state = 'spent'`:                   "revived",
		`UPDATE head SET pruned = 9; DELETE FROM payloads WHERE seq = 2`:              "pruned so far",
		`UPDATE head SET stopped = TRUE`:                                              "kill switch",
	} {
		t.Run(statement, func(t *testing.T) {
			t.Parallel()
			r := history(t)
			r.exec(statement)
			if _, err := r.Ledger.Verify(t.Context(), ""); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestAKnownHashCatchesAChainThatWasCutAndMended(t *testing.T) {
	r := history(t)
	chain, err := r.Ledger.Verify(t.Context(), "")
	must(t, err)
	r.submit(engine.Auto, post("more"))
	_, err = r.Ledger.Verify(t.Context(), chain.Hash)
	must(t, err)
	r.exec(`DELETE FROM records WHERE seq > 13;
		UPDATE head SET seq = 13, hash = (SELECT hash FROM records WHERE seq = 13)`)
	if _, err := r.Ledger.Verify(t.Context(), chain.Hash); err == nil {
		t.Error("the cut went unnoticed")
	}
}

func TestAnAlteredHoldIsNeitherShownNorResumed(t *testing.T) {
	r := newRig(t, enginetest.Options{})
	hold := r.approved(post("hello"))
	r.exec(`UPDATE payloads SET body = replace(body, 'hello', 'other')`)
	if a, err := r.Ledger.Approval(t.Context(), hold.ID); err == nil {
		t.Errorf("shown: %s", a.Action.Params)
	}
	r.want(r.Engine.Agent("bot", engine.Auto).Resume(t.Context(), hold.ID), action.Deny, action.RuleLedger)
	r.wantEffects(0)
}
