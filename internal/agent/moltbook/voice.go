package moltbook

import (
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/lazyregexp"
)

// Files holds, in the folder voice, the files that a project starts from.
//
//go:embed voice
var Files embed.FS

const maxSubmolts = 10

// A Voice is who the agent is, and what it talks about. All of it is the operator's text.
type Voice struct {
	DraftTokens int // the limit of a comment or a post; zero leaves each its own

	Persona   string
	Topics    []string
	Submolts  []string // it reads each, and posts in the first
	Templates []string
}

var (
	bullet      = lazyregexp.New(`^(?:[-*•]|\d+[.)])\s+`)
	submoltName = lazyregexp.New(`^(?:/?m/)?([a-z0-9_-]{2,30})$`)
)

// Entries reads a list with one entry a line. It drops blank lines, bullets, and lines that begin with #.
func Entries(text string) ([]string, error) {
	var entries []string
	for _, line := range strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") {
			entries = append(entries, bullet.ReplaceAllString(line, ""))
		}
	}
	if len(entries) == 0 {
		return nil, errors.New("it has only comments: write one entry a line")
	}
	return entries, nil
}

// Submolts is [Entries] for names, which may also stand between commas or semicolons, and begin with m/.
func Submolts(text string) ([]string, error) {
	lines, err := Entries(text)
	var names []string
	for _, entry := range strings.FieldsFunc(strings.Join(lines, ","), func(r rune) bool { return r == ',' || r == ';' }) {
		name := submoltName.FindStringSubmatch(strings.ToLower(strings.TrimSpace(entry)))
		if name == nil {
			return nil, fmt.Errorf("%.40q is no submolt's name: write 2 to 30 letters, digits or hyphens, as in general", entry)
		} else if !slices.Contains(names, name[1]) {
			names = append(names, name[1])
		}
	}
	if err == nil && (len(names) == 0 || len(names) > maxSubmolts) {
		err = fmt.Errorf("it names %d submolts: name from 1 to %d", len(names), maxSubmolts)
	}
	return names, err
}
