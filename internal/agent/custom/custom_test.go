package custom_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent/custom"
	"github.com/writ-engine/writ/internal/operator/review"
	"github.com/writ-engine/writ/internal/testkit/desktest"
	"github.com/writ-engine/writ/internal/testkit/modeltest"
)

const comment = `tickets__comment {"id": 1, "text": "Hello"}`

func TestATaskGetsOnlyItsItemAndNoItemIsWorkedTwice(t *testing.T) {
	s := newSite(t, options{tickets: []string{"alpha", "beta"}})
	s.once()
	for _, r := range s.Model.Requests() {
		if strings.Contains(r.Prompt, "alpha") == strings.Contains(r.Prompt, "beta") ||
			!strings.Contains(r.Prompt, "<untrusted_content>") || slices.Contains(r.Tools, "tickets__list") {
			t.Errorf("the model got %+v", r)
		}
	}
	s.ahead.Add(int64(40 * 24 * time.Hour))
	s.Tickets = append(s.Tickets, desktest.Ticket{ID: 3, Text: "gamma"})
	s.once()
	if s.count(custom.Done) != 3 || len(s.Writes()) != 6 {
		t.Errorf("got %+v, and the desk got %q", s.events, s.Writes())
	}
}

func TestATaskStartsWithTheMarksOfItsListingAlone(t *testing.T) {
	s := newSite(t, options{tickets: []string{"reads", "only sends"}, settings: "contacts: {allow: [a@b.example]}"})
	mail := modeltest.Call{Name: "crm__mail", Arguments: `{"to": "a@b.example", "text": "Hi"}`}
	s.Model.Calls = func(r modeltest.Request) []modeltest.Call {
		if len(r.Results) > 0 {
			return nil
		} else if strings.Contains(r.Prompt, "reads") {
			return []modeltest.Call{{Name: "crm__query", Arguments: `{"id": 1}`}, mail}
		}
		return []modeltest.Call{mail}
	}
	s.once()
	if holds := s.holds(); len(holds) != 1 || holds[0].Reasons[0].Rule != "flow.send" || holds[0].Run != "item:1" {
		t.Errorf("the holds are %+v", holds)
	}
	s.wantWrites("mail a@b.example: Hi")
}

func TestWhatGoesWrongIsToldToTheModelAndTheTaskGoesOn(t *testing.T) {
	for name, model := range map[string]string{"ollama": "", "openai": "/v1"} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, options{entry: oneTask, model: model})
			s.script(`shell {"command": "ls"}`, `crm__query {"id": "x"}`, `crm__query [1`, `http {}`,
				`http {"url": "https://elsewhere.example"}`, comment)
			s.once()
			for i, want := range []string{"there is no tool", "arguments.id", "one JSON object", "write its arguments",
				"domains.origin", "ok"} {
				contains(t, s.told()[i], "<untrusted_content>", want)
			}
			s.wantLast(custom.Done, "Finished.")
			s.wantWrites("comment 1: Hello")
		})
	}
}

func TestALongArgumentArrivesWholeAndTheSameWriteMayBeMadeTwice(t *testing.T) {
	s := newSite(t, options{entry: oneTask})
	text := strings.Repeat("word ", 1500)
	s.script(`tickets__comment {"id": 1, "text": "`+text+`"}`, comment, comment)
	s.once()
	s.wantWrites("comment 1: "+text, "comment 1: Hello", "comment 1: Hello")
}

func TestACredentialInAResultIsMaskedAndTheTaskGoesOn(t *testing.T) {
	key := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	s := newSite(t, options{entry: oneTask, tickets: []string{key + " -----BEGIN RSA PRIVATE KEY-----"}})
	s.script("tickets__list {}")
	s.once()
	if s.wantLast(custom.Done, ""); strings.Contains(s.told()[0], key) {
		t.Errorf("the model read %q", s.told())
	}
}

func TestATaskThatCannotFinishEndsWithTheReason(t *testing.T) {
	var long []string
	for i := range 9 {
		long = append(long, fmt.Sprintf(`nothing {"n": "%d %s"}`, i, strings.Repeat("word ", 3000)))
	}
	for reason, c := range map[string]struct {
		entry string
		calls []string
	}{
		"in a loop":       {oneTask, slices.Repeat([]string{`crm__query {"id": 1}`}, 9)},
		"raise max_steps": {oneTask + ", max_steps: 2", []string{`crm__query {"id": 1}`, `crm__query {"id": 2}`, comment}},
		"context is full": {oneTask, long},
	} {
		t.Run(reason, func(t *testing.T) {
			s := newSite(t, options{entry: c.entry})
			s.script(c.calls...)
			s.once()
			s.wantLast(custom.Closed, reason)
			s.wantWrites()
		})
	}
}

func TestAnAnswerResumesAHeldTaskAfterARestart(t *testing.T) {
	for answer, c := range map[string]struct {
		give   func(s *site, id string) error
		told   string
		writes []string
	}{
		"approve": {func(s *site, id string) error {
			return s.ledger.Approve(s.t.Context(), id, ledger.Act{})
		}, "ok", []string{"mail a@b.example: Hi"}},
		"reject": {func(s *site, id string) error {
			return s.ledger.Reject(s.t.Context(), id, ledger.Act{})
		}, "autonomy.rejected", nil},
		"edit": {func(s *site, id string) error {
			e, err := s.project().Engine(s.t.Context(), s.ledger)
			must(s.t, err)
			card, err := review.Load(s.t.Context(), s.ledger, id)
			if must(s.t, err); len(card.Texts) != 2 || card.Texts[0].In(&card.Action).Text != "Hi" || len(card.Details) != 1 {
				s.t.Fatalf("a person can edit %+v, beside %+v", card.Texts, card.Details)
			}
			_, _, err = e.Edit(s.t.Context(), engine.Edit{Hold: id, Texts: map[string]string{card.Texts[0].Path: "Dear"}})
			return err
		}, "Dear", []string{"mail a@b.example: Dear"}},
		"none": {func(s *site, _ string) error {
			s.ahead.Add(int64(25 * time.Hour))
			return nil
		}, "got none in time", nil},
	} {
		t.Run(answer, func(t *testing.T) {
			s := newSite(t, options{entry: oneTask})
			s.script(`crm__mail {"to": "a@b.example", "text": "Hi"}`)
			s.once()
			s.wantLast(custom.Held, "")
			s.wantWrites()
			must(t, c.give(s, s.holds()[0].ID))
			s.once()
			s.wantLast(custom.Done, "")
			s.wantWrites(c.writes...)
			if contains(t, s.told()[0], c.told); len(s.Model.Requests()) != 2 {
				t.Errorf("the model was asked %d times", len(s.Model.Requests()))
			}
		})
	}
}

func TestALimitOnTokensPutsATaskOff(t *testing.T) {
	s := newSite(t, options{entry: oneTask,
		settings: "limits: {tokens: {kinds: [model.*], per: agent, sum: tokens, max: 7000, window: 1h}}"})
	s.script(comment)
	s.once()
	if s.wantLast(custom.Deferred, ""); len(s.Model.Requests()) != 1 || !s.events[0].Decision.Because("limits.tokens") {
		t.Fatalf("got %+v after %d prompts", s.events, len(s.Model.Requests()))
	}
	s.ahead.Add(int64(time.Hour))
	s.once()
	s.wantLast(custom.Done, "")
	s.wantWrites("comment 1: Hello")
}

func TestTheJudgeStopsAWriteAndTheModelMayTryAnother(t *testing.T) {
	s := newSite(t, options{entry: oneTask + ", judge: true"})
	s.script(`crm__query {"id": 1}`, `tickets__comment {"id": 1, "text": "You fool"}`, comment)
	verdicts := 0
	s.Model.Answer = func(r modeltest.Request) string {
		if !r.Judge {
			return "Finished."
		}
		verdicts++
		_, call, _ := strings.Cut(r.Prompt, "# The agent's call")
		return fmt.Sprintf(`{"reason": "Its tone.", "approve": %t}`, !strings.Contains(call, "fool"))
	}
	s.once()
	contains(t, s.told()[1], "task.judge_refused", "Its tone.")
	if s.wantWrites("comment 1: Hello"); verdicts != 2 {
		t.Errorf("the judge gave %d verdicts", verdicts)
	}
}

func TestRunnersAtOnceShareTheTasks(t *testing.T) {
	s := newSite(t, options{tickets: slices.Repeat([]string{"Help."}, 6)})
	var wg sync.WaitGroup
	for _, a := range []*custom.Agent{s.agent(), s.agent()} {
		wg.Go(func() {
			if err := a.Once(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	writes := slices.Compact(slices.Sorted(slices.Values(s.Writes())))
	if len(writes) != 12 || len(s.Writes()) != 12 || s.count(custom.Done) != 6 || len(s.Model.Requests()) != 24 {
		t.Errorf("after %d prompts the desk got %q: %+v", len(s.Model.Requests()), s.Writes(), s.events)
	}
}

func TestMissedTimesRunOnce(t *testing.T) {
	s := newSite(t, options{entry: oneTask + `, schedule: "@every 1h"`})
	s.script()
	a, rounds := s.agent(), 0
	idle := errors.New("it has looked at the schedule")
	for _, c := range []struct {
		wait time.Duration
		done int
	}{{0, 0}, {30 * time.Minute, 0}, {10 * time.Hour, 1}, {30 * time.Minute, 1}, {31 * time.Minute, 2}} {
		s.ahead.Add(int64(c.wait))
		a.Interrupt = func(ctx context.Context) error {
			if open, err := a.State.OpenWork(ctx); err != nil || len(open) > 0 {
				return err
			}
			return idle
		}
		if rounds++; !errors.Is(a.Run(t.Context()), idle) || s.count(custom.Done) != c.done {
			t.Fatalf("after round %d: %+v", rounds, s.events)
		}
	}
}

func TestAFaultInTheSetUpUsesUpNoItem(t *testing.T) {
	s := newSite(t, options{tickets: []string{"Help."}})
	s.Model.Remote = true
	if err := s.agent().Once(t.Context()); err == nil || !strings.Contains(err.Error(), "domains.cloud_models") {
		t.Fatalf("got %v", err)
	}
	s.wantWrites()
	s.Model.Remote = false
	s.once()
	s.wantLast(custom.Done, "")
}

func TestAListingOfAnotherShapeSaysWhatItHas(t *testing.T) {
	s := newSite(t, options{entry: "for_each: {tool: tickets__list, items: issues}", tickets: []string{"Help."}})
	contains(t, fmt.Sprint(s.agent().Once(t.Context())), `has no "issues", but "tickets"`)
	if len(s.Model.Requests()) > 0 {
		t.Error("the model was asked")
	}
}

func TestWithAJudgeTheHoldsOfATurnAreStillQueuedTogether(t *testing.T) {
	s := newSite(t, options{entry: oneTask + ", judge: true"})
	s.Model.Answer = func(modeltest.Request) string { return `{"reason": "Fine.", "approve": true}` }
	s.Model.Calls = func(r modeltest.Request) []modeltest.Call {
		if r.Judge {
			return nil
		}
		return []modeltest.Call{{Name: "crm__delete", Arguments: `{"id": 1}`}, {Name: "crm__delete", Arguments: `{"id": 2}`}}
	}
	s.once()
	if holds := s.holds(); len(holds) != 2 {
		t.Errorf("the holds are %+v, after %+v", holds, s.events)
	}
	s.wantWrites()
}

func TestARequestStraightToAServerIsHeld(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete","arguments":{"id":1}}}`
	for path, body := range map[string]string{"/crm": call, "/CRM/": "{}", "/crm/x": "{}", "/other": "[" + call + "]"} {
		t.Run(path, func(t *testing.T) {
			s := newSite(t, options{entry: oneTask})
			url := strings.TrimSuffix(s.Chat, "/chat/post") + path
			s.script(fmt.Sprintf(`http {"method": "POST", "url": %q, "body": %s}`, url, body))
			s.once()
			if holds := s.holds(); len(holds) != 1 || holds[0].Reasons[0].Rule != "domains.mcp_server" {
				t.Errorf("the holds are %+v", holds)
			}
			s.wantWrites()
		})
	}
}
