// Package enginetest sets up the real engine with the default bundle on a scratch ledger, for tests.
package enginetest

import (
	"io/fs"
	"path/filepath"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/policies"
)

// Options says how a rig differs from a fresh project.
type Options struct {
	Kinds       []engine.Kind
	Keyring     engine.Keyring
	AddressBook engine.AddressBook
	Settings    string            // YAML, merged over the default settings
	Files       map[string]string // added to the bundle, by path
	Ledger      string            // the source of a ledger to share with another rig
}

// A Rig is an engine with its ledger and a clock that can be moved.
type Rig struct {
	Engine *engine.Engine
	Ledger *ledger.Ledger
	Path   string // the ledger's source

	offset atomic.Int64
}

// New makes a rig that lasts as long as the test.
func New(t testing.TB, o Options) *Rig {
	t.Helper()
	r := &Rig{Path: o.Ledger}
	if r.Path == "" {
		r.Path = Source(t)
	}
	bundle, err := policy.Load(t.Context(), Bundle(t, o.Settings, o.Files))
	Must(t, err)
	r.Ledger, err = ledger.Open(t.Context(), ledger.Config{Source: r.Path, Now: r.Now})
	Must(t, err)
	t.Cleanup(func() { Must(t, r.Ledger.Close()) })
	r.Engine, err = engine.New(engine.Config{
		Bundle: bundle, Ledger: r.Ledger, Kinds: o.Kinds, Keyring: o.Keyring, AddressBook: o.AddressBook,
	})
	Must(t, err)
	return r
}

// CreateLedger makes the default ledger of the project in dir, unless it is there.
func CreateLedger(t testing.TB, dir string) {
	t.Helper()
	l, err := ledger.Open(t.Context(), ledger.Config{Source: filepath.Join(dir, "state", "writ.db")})
	Must(t, err)
	Must(t, l.Close())
}

// Now is the rig's clock.
func (r *Rig) Now() time.Time { return time.Now().Add(time.Duration(r.offset.Load())) }

// Advance moves the rig's clock.
func (r *Rig) Advance(d time.Duration) { r.offset.Add(int64(d)) }

// Bundle returns the default bundle with settings merged over its own, and files added.
func Bundle(t testing.TB, settings string, files map[string]string) fstest.MapFS {
	t.Helper()
	bundle := fstest.MapFS{}
	Must(t, fs.WalkDir(policies.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(policies.FS(), name)
		bundle[name] = &fstest.MapFile{Data: data}
		return err
	}))
	if settings != "" {
		var changes map[string]any
		Must(t, yaml.Unmarshal([]byte(settings), &changes))
		layers := map[string]string{}
		for _, name := range []string{load.SettingsFile, load.DefaultsFile, load.Base + "/settings.rego"} {
			layers[name] = string(bundle[name].Data)
		}
		layers, err := load.WithSettings(layers, changes)
		Must(t, err)
		for name, text := range layers {
			bundle[name].Data = []byte(text)
		}
	}
	for name, content := range files {
		bundle[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return bundle
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
