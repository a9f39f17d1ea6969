// Package policy loads and evaluates a Rego bundle.
//
// A bundle that loads has no misspelt input field, no setting of the wrong name or type, no regex literal that does
// not compile, and no built-in that reads the clock, the network or chance. An evaluation gives exactly one answer of
// the expected shape before its deadline, or an error. The package trusts the bundle's author with all else, and
// leaves it to the engine to act on an answer. Start with [Load].
package policy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"

	"github.com/writ-engine/writ/internal/rego/load"
)

// A Bundle is a compiled policy with its settings. It is safe for concurrent use.
type Bundle struct {
	files   map[string]string
	digest  string
	release Release
	people  map[string][]string
	agents  []string

	compiler   *ast.Compiler
	store      storage.Store
	snapshot   storage.Transaction // nothing writes to the store
	queries    map[Query]ast.Body
	footprints *footprints
	ended      sync.Map // a pool of evaluations for each name
}

// Load compiles the bundle at the root of fsys: each .rego file but the tests, and each data.yaml or data.json.
// An error names the file, within the bundle, and the place.
func Load(ctx context.Context, fsys fs.FS) (*Bundle, error) {
	return Reload(ctx, fsys, "")
}

// Reload is [Load], and is faster if the bundle still has the digest passed: it then repeats no check of the rules and
// the settings. That must be the [Bundle.Digest] of a bundle that [Load] has accepted in this very build.
func Reload(ctx context.Context, fsys fs.FS, passed string) (*Bundle, error) {
	files, err := load.Read(fsys)
	if err != nil {
		return nil, err
	}
	compile := load.CompileChecked
	if passed != "" && digestOf(files) == passed {
		compile = load.CompilePassed
	}
	b, err := newBundle(ctx, files, compile)
	if err != nil {
		return nil, err
	}
	if b.release, err = readRelease(fsys); err != nil {
		return nil, err
	}
	return b, nil
}

// LoadRecorded compiles the files of a bundle that a ledger has stored, to explain or replay what it decided. It leaves
// out the checks of [Load], which a later release may have made stricter.
func LoadRecorded(ctx context.Context, files map[string]string) (*Bundle, error) {
	return newBundle(ctx, maps.Clone(files), load.Compile)
}

func newBundle(
	ctx context.Context, files map[string]string, compile func(map[string]string) (load.Program, error),
) (*Bundle, error) {
	program, err := compile(files)
	if err != nil {
		return nil, err
	}
	b := &Bundle{files: files, digest: digestOf(files), people: program.People}
	settings, _ := program.Data["settings"].(map[string]any)
	agents, _ := settings["agents"].(map[string]any)
	b.agents = slices.Sorted(maps.Keys(agents))
	if err := b.prepare(ctx, program.Compiler, program.Data); err != nil {
		return nil, err
	}
	return b, nil
}

// DigestOf returns the [Bundle.Digest] of the bundle at the root of fsys. It compiles nothing, so that may not load.
func DigestOf(fsys fs.FS) (string, error) {
	files, err := load.Read(fsys)
	if err == nil {
		_, err = readRelease(fsys)
	}
	return digestOf(files), err
}

func digestOf(files map[string]string) string {
	listing, _ := json.Marshal(files) // strings always have a form
	sum := sha256.Sum256(listing)
	return hex.EncodeToString(sum[:])
}

// prepare readies the queries. It only reads the compiler and the data.
func (b *Bundle) prepare(ctx context.Context, compiler *ast.Compiler, data map[string]any) (err error) {
	b.compiler, b.queries, b.footprints = compiler, map[Query]ast.Body{}, newFootprints(compiler)
	b.store = inmem.NewFromObjectWithOpts(data, inmem.OptReturnASTValuesOnRead(true))
	for _, q := range []Query{Needs, Decision, Mask, Status, Tool, scan} {
		if len(compiler.GetRules(q.ref())) == 0 {
			if q == Status || q == Tool || q == scan {
				continue
			}
			return fmt.Errorf("no rule defines %s: a bundle needs the main.rego that `writ init` writes", q)
		}
		b.queries[q] = queryFor(q.ref())
	}
	b.snapshot, err = b.store.NewTransaction(ctx)
	return err
}

// Digest names the bundle: it is the SHA-256, in hex, of [Bundle.Files] written as JSON.
func (b *Bundle) Digest() string { return b.digest }

// Answers reports whether the bundle defines a query.
func (b *Bundle) Answers(q Query) bool {
	_, defined := b.queries[q]
	return defined
}

// Roles returns those of a person in the settings, whose name may be in any letter case.
func (b *Bundle) Roles(person string) (roles []string, listed bool) {
	roles, listed = b.people[strings.ToLower(person)]
	return slices.Clone(roles), listed
}

// Agents returns the names under `agents` in the user's settings.
func (b *Bundle) Agents() []string { return slices.Clone(b.agents) }

// People returns how many people the settings list.
func (b *Bundle) People() int { return len(b.people) }

// Release is what its .manifest says, which has no part in its digest.
func (b *Bundle) Release() Release { return b.release }

// Files returns the text of each file that takes part in decisions, by path, with LF line ends.
func (b *Bundle) Files() map[string]string { return maps.Clone(b.files) }
