package moltbook_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/writ-engine/writ/adapters/egress"
	"github.com/writ-engine/writ/adapters/moltbook"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/testkit/moltbooktest"
)

const otherKey = "moltbook_sk_of-another-account"

// unregistered has no account and no key.
func unregistered(t *testing.T, c moltbooktest.Config) *rig {
	t.Helper()
	r := newStage(t, c)
	r.wantNoKey()
	return r
}

func (r *rig) wantNoKey() {
	r.t.Helper()
	if err := r.start(); !errors.Is(err, moltbook.ErrNoKey) {
		r.t.Fatalf("got %v, want no key", err)
	}
}

func (r *rig) writeKeyFile(content string) {
	r.t.Helper()
	must(r.t, os.MkdirAll(filepath.Dir(r.config.KeyFile), 0o700))
	must(r.t, os.WriteFile(r.config.KeyFile, []byte(content), 0o600))
}

func (r *rig) keyFile() string {
	r.t.Helper()
	data, err := os.ReadFile(r.config.KeyFile)
	must(r.t, err)
	return string(data)
}

// wantNoKinds checks that the configuration is refused in the given words, and that no key is among them.
func (r *rig) wantNoKinds(words string) {
	r.t.Helper()
	kinds, err := moltbook.Kinds(r.config, &egress.Client{Keyring: new(egress.Keyring)})
	if kinds != nil || err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "_sk_") {
		r.t.Errorf("got %d kinds and %v, want none and %q", len(kinds), err, words)
	}
}

func TestRegistrationSavesTheKeyAndShowsOnlyTheClaim(t *testing.T) {
	for _, documentedFieldsOnly := range []bool{false, true} {
		r := unregistered(t, moltbooktest.Config{Odd: documentedFieldsOnly})
		if d := r.do(action.MoltbookStatus, none); !d.Because(action.RuleKind) {
			t.Errorf("without a key, got %+v", d)
		}
		made := result[account](t, r.submit(register("Writ")))
		if made.Name != "Writ" || made.ClaimURL == "" || made.ClaimCode == "" || made.ID == "" {
			t.Errorf("got %+v", made)
		}
		var saved object
		must(t, json.Unmarshal([]byte(r.keyFile()), &saved))
		same(t, saved, object{
			"version": 1.0, "origin": r.origin(), "agent_id": made.ID, "name": "Writ", "api_key": moltbooktest.Key,
			"claim_url": made.ClaimURL, "claim_code": made.ClaimCode,
		})

		must(t, r.start())
		wantEnd(t, r.submit(r.upvote()), failed, "requires a claimed agent")
		same(t, r.facts("agent"), object{"claimed": false})
		r.wantNothingPublished()
		same(t, result[account](t, r.do(action.MoltbookStatus, none)), made)
		r.Claim()
		same(t, result[account](t, r.do(action.MoltbookStatus, none)), account{ID: made.ID, Name: "Writ", Claimed: true})
		same(t, r.facts("agent"), object{"claimed": true, "name": "writ"})
		r.wantKeyOnlyInItsHeader()
	}
}

func TestANewKeyIsMaskedInTheAnswerThatBringsIt(t *testing.T) {
	r := unregistered(t, moltbooktest.Config{})
	r.answer(object{"agent": object{"api_key": moltbooktest.Key, "claim_url": "/claim?key=" + moltbooktest.Key}})
	if made := result[account](t, r.submit(register("Writ"))); strings.Contains(made.ClaimURL, moltbooktest.Key) {
		t.Errorf("got %+v", made)
	}
	r.wantKeyOnlyInItsHeader()
}

func TestTheKeyFileIsPrivateBeforeTheKeyIsAskedFor(t *testing.T) {
	r := newStage(t, moltbooktest.Config{})
	private := func() {
		info, err := os.Stat(r.config.KeyFile)
		if err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("got %v and %v, want a file of mode 0600", info, err)
		}
	}
	watcher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		private()
		r.ServeHTTP(w, request)
	}))
	defer watcher.Close()
	r.config.URL = watcher.URL + "/api/v1"
	r.wantNoKey()
	wantEnd(t, r.submit(register("Writ")), done, "")
	private()
}

func TestAKeyIsNeverOverwritten(t *testing.T) {
	r := unregistered(t, moltbooktest.Config{})
	r.writeKeyFile(otherKey) // as by another process, after this one has started
	wantEnd(t, r.submit(register("Writ")), refused, "never overwritten")
	must(t, r.start())
	wantEnd(t, r.submit(register("Writ")), refused, "never overwritten")
	same(t, r.keyFile(), otherKey)
	same(t, len(r.Requests()), 0)
}

func TestNoKeyIsAskedForThatCannotBeSaved(t *testing.T) {
	r := unregistered(t, moltbooktest.Config{})
	must(t, os.WriteFile(filepath.Dir(r.config.KeyFile), nil, 0o600)) // a file in its folder's place
	wantEnd(t, r.submit(register("Writ")), refused, "could not be saved")
	r.config.KeyFile = ""
	r.wantNoKey()
	wantEnd(t, r.submit(register("Writ")), refused, "could not be saved")
	same(t, len(r.Requests()), 0)
}

func TestAFailedRegistrationLeavesNoFileAndNoBrake(t *testing.T) {
	r := unregistered(t, moltbooktest.Config{})
	check := func(name, end, words string) {
		t.Helper()
		wantEnd(t, r.submit(register(name)), end, words)
		if _, err := os.Stat(r.config.KeyFile); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("after %q, the key file gives %v", words, err)
		}
	}
	check("Tidewatcher", refused, "already taken")
	r.Fault(fault{Status: 401, Body: page})
	check("Writ", refused, "401")
	r.Fault(fault{HangUp: true})
	check("Writ", unknown, "no answer")
	r.answer(`{"agent":{"name":"Writ"}}`)
	check("Writ", unknown, "holds no key")
	r.answer(`{"agent":{"api_key":"` + moltbooktest.Key + `"`)
	check("Writ", unknown, "not JSON")
	same(t, r.facts("agent"), object{})

	r.Fault(fault{Status: 429, Body: `{"retry_after_seconds":86400}`})
	check("Writ", failed, "429")
	r.wantWait(action.MoltbookRegister, day)
	r.wantKeyOnlyInItsHeader()
}

func TestAKeyFileMayComeFromAnyEditor(t *testing.T) {
	r := newStage(t, moltbooktest.Config{Name: "Writ"})
	for _, content := range []string{
		moltbooktest.Key,
		"\ufeff" + moltbooktest.Key + "\r\n",
		"\xff\xfe" + strings.Join(strings.Split(moltbooktest.Key+"\r\n", ""), "\x00") + "\x00", // UTF-16
		"\ufeff{\r\n\"api_key\": \"" + moltbooktest.Key + "\"\r\n}\r\n",
	} {
		r.writeKeyFile(content)
		must(t, r.start())
		wantEnd(t, r.do(action.MoltbookStatus, none), done, "")
	}
	r.wantKeyOnlyInItsHeader()
}

func TestAnUnsoundKeyFileIsRefused(t *testing.T) {
	r := newStage(t, moltbooktest.Config{})
	for content, words := range map[string]string{
		"    ":                       "holds no key",
		"short":                      "too short",
		otherKey + "\n" + otherKey:   "line break",
		`{"api_key":"` + otherKey:    "damaged",
		`{"version":2,"api_key":""}`: "later version",
	} {
		r.writeKeyFile(content)
		r.wantNoKinds(words)
	}
	if runtime.GOOS != "windows" {
		r.writeKeyFile(otherKey)
		must(t, os.Chmod(r.config.KeyFile, 0o640))
		r.wantNoKinds("chmod 600")
	}
}

func TestTheConfiguredKeyBeatsTheFile(t *testing.T) {
	r := newStage(t, moltbooktest.Config{Name: "Writ"})
	r.config.Key = moltbooktest.Key
	for _, content := range []string{"{damaged", `{"api_key":"` + otherKey + `","agent_id":"other","name":"Other"}`} {
		r.writeKeyFile(content)
		must(t, r.start())
		same(t, result[account](t, r.do(action.MoltbookStatus, none)), account{Claimed: true})
	}
	wantEnd(t, r.submit(r.comment(otherKey)), done, "")
	if sent := r.last().Body; strings.Contains(sent, otherKey) {
		t.Errorf("the file's key was sent: %s", sent)
	}
	r.wantKeyOnlyInItsHeader()
}

func TestASavedKeyIsBoundToItsOrigin(t *testing.T) {
	r := unregistered(t, moltbooktest.Config{})
	wantEnd(t, r.submit(register("Writ")), done, "")
	other := newStage(t, moltbooktest.Config{Name: "Writ"})
	other.config.KeyFile = r.config.KeyFile
	other.wantNoKinds("goes nowhere else")
	same(t, len(other.Requests()), 0)
}

func TestAnUnsoundURLIsRefused(t *testing.T) {
	r := newStage(t, moltbooktest.Config{})
	host := strings.TrimPrefix(r.config.URL, "http://")
	for _, url := range []string{host, "ftp://" + host, "http://me:" + otherKey + "@" + host, "http://" + host + "?a"} {
		r.config.URL = url
		r.wantNoKinds("moltbook.url")
	}
}
