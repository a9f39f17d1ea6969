package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/internal/store"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/personal"
	"github.com/writ-engine/writ/internal/plainjson"
	"github.com/writ-engine/writ/internal/text"
)

// A proposal is one action on its way along the path. Everything in this file runs before the ledger is locked.
type proposal struct {
	*Agent
	raw     []byte
	dry     bool
	resumed string // the hold that it comes from
	waited  bool   // for the answer to a hold
	edit    edited

	delegated bool // a host carries it out
	asks      bool // and asks a person about a hold

	// From read on. The action has no credential in it, and its params are in canonical form.
	action      action.Action
	params      any
	secretPaths []string // where it carried a credential of Writ's
	proposed    string   // its digest before redaction
	redacted    []action.Redaction
	unmasked    json.RawMessage // its params with the credentials that policy found, if there are any. Never stored

	// From describe on.
	effect  Effect
	binding store.Binding
	eval    *policy.Evaluation

	answer answer // from decide on
}

// read parses the action and masks its credentials before anything else can see or store them.
func (p *proposal) read(ctx context.Context) error {
	parsed, err := action.Parse(p.raw)
	if err != nil {
		return invalid(err)
	}
	params, err := decode(parsed.Params)
	if err != nil {
		return invalid(err)
	}
	if err := p.setAction(ctx, parsed.Kind, parsed.Key, params); err != nil {
		return err
	}
	p.proposed = store.ActionDigest(p.action)
	return nil
}

// setAction masks an action, whose params are decoded JSON, and makes it the proposal's.
func (p *proposal) setAction(ctx context.Context, kind, key string, params any) error {
	m, err := p.engine.maskTree(ctx, []any{kind, key, params}, source{kind: kind})
	if err != nil {
		return policyFailure(err)
	}
	whole, _ := m.value.([]any)
	p.action.Kind, _ = whole[0].(string)
	p.action.Key, _ = whole[1].(string)
	// Paths are into params. A credential in the kind or the key has the empty one.
	inParams := func(path string) string { return path[len("/2"):] }
	for _, path := range m.secretPaths {
		p.secretPaths = append(p.secretPaths, inParams(path))
	}
	for _, r := range m.found {
		p.redacted = append(p.redacted, action.Redaction{Rule: r.Rule, Path: inParams(r.Path)})
	}
	if p.unmasked = nil; len(m.found) > 0 && len(p.redacted) == len(m.found) && len(p.secretPaths) == 0 {
		p.unmasked, _ = plainjson.Marshal(params) // it came from JSON
	}
	p.params = whole[2]
	p.action.Params, err = plainjson.Marshal(p.params)
	return err
}

// describe learns the action's effect and lets policy scan it.
func (p *proposal) describe(ctx context.Context) error {
	k, known := p.engine.kinds[p.action.Kind]
	if !known {
		return denial(action.RuleKind, fmt.Sprintf("unknown kind %q", p.action.Kind),
			"the kinds here are "+strings.Join(slices.Sorted(maps.Keys(p.engine.kinds)), ", "))
	}
	if fault, found := k.params.Check(p.params); found {
		return invalid(fmt.Errorf("%q: %s", strings.Join(append([]string{"params"}, fault.Place...), "."), fault.Message))
	}
	ctx, cancel := context.WithTimeout(ctx, scanDeadline)
	defer cancel()
	described := p.action
	described.Params = slices.Clone(described.Params)
	effect, err := recovering(ctx, k.adapter.Describe, described)
	if err != nil && ctx.Err() != nil {
		return policyFailure(err)
	}
	if err != nil {
		return invalid(err)
	}
	p.effect = completeEffect(effect, p.secretPaths)
	var hidden []byte // an approval of one credential is none of another
	if p.effect.Verbatim = effect.Verbatim && p.unmasked != nil && len(effect.Origins) == 0; p.effect.Verbatim {
		p.redacted, hidden = nil, without(p.unmasked, effect.Incidental)
	}
	shown, err := plainjson.Marshal(p.effect)
	if err != nil {
		return invalid(err)
	}
	described.Params = without(p.action.Params, effect.Incidental)
	p.binding = store.Binding{
		Actor: p.actor, Key: p.action.Key, Digest: store.ActionDigest(described),
		Effect: store.Digest(slices.Concat(shown, hidden)),
	}
	p.endEvaluation()
	p.eval, err = scan(ctx, p.engine.bundle.BeginLike(p.actor.Agent+" "+p.action.Kind), p.action, json.RawMessage(shown))
	return policyFailure(err)
}

func (p *proposal) endEvaluation() {
	p.eval.End()
	p.eval = nil
}

// Policy checks links while the ledger is locked. Those past this many stand as one that no list can allow.
const maxLinks = 1000

// completeEffect adds the engine's part of an effect. It leaves no list null, which Rego would silently pass over.
func completeEffect(e Effect, secretPaths []string) Effect {
	e.Origins, e.Recipients = sortedSet(e.Origins), sortedSet(e.Recipients)
	named := e.Links
	e.Texts, e.Links, e.Credentials = append([]Text{}, e.Texts...), []Link{}, sortedSet(secretPaths)
	for _, link := range named {
		e.Links = append(e.Links, newLink(link.URL, true))
	}
	if e.Subjects == nil {
		e.Subjects = map[string]string{}
	}
	slices.SortStableFunc(e.Texts, func(a, b Text) int { return strings.Compare(a.Path, b.Path) })
	for i, t := range e.Texts {
		e.Texts[i].Folded = text.Fold(t.Text)
		e.Texts[i].Personal = t.Personal.Or(personal.In(e.Texts[i].Folded, e.Recipients))
		if !t.Prose && !t.Linked {
			continue
		}
		for _, link := range text.Links(t.Text) {
			e.Links = append(e.Links, newLink(link, !t.Prose))
		}
	}
	if len(e.Links) > maxLinks {
		e.Links = append(e.Links[:maxLinks], Link{URL: fmt.Sprintf("more than %d addresses", maxLinks)})
	}
	return e
}

func newLink(url string, withPath bool) Link {
	link := Link{URL: url}
	if u, err := ParseURL(url); err == nil { // or else it has no origin, and is on no list
		if link.Origin = u.Origin; withPath && len(u.Ambiguous) == 0 {
			link.Path = u.Path
		}
	}
	return link
}

func sortedSet(list []string) []string {
	set := append([]string{}, list...)
	slices.Sort(set)
	return slices.Compact(set)
}

// A redacted action is decided again, and may be redacted again, this often in all.
const maxRedactions = 5

// redact replaces what policy named, in the params' own strings.
func (p *proposal) redact(ctx context.Context) error {
	byPath := map[string][]replacement{}
	for _, e := range p.answer.Redact {
		byPath[e.Path] = append(byPath[e.Path], e)
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		edits, err := p.engine.compile(byPath[path])
		if err != nil {
			return policyFailure(err)
		}
		if !rewriteAt(p.params, path, func(s string) string { return text.NewBatch(s).Replace(edits)[0] }) {
			return policyFailure(fmt.Errorf("a redaction names %q, which is no string in params", path))
		}
		p.redacted = withRedactions(p.redacted, byPath[path])
	}
	// What is left may be a credential that was none while it was joined to a keyword.
	return p.setAction(ctx, p.action.Kind, p.action.Key, p.params)
}

// withRedactions adds each rule and path of the edits to a list, once.
func withRedactions(list []action.Redaction, edits []replacement) []action.Redaction {
	for _, e := range edits {
		if r := (action.Redaction{Rule: e.Rule, Path: e.Path}); !slices.Contains(list, r) {
			list = append(list, r)
		}
	}
	return list
}
