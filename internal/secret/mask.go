// Package secret reads the files that hold secrets, and takes known secrets out of a text. It matches exact bytes only:
// the engine also finds a secret in disguise, and the credentials that policy knows by their form.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Marker stands in for a secret.
const Marker = "[CREDENTIAL:writ]"

// Short is the length in bytes below which a secret could be part of an ordinary word.
const Short = 8

// A Set is secrets with the longest first, so that one which contains another is masked whole.
type Set []string

// NewSet orders the secrets, and drops repeated and empty ones.
func NewSet(secrets ...string) Set {
	s := slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" })
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

// Long leaves out the secrets that are shorter than [Short].
func (s Set) Long() Set {
	return slices.DeleteFunc(slices.Clone(s), func(secret string) bool { return len(secret) < Short })
}

// Mask puts [Marker] in place of each secret. Call it before a text is cut, which could split one.
func (s Set) Mask(text string) string {
	for i, secret := range s {
		if strings.Contains(text, secret) {
			parts := strings.Split(text, secret)
			for n, part := range parts { // apart, so that no secret is found inside a marker
				parts[n] = s[i+1:].Mask(part)
			}
			return strings.Join(parts, Marker)
		}
	}
	return text
}
