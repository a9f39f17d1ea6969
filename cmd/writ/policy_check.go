package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/rego/scenario"
)

func (c *cli) checkCommand() *cobra.Command {
	cmd := command("policy check", nil)
	strict := cmd.Flags().Bool("strict", false, "fail on a warning too")
	return c.authoring(cmd, func(ctx context.Context, w workingCopy) error {
		found := load.Check(w.files)
		if !slices.ContainsFunc(found, func(f load.Finding) bool { return !f.Warning }) {
			if _, err := policy.Load(ctx, w.files); err != nil {
				found = slices.Insert(found, 0, load.Finding{Message: err.Error()})
			}
		}
		for i := range found {
			found[i].File = w.path(found[i].File)
		}
		warnings := 0
		found = append(found, w.faults...)
		for _, f := range found {
			label := "error: "
			if f.Warning {
				warnings, label = warnings+1, "warning: "
			}
			if c.json {
				c.out.json(f)
			} else {
				f.Message = label + f.Message
				c.out.line("%s", f)
			}
		}
		if !c.json {
			c.out.line("%s, %s", counted(len(found)-warnings, "error"), counted(warnings, "warning"))
		}
		if len(found) > warnings || (*strict && warnings > 0) {
			return exitFailed
		}
		return nil
	})
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// A workingCopy is what an author has on disk. Nothing in it needs the ledger or a secret.
type workingCopy struct {
	project   *app.Project
	files     fs.FS
	scenarios []scenario.Scenario
	faults    []load.Finding // of the other scenarios
}

// path returns a file of the bundle as an editor can open it.
func (w workingCopy) path(name string) string {
	if name == "" || !isFolder(w.project.Bundle) {
		return name
	}
	return filepath.Join(w.project.Bundle, name)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isThere(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// authoring makes a command that takes a project or a bundle as its argument, and needs no writ.yaml for a bundle.
func (c *cli) authoring(cmd *cobra.Command, do func(context.Context, workingCopy) error) *cobra.Command {
	named := cmd.Flags().String("scenarios", "", "the scenarios' `folder` or file (default scenarios, beside the bundle)")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 && c.options.Config == "" && isFolder(args[0]) && isThere(filepath.Join(args[0], "writ.yaml")) {
			c.options.Config = filepath.Join(args[0], "writ.yaml")
		} else if len(args) > 0 && c.options.Bundle != "" {
			return misuse(cmd, errors.New("give the bundle either as DIR or with --bundle"))
		} else if len(args) > 0 {
			c.options.Bundle = args[0]
		}
		w := workingCopy{project: new(app.Project)}
		config := cmp.Or(c.options.Config, os.Getenv("WRIT_CONFIG"))
		if w.project.Bundle = cmp.Or(c.options.Bundle, os.Getenv("WRIT_BUNDLE")); config != "" || isThere("writ.yaml") {
			w.project, err = c.load()
		} else if w.project.Bundle == "" {
			err = fmt.Errorf("there is no writ.yaml: name a project or a bundle, as in `%s policies`", cmd.CommandPath())
		}
		if err != nil {
			return err
		}
		c.useWorkingCopy(w.project)
		if w.files, err = w.project.WorkingCopy(cmd.Context()); err != nil {
			return err
		}
		folders := []string{filepath.Join(filepath.Dir(config), "scenarios")}
		if isFolder(w.project.Bundle) {
			folders = slices.Insert(folders, 0, filepath.Join(w.project.Bundle, "..", "scenarios"))
		}
		if i := slices.IndexFunc(folders, isFolder); i >= 0 && *named == "" {
			*named = folders[i]
		}
		if *named != "" {
			if err := w.readScenarios(*named); err != nil {
				return fmt.Errorf("the scenarios: %w", err)
			}
		}
		return do(cmd.Context(), w)
	}
	return cmd
}

// useWorkingCopy turns a project that runs on an archive to the folder that its author edits, unless a bundle is named.
// Otherwise a check would pass on the last build, whatever has been changed since.
func (c *cli) useWorkingCopy(p *app.Project) {
	if cmp.Or(c.options.Bundle, os.Getenv("WRIT_BUNDLE")) != "" || p.Bundle == "" || isFolder(p.Bundle) {
		return
	}
	if folder := p.Beside("policies"); isFolder(folder) {
		c.errs.line("This takes the working copy, %s. For %s, name it with --bundle.", folder, p.BundleName())
		p.Bundle = folder
	}
}

// readScenarios follows links, so that none is passed over in silence.
func (w *workingCopy) readScenarios(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		text, err := os.ReadFile(path)
		scenarios, faults := scenario.Read(path, text)
		w.scenarios, w.faults = append(w.scenarios, scenarios...), append(w.faults, faults...)
		return err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		inner, ext := filepath.Join(path, entry.Name()), strings.ToLower(filepath.Ext(entry.Name()))
		if err == nil && !strings.HasPrefix(entry.Name(), ".") && (isFolder(inner) || ext == ".yaml" || ext == ".yml") {
			err = w.readScenarios(inner)
		}
	}
	return err
}
