package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/policies"
)

// A build is what `writ version` prints.
type build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"`
	Modified bool   `json:"modified,omitempty"` // the checkout had uncommitted changes
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Bundle   string `json:"bundle"` // the digest of the default one
}

// GoReleaser sets these. The tree is "clean" or "dirty".
var version, commit, tree string

// `go install` from a URL stamps no commit, but the version of an untagged one ends in it.
var pseudoVersion = lazyregexp.New(`[-.]\d{14}-([0-9a-f]{12})$`)

func readBuild(info *debug.BuildInfo) build {
	b := build{
		Version: cmp.Or(info.Main.Version, "(devel)"), Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	if match := pseudoVersion.FindStringSubmatch(b.Version); match != nil {
		b.Commit = match[1]
	}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "vcs.revision":
			b.Commit = setting.Value
		case "vcs.modified":
			b.Modified = setting.Value == "true"
		}
	}
	return b
}

func (c *cli) printVersion(_ *cobra.Command, _ []string) error {
	digest, err := policy.DigestOf(policies.FS())
	if err != nil {
		return fmt.Errorf("the default bundle: %w", err)
	}
	info, _ := debug.ReadBuildInfo() // nil if it was built without modules
	b := readBuild(cmp.Or(info, new(debug.BuildInfo)))
	if commit != "" {
		b.Version, b.Commit, b.Modified = version, commit, tree == "dirty"
	}
	b.Bundle = digest
	c.show("version", b)
	return nil
}
