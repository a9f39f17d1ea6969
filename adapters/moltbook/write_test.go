package moltbook_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

func TestEffectsShowWhatWouldLeave(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, a := range r.reads() {
		e := r.input(a).Effect
		same(t, []any{a.Kind, e.Writes, e.Origins}, []any{a.Kind, false, []string{r.origin()}})
	}
	write := r.input(post("They turn.")).Effect.Subjects["write"]
	reply := action.MoltbookCommentParams{PostID: "p", ParentID: "c", To: "Kelp", Content: " they\nTURN. "}
	for _, c := range []struct {
		action     action.Action
		prose      map[string]bool // by the path of each text
		recipients []string
		subjects   map[string]string
	}{
		{register("Writ"), map[string]bool{"/name": false, "/description": true}, []string{}, map[string]string{}},
		{post("They turn."), map[string]bool{"/submolt": false, "/title": true, "/content": true},
			[]string{}, map[string]string{"write": write}},
		{act(action.MoltbookComment, reply), map[string]bool{"/post_id": false, "/parent_id": false, "/content": true},
			[]string{"kelp"}, map[string]string{"write": write, "thread": "post:p"}},
		{r.upvote(), map[string]bool{"/post_id": false},
			[]string{"tidewatcher"}, map[string]string{"thread": "post:" + r.post}},
		{verify(&action.MoltbookChallenge{Write: write[len("write:"):]}, solution), map[string]bool{"/answer": false},
			[]string{}, map[string]string{"write": write}},
	} {
		e, prose := r.input(c.action).Effect, map[string]bool{}
		for _, text := range e.Texts {
			prose[text.Path] = text.Prose
		}
		same(t, []any{e.Writes, e.Origins, prose, e.Recipients, e.Subjects},
			[]any{true, []string{r.origin()}, c.prose, c.recipients, c.subjects})
	}
	same(t, len(r.Requests()), 0)
}

func TestParamsOutsideTheSchemaAreDenied(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, a := range []action.Action{
		act(action.MoltbookStatus, object{"url": "/agents/me"}),
		act(action.MoltbookPost, object{"submolt": "general", "title": "Hi", "content": "Hi", "url": "x"}),
		act(action.MoltbookComment, object{"post_id": r.post, "content": "To nobody."}),
		act(action.MoltbookUpvote, object{"post_id": r.post, "to": "kelp", "content": "Hi"}),
		act(action.MoltbookVerify, object{"write": fmt.Sprintf("%032d", 0), "code": "c", "answer": "eight"}),
	} {
		if d := r.submit(a); !d.Because(action.RuleInvalid) {
			t.Errorf("got %+v, want an invalid action", d)
		}
	}
	same(t, len(r.Requests()), 0)
}

func TestAWriteIsSettledOnceItsChallengeIsAnswered(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		text, parent := fmt.Sprint(`"<Ebb>" at `, r.now()), r.AddComment(r.post, "", "Kelp", "When?")
		reply := action.MoltbookCommentParams{PostID: r.post, ParentID: parent, To: "Kelp", Content: text + "?"}
		for _, c := range []struct {
			action action.Action
			want   moltbooktest.Write
		}{
			{post(text), moltbooktest.Write{Kind: "post", Submolt: "general", Title: "Tides", Content: text}},
			{r.comment(text + "!"), moltbooktest.Write{Kind: "comment", PostID: r.post, Content: text + "!"}},
			{act(action.MoltbookComment, reply),
				moltbooktest.Write{Kind: "comment", PostID: r.post, ParentID: parent, Content: text + "?"}},
		} {
			before := r.facts("agent")
			got := result[receipt](t, r.submit(c.action))
			if got.Challenge == nil || got.Challenge.Text != "sIx] pLuS tW^o" || !got.Hidden || got.Duplicate {
				t.Fatalf("got %+v, want a challenge", got)
			}
			same(t, r.facts("agent"), before)
			answer := verify(got.Challenge, solution)
			same(t, r.input(answer).Facts["subjects"], object{"write": object{"challenge": got.Challenge.Code}})

			same(t, result[action.MoltbookVerifyResult](t, r.submit(answer)), action.MoltbookVerifyResult{Verified: true})
			same(t, r.facts("agent"), object{"settled": r.settled(c.action, true)})
			c.want.ID, c.want.Status, c.want.At = got.ID, "verified", r.now()
			writes := r.Writes()
			same(t, writes[len(writes)-1], c.want)
			r.pass(time.Minute)
		}
	})
}

func TestAnAnswerThatIsNotAcceptedSettlesNothing(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{}, func(t *testing.T, r *rig) {
		challenge := func() *action.MoltbookChallenge {
			r.pass(time.Minute)
			return result[receipt](t, r.submit(r.comment(fmt.Sprint("At ", r.now())))).Challenge
		}
		wantEnd(t, r.submit(verify(challenge(), solution)), done, "") // so that the failures bring no suspension
		before := r.facts("agent")
		rejected := func(c *action.MoltbookChallenge, answer, words string) {
			t.Helper()
			got := result[action.MoltbookVerifyResult](t, r.submit(verify(c, answer)))
			if got.Verified || !strings.Contains(got.Message, words) {
				t.Errorf("got %+v, want %q", got, words)
			}
			same(t, r.facts("agent"), before)
		}
		wrong, late := challenge(), challenge()
		rejected(wrong, "-7.00", "Incorrect answer")
		rejected(wrong, solution, "Already answered")
		r.pass(5 * time.Minute)
		same(t, r.input(verify(late, solution)).Facts["subjects"], object{"write": object{}})
		rejected(late, solution, "expired")
		late.Code = "another"
		rejected(late, solution, "Invalid verification code")

		r.answer(`{"success":false,"error":"Incorrect answer","hint":"Ten failures suspend your account."}`)
		rejected(late, solution, "Incorrect answer")
	})
}

func TestATrustedAccountsWriteIsSettledAtOnce(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{Trusted: true}, func(t *testing.T, r *rig) {
		for _, a := range []action.Action{post(fmt.Sprint("Ebb ", r.now())), r.comment(fmt.Sprint("Flow ", r.now()))} {
			got, writes := result[receipt](t, r.submit(a)), r.Writes()
			same(t, got, receipt{ID: writes[len(writes)-1].ID})
			same(t, r.facts("agent"), object{"settled": r.settled(a, false)})
		}
	})
}

func TestAHiddenWriteWithoutAChallengeIsNotSettled(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, body := range []string{
		`{"success":true,"comment":{"id":"c","verification_status":"pending"}}`,
		`{"success":true,"comment":{"id":"c","verification_status":"failed","verification":null}}`,
		`{"success":true,"verification_required":true,"comment":{"id":"c"}}`,
		`{"success":true,"comment":{"id":"c","verification":{"challenge_text":"six plus two"}}}`,
	} {
		r.answer(body)
		same(t, result[receipt](t, r.submit(r.comment("Hello."))), receipt{ID: "c", Hidden: true})
		same(t, r.facts("agent"), object{})
	}
}

func TestADuplicateIsRecognised(t *testing.T) {
	inEveryShape(t, moltbooktest.Config{NoCooldown: true}, func(t *testing.T, r *rig) {
		a := r.comment(fmt.Sprint("Again at ", r.now()))
		first := result[receipt](t, r.submit(a))
		published := len(r.Writes())
		same(t, result[receipt](t, r.submit(a)), receipt{ID: first.ID, Duplicate: true, Hidden: true})
		same(t, r.facts("agent"), object{"settled": r.settled(a, false)})
		wantEnd(t, r.submit(verify(first.Challenge, solution)), done, "")
		same(t, result[receipt](t, r.submit(a)), receipt{ID: first.ID, Duplicate: true})
		same(t, len(r.Writes()), published)
	})
}

func TestAnUpvoteIsCastOnce(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	a := r.upvote()
	a.Key = "vote"
	for range 2 {
		d := r.submit(a)
		wantEnd(t, d, done, "")
		same(t, string(d.Result), "")
	}
	same(t, r.Votes(), []string{r.post})
}

func TestAnOddSuccessIsNoRefusal(t *testing.T) {
	r := newRig(t, moltbooktest.Config{})
	for _, success := range []string{`"true"`, "1", "null"} {
		r.answer(`{"success":` + success + `,"comment":{"id":"c"}}`)
		same(t, result[receipt](t, r.submit(r.comment("Hello."))), receipt{ID: "c"})
	}
}
