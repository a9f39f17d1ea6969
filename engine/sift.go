package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
)

// Sifted is what policy makes of content that is too large to stand in an action.
type Sifted struct {
	Value    any      // with each credential masked
	Masked   bool     // it had one
	Findings []string // the marker of each sort of credential in it, and each forbidden keyword
	Personal Personal // for a [Text] that stands for it
}

const (
	siftedAtOnce = 64 << 10 // bytes of strings, unless one is longer
	maxSifted    = 1 << 14  // parts that are remembered
)

// Sift has policy read a string or decoded JSON. An adapter puts the findings among the texts of its effect, in place
// of the content, so that the rules on texts apply to content of any size.
//
// Each prompt repeats the whole conversation. So content is read in parts, and a part without a credential only once.
func (e *Engine) Sift(ctx context.Context, content any) (Sifted, error) {
	original := stringsOf(content)
	s, masked := Sifted{Value: content}, make([]string, 0, len(original))
	for start, end, size := 0, 1, 0; end <= len(original); end++ {
		if size += len(original[end-1]) + 1; size < siftedAtOnce && end < len(original) {
			continue
		}
		part, found, err := e.siftPart(ctx, original[start:end])
		if err != nil {
			return Sifted{}, err
		}
		s.Findings, s.Personal = append(s.Findings, found.findings...), s.Personal.Or(found.personal)
		masked, start, size = append(masked, part...), end, 0
	}
	if s.Masked = !slices.Equal(original, masked); s.Masked {
		s.Value, _ = withStrings(content, masked, func(int) bool { return false })
	}
	return s, nil
}

// siftedParts has the findings of each by its digest.
type siftedParts struct {
	sync.Mutex
	findings map[[sha256.Size]byte]siftedPart
}

type siftedPart struct {
	findings []string
	personal Personal
}

func (e *Engine) siftPart(ctx context.Context, part []string) (masked []string, found siftedPart, err error) {
	hash, list := sha256.New(), make([]any, len(part))
	if e.keyring != nil { // it may have gained a token since
		fmt.Fprintf(hash, "%q", slices.Sorted(slices.Values(e.keyring.Secrets())))
	}
	for i, s := range part {
		list[i] = s
		fmt.Fprintf(hash, "%d:%s", len(s), s)
	}
	digest := [sha256.Size]byte(hash.Sum(nil))
	e.sifted.Lock()
	found, known := e.sifted.findings[digest]
	if e.sifted.Unlock(); known {
		return part, found, nil
	}
	m, err := e.maskTree(ctx, list, source{body: true})
	if err != nil {
		return nil, found, err
	}
	masked, found = stringsOf(m.value), siftedPart{slices.Concat(m.markers, m.keywords), m.personal}
	if len(m.secretPaths) > 0 {
		found.findings = append(found.findings, HeldMarker)
	}
	if slices.Equal(part, masked) {
		e.sifted.Lock()
		defer e.sifted.Unlock()
		if len(e.sifted.findings)%maxSifted == 0 {
			e.sifted.findings = map[[sha256.Size]byte]siftedPart{}
		}
		e.sifted.findings[digest] = found
	}
	return masked, found, nil
}
