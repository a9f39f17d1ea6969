package engine

import (
	"context"
	"slices"
)

// Sifted is what policy makes of content that is too large to stand in an action.
type Sifted struct {
	Value    any      // with each credential masked
	Masked   bool     // it had one
	Findings []string // the marker of each sort of credential in it, and each forbidden keyword
}

// Sift has policy read a string or decoded JSON. An adapter puts the findings among the texts of its effect, in place
// of the content, so that the rules on texts apply to content of any size.
func (e *Engine) Sift(ctx context.Context, content any) (Sifted, error) {
	m, err := e.maskTree(ctx, content, source{body: true})
	s := Sifted{Value: m.value, Findings: slices.Concat(m.markers, m.keywords)}
	s.Masked = len(m.found)+len(m.secretPaths) > 0
	if len(m.secretPaths) > 0 {
		s.Findings = append(s.Findings, HeldMarker)
	}
	return s, err
}
