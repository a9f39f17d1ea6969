package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/personal"
	"github.com/writ-engine/writ/internal/plainjson"
	"github.com/writ-engine/writ/internal/secret"
	"github.com/writ-engine/writ/internal/text"
)

// HeldMarker stands in for a credential that Writ holds. The default bundle's markers have the same form.
const HeldMarker = secret.Marker

// ShortSecret is the length in bytes below which a held credential is masked only where it stands as a word. It would
// otherwise match ordinary text.
const ShortSecret = secret.Short

// A replacement is policy's name for text to replace: the matches of a regex in the folded copy.
type replacement struct {
	Rule    string `json:"rule"`
	Path    string `json:"path"`
	Pattern string `json:"pattern"`
	With    string `json:"with"`

	Personal string `json:"personal"` // a kind of personal data, in place of Pattern and With
}

func (e *Engine) compile(edits []replacement) ([]text.Edit, error) {
	compiled := make([]text.Edit, len(edits))
	for i, ed := range edits {
		if ed.Personal != "" {
			compiled[i] = personal.Edit(ed.Personal)
			continue
		}
		cached, _ := e.patterns.Load(ed.Pattern)
		re, ok := cached.(*regexp.Regexp)
		if !ok {
			var err error
			if re, err = regexp.Compile(ed.Pattern); err != nil {
				return nil, fmt.Errorf("redaction by %s: %w", ed.Rule, err)
			}
			e.patterns.Store(ed.Pattern, re)
		}
		compiled[i] = text.Edit{Pattern: re, With: ed.With}
	}
	return compiled, nil
}

// A masking is a JSON value after its credentials were replaced, in strings and object keys alike.
type masking struct {
	withoutSecrets any // without the credentials that Writ holds
	value          any // also without those that policy found
	secretPaths    []string
	found          []action.Redaction

	markers, keywords []string // that policy found
	personal          Personal // in a body
}

// A source says what is masked: an action of some kind, a request's body, or else any text.
type source struct {
	kind string
	body bool
}

func (e *Engine) mask(ctx context.Context, value any) (masking, error) {
	data, err := plainjson.Marshal(value)
	if err != nil {
		return masking{}, err
	}
	tree, err := decode(data)
	if err != nil {
		return masking{}, err
	}
	return e.maskTree(ctx, tree, source{})
}

// maskTree takes decoded JSON, and returns that very tree if it has no credential.
func (e *Engine) maskTree(ctx context.Context, tree any, from source) (masking, error) {
	original := stringsOf(tree)
	withoutSecrets, batch := e.maskSecrets(original)

	ctx, cancel := context.WithTimeout(ctx, scanDeadline)
	defer cancel()
	var answer struct {
		Redact   []replacement `json:"redact"`
		Keywords []string      `json:"keywords"`
	}
	eval := e.bundle.BeginLike("mask")
	defer eval.End()
	effect := map[string]any{"texts": []Text{{Folded: batch.Folded}}}
	if from.body {
		effect["local"] = map[string]struct{}{"body": {}}
	}
	kind := map[string]string{"kind": from.kind}
	if err := errors.Join(eval.Set("action", kind), eval.Set("effect", effect)); err != nil {
		return masking{}, err
	}
	if err := eval.Ask(ctx, policy.Mask, &answer); err != nil {
		return masking{}, err
	}
	if answer.Redact == nil {
		return masking{}, errors.New("data.writ.mask has no redact list")
	}
	edits, err := e.compile(answer.Redact)
	if err != nil {
		return masking{}, err
	}
	masked := batch.Replace(edits)

	m := masking{withoutSecrets: tree, value: tree, keywords: answer.Keywords}
	if from.body {
		m.personal = personal.In(batch.Folded, nil)
	}
	for _, r := range answer.Redact {
		m.markers = append(m.markers, r.With)
	}
	if !slices.Equal(original, withoutSecrets) {
		m.withoutSecrets, _ = withStrings(tree, withoutSecrets, func(int) bool { return false })
		m.value, m.secretPaths = withStrings(tree, masked, func(i int) bool { return original[i] != withoutSecrets[i] })
	}
	if !slices.Equal(withoutSecrets, masked) {
		var paths []string
		m.value, paths = withStrings(tree, masked, func(i int) bool { return withoutSecrets[i] != masked[i] })
		for _, path := range paths {
			m.found = append(m.found, action.Redaction{Rule: answer.Redact[0].Rule, Path: path})
		}
	}
	return m, nil
}

// withoutPersonal returns decoded JSON with each match of these kinds of personal data replaced.
func withoutPersonal(tree any, kinds []string) any {
	if len(kinds) == 0 {
		return tree
	}
	edits := make([]text.Edit, len(kinds))
	for i, kind := range kinds {
		edits[i] = personal.Edit(kind)
	}
	masked, _ := withStrings(tree, text.NewBatch(stringsOf(tree)...).Replace(edits), func(int) bool { return false })
	return masked
}

// maskSecrets replaces the credentials that Writ holds, as they are and in any disguise that folding undoes.
func (e *Engine) maskSecrets(original []string) ([]string, text.Batch) {
	var secrets secret.Set
	if e.keyring != nil {
		secrets = secret.NewSet(e.keyring.Secrets()...)
	}
	withoutSecrets, long := make([]string, len(original)), secrets.Long()
	for i, s := range original {
		withoutSecrets[i] = long.Mask(s)
	}
	batch := text.NewBatch(withoutSecrets...)
	var disguised []text.Edit
	for _, s := range secrets {
		if folded := text.Fold(s); strings.Contains(batch.Folded, folded) {
			pattern := regexp.QuoteMeta(folded)
			if len(s) < ShortSecret {
				pattern = `(?:^|[^\pL\pN])(?P<match>` + pattern + `)(?:[^\pL\pN]|$)`
			}
			disguised = append(disguised, text.Edit{Pattern: regexp.MustCompile(pattern), With: HeldMarker})
		}
	}
	if disguised != nil {
		withoutSecrets = batch.Replace(disguised)
		batch = text.NewBatch(withoutSecrets...)
	}
	return withoutSecrets, batch
}

func (e *Engine) maskJSON(ctx context.Context, value any) (json.RawMessage, error) {
	m, err := e.mask(ctx, value)
	if err != nil {
		return nil, fmt.Errorf("check for credentials: %w", err)
	}
	return plainjson.Marshal(m.value)
}

// MaskText returns a text without the keyring's secrets, and without the credentials that the bundle finds in it.
func MaskText(ctx context.Context, bundle *policy.Bundle, keyring Keyring, text string) string {
	return (&Engine{bundle: bundle, keyring: keyring}).maskNote(ctx, text)
}

// MaskText is [MaskText] with this engine's bundle and keyring.
func (e *Engine) MaskText(ctx context.Context, text string) string { return e.maskNote(ctx, text) }

func (e *Engine) maskNote(ctx context.Context, note string) string {
	if note == "" {
		return ""
	}
	m, err := e.mask(ctx, note)
	if err != nil {
		return "(withheld, since it could not be checked for credentials)"
	}
	return fmt.Sprint(m.value)
}

// maskMessage masks an error message, which may quote an action or a server, and then cuts it short.
func (e *Engine) maskMessage(ctx context.Context, message string) string {
	if m, err := e.mask(ctx, message); err == nil {
		return cut(fmt.Sprint(m.value), 500)
	}
	// If the mask fails even on no text, that error quotes none and is safe to show.
	if _, err := e.mask(ctx, ""); err != nil {
		return cut("no text can be checked for credentials: "+err.Error(), 500)
	}
	return "the cause is withheld, because " + string(policy.Mask) + " failed to check it for credentials"
}
