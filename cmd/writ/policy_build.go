package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
)

func (c *cli) buildCommand() *cobra.Command {
	cmd := command("policy build", nil)
	output := cmd.Flags().StringP("output", "o", "bundle.tar.gz", "the archive's `file`, which is replaced in one step")
	revision := cmd.Flags().String("revision", "", "a `name` such as 17, v1.4.2 or a commit (default the time)")
	keyFile := cmd.Flags().String("signing-key", "", "sign with the private key in this PEM `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		p, dir, err := c.bundleFolder(args)
		if err != nil {
			return err
		}
		bundle, err := policy.Load(cmd.Context(), os.DirFS(dir))
		if err := cmp.Or(p.CheckStrayRules(), err); err != nil {
			return fmt.Errorf("bundle %s: %w", dir, err)
		}
		var key []byte
		if cmd.Flags().Changed("signing-key") { // so that an empty variable makes no unsigned bundle
			if key, err = os.ReadFile(*keyFile); err != nil || len(key) == 0 {
				return fmt.Errorf("--signing-key names no readable key: %w", cmp.Or(err, errors.New("the file is empty")))
			}
		}
		now := time.Now().UTC()
		release := policy.Release{Revision: cmp.Or(*revision, now.Format("20060102T150405Z")), Built: now}
		var archive bytes.Buffer
		if err := bundle.Pack(&archive, release, string(key)); err != nil {
			return err
		}
		if err := replaceFile(*output, "\x1f\x8b", 0o644, func(f *os.File) error {
			_, err := f.Write(archive.Bytes())
			return err
		}); err != nil {
			return err
		}
		c.reportBuild(*output, ledger.Load{Digest: bundle.Digest(), Revision: release.Revision, Signed: key != nil})
		if public, _ := os.ReadFile(p.BundleKey); len(public) > 0 {
			if _, err := policy.Unpack(&archive, string(public)); err != nil {
				c.log.Warn("this project's bundle_key would refuse it: " + err.Error())
			}
		}
		return nil
	}
	return cmd
}

func (c *cli) reportBuild(file string, b ledger.Load) {
	c.print(struct {
		File     string `json:"file"`
		Digest   string `json:"digest"`
		Revision string `json:"revision"`
		Signed   bool   `json:"signed"`
	}{file, b.Digest, b.Revision, b.Signed}, "Wrote %s: %s.", file, bundleLine(b))
}

// bundleFolder finds the working copy: the one that is named, or else that of the named or the current project. One
// that runs on an archive has it in policies.
func (c *cli) bundleFolder(args []string) (p *app.Project, dir string, err error) {
	if len(args) > 0 && c.options.Config == "" && isFolder(args[0]) && isThere(filepath.Join(args[0], "writ.yaml")) {
		c.options.Config, args = filepath.Join(args[0], "writ.yaml"), nil
	}
	p, dir = new(app.Project), cmp.Or(append(args, c.options.Bundle)...)
	if dir == "" || c.options.Config != "" || isThere("writ.yaml") {
		if p, err = c.load(); err != nil {
			return nil, "", err
		}
	}
	if dir == "" {
		if dir = p.Bundle; !isFolder(dir) {
			dir = p.Beside("policies")
		}
	}
	if !isFolder(dir) {
		return nil, "", fmt.Errorf("%s is not a folder: name the bundle's, such as policies", dir)
	}
	return p, dir, nil
}

func bundleLine(b ledger.Load) string {
	text := fmt.Sprintf("%.12s", b.Digest)
	if b.Revision != "" {
		text += fmt.Sprintf(", revision %.80q", b.Revision)
	}
	if b.Signed {
		text += ", signed"
	}
	return text
}

func (c *cli) rollbackCommand() *cobra.Command {
	cmd := command("policy rollback", nil)
	by := act(cmd)
	cmd.RunE = c.withLedger(func(ctx context.Context, o opened) error {
		o.Rollback, o.Act = true, *by
		if _, err := o.LoadBundle(ctx, o.ledger); err != nil {
			return err
		}
		return c.printLoads(ctx, o.ledger, 1)
	})
	return cmd
}

func (c *cli) listLoads(ctx context.Context, o opened) error {
	return c.printLoads(ctx, o.ledger, math.MaxInt)
}

func (c *cli) printLoads(ctx context.Context, l *ledger.Ledger, most int) error {
	loads, err := l.Loads(ctx, most)
	for _, b := range slices.Backward(loads) {
		if b.Rollback {
			c.print(b, "%s  %s, from %s, rolled back to by %s: %q", when(b.At), bundleLine(b), b.Source, b.By, b.Note)
		} else {
			c.print(b, "%s  %s, from %s", when(b.At), bundleLine(b), b.Source)
		}
	}
	return err
}
