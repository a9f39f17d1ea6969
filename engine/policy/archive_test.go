package policy_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/ed25519"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
	"github.com/writ-engine/writ/policies"
)

type member struct {
	tar.Header
	text string
}

func plainFile(name, text string) member { return member{tar.Header{Name: name}, text} }

func tarred(t *testing.T, members ...member) []byte {
	var archive bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	w := tar.NewWriter(zipped)
	for _, m := range members {
		m.Size = int64(len(m.text))
		enginetest.Must(t, w.WriteHeader(&m.Header))
		_, err := io.WriteString(w, m.text)
		enginetest.Must(t, err)
	}
	enginetest.Must(t, w.Close())
	enginetest.Must(t, zipped.Close())
	return archive.Bytes()
}

func untarred(t *testing.T, archive []byte) (members []member) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	enginetest.Must(t, err)
	for r := tar.NewReader(unzipped); ; {
		h, err := r.Next()
		if err != nil {
			return members
		}
		text, _ := io.ReadAll(r)
		members = append(members, plainFile(h.Name, string(text)))
	}
}

func packed(t *testing.T, release policy.Release, key string) (*policy.Bundle, []byte) {
	b, err := policy.Load(t.Context(), policies.FS())
	enginetest.Must(t, err)
	var archive bytes.Buffer
	enginetest.Must(t, b.Pack(&archive, release, key))
	return b, archive.Bytes()
}

func unpacked(t *testing.T, archive []byte, key string) *policy.Bundle {
	t.Helper()
	files, err := policy.Unpack(bytes.NewReader(archive), key)
	enginetest.Must(t, err)
	b, err := policy.Load(t.Context(), files)
	enginetest.Must(t, err)
	return b
}

func TestAnArchiveLoadsAsItsFolderDid(t *testing.T) {
	private, public := enginetest.KeyPair(nil)
	release := policy.Release{Revision: "17", Built: time.Now().UTC()}
	original, archive := packed(t, release, private)
	if b := unpacked(t, archive, public); b.Digest() != original.Digest() || b.Release() != release {
		t.Errorf("got %s and %+v", b.Digest(), b.Release())
	}
	byHand := []member{{Header: tar.Header{Name: "./policies/", Typeflag: tar.TypeDir}}}
	for name, text := range original.Files() {
		byHand = append(byHand, plainFile("./policies/"+name, text))
	}
	if b := unpacked(t, tarred(t, byHand...), ""); b.Digest() != original.Digest() {
		t.Error("the folder, packed by hand, is another bundle")
	}
}

func TestTheLayoutOfMergedDataIsNoPartOfTheBundle(t *testing.T) {
	for _, merged := range []string{`{"a":{"m":"x","n":1.50}}`, `{"a": { "n": 1.50, "m": "\u0078" }}`} {
		files, err := policy.Unpack(bytes.NewReader(tarred(t, plainFile("data.json", merged))), "")
		enginetest.Must(t, err)
		if text, err := fs.ReadFile(files, "a/data.json"); string(text) != `{"m":"x","n":1.50}` {
			t.Errorf("%s: got %s, %v", merged, text, err)
		}
	}
}

func TestOnlyWhatTheKeySignedIsUnpacked(t *testing.T) {
	private, public := enginetest.KeyPair(nil)
	otherPrivate, _ := enginetest.KeyPair(nil)
	_, unsigned := packed(t, policy.Release{Revision: "1"}, "")
	_, foreign := packed(t, policy.Release{Revision: "1"}, otherPrivate)
	_, signed := packed(t, policy.Release{Revision: "1"}, private)
	members := untarred(t, signed)
	with := func(name string, change func(string) string) []byte {
		changed := slices.Clone(members)
		i := slices.IndexFunc(changed, func(m member) bool { return m.Name == name })
		if changed[i].text = change(changed[i].text); changed[i].text == "" {
			changed = slices.Delete(changed, i, i+1)
		}
		return tarred(t, changed...)
	}
	replacing := func(old, by string) func(string) string {
		return func(text string) string { return strings.Replace(text, old, by, 1) }
	}
	// The public key is no secret, so a signature that takes it for one must not count.
	shared, err := bundle.GenerateSignedToken(nil, &bundle.SigningConfig{Key: public, Algorithm: "HS256"}, "default")
	enginetest.Must(t, err)
	for i, c := range []struct {
		archive []byte
		want    string
	}{
		{unsigned, "not signed"},
		{foreign, "not by this key"},
		{with(".signatures.json", func(string) string { return `{"signatures":["` + shared + `"]}` }), "not by this key"},
		{with(".signatures.json", func(string) string { return `{"signatures":[]}` }), "not by this key"},
		{with("base/rules/limits.rego", replacing("deny contains", "_deny contains")), `limits.rego" was altered`},
		{with("base/settings/data.yaml", replacing("max: 5,", "max: 50,")), `"base/settings/data.yaml" was altered`},
		{with(".manifest", replacing(`"1"`, `"2"`)), `".manifest" was altered`},
		{with("base/rules/limits.rego", func(string) string { return "" }), `"base/rules/limits.rego" was removed`},
		{tarred(t, append(members[:len(members):len(members)], plainFile("rules/x.rego", "package x"))...), "or added"},
		{tarred(t, append(members[:len(members):len(members)], plainFile("/base/main.rego", "package writ"))...), "twice"},
	} {
		if files, err := policy.Unpack(bytes.NewReader(c.archive), public); files != nil ||
			!strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("case %d: got %v, want %s", i, err, c.want)
		}
	}
}

func TestAKeyOfAnotherSortIsRefused(t *testing.T) {
	private, public := enginetest.KeyPair(nil)
	b, signed := packed(t, policy.Release{}, private)
	edPrivate, edPublic := enginetest.KeyPair(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	for _, key := range []string{"hunter2", public, edPrivate} {
		var archive bytes.Buffer
		if err := b.Pack(&archive, policy.Release{}, key); archive.Len() > 0 || !strings.Contains(fmt.Sprint(err), "PEM") {
			t.Errorf("signing: %v", err)
		}
	}
	for _, key := range []string{"hunter2", private, edPublic} {
		if _, err := policy.Unpack(bytes.NewReader(signed), key); !strings.Contains(fmt.Sprint(err), "-pubout") {
			t.Errorf("checking: %v", err)
		}
	}
}

func TestAFaultyArchiveIsRefused(t *testing.T) {
	whole, half := tarred(t, plainFile("main.rego", "package writ")), strings.Repeat("\x00", 33<<20)
	for want, archive := range map[string][]byte{
		"no .tar.gz":    []byte("<html>"),
		"cut short":     whole[:len(whole)-4],
		"64 MB":         tarred(t, plainFile("a", half), plainFile("b", half)),
		"no plain file": tarred(t, member{Header: tar.Header{Name: "x.rego", Typeflag: tar.TypeSymlink, Linkname: "/y"}}),
		"no plain path": tarred(t, plainFile("main.rego", "a"), plainFile("../x.rego", "b")),
		"twice":         tarred(t, plainFile("main.rego", "a"), plainFile("./main.rego", "b")),
		"folder's name": tarred(t, plainFile("data.json", `{"a/b": 1}`)),
	} {
		if _, err := policy.Unpack(bytes.NewReader(archive), ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
