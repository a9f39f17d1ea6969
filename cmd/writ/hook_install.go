package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/hook/install"
	"github.com/writ-engine/writ/internal/operator/doctor"
)

// useCodingProject chooses that project, unless --config names another. A writ.yaml in the working directory may be an
// agent's.
func (c *cli) useCodingProject() error {
	if c.options.NoEnv = true; c.options.Config != "" {
		return nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return fmt.Errorf("%w: name a project with --config", err)
	}
	c.options.Config = filepath.Join(app.CodingProject(home), "writ.yaml")
	if _, err := os.Stat(c.options.Config); err != nil {
		return fmt.Errorf("there is no %s: run `writ init --for coding`, or name a project with --config", c.options.Config)
	}
	return nil
}

func (c *cli) installHook(cmd *cobra.Command, args []string) error {
	host := hook.Find(args[0])
	home, err := install.UserHome()
	if err != nil {
		return err
	}
	if err := c.useCodingProject(); err != nil {
		return err
	}
	p, run, err := c.hookToRun(cmd, host)
	if err != nil {
		return err
	}
	changed, err := install.Install(host, home, run)
	if c.printChanged(changed); err != nil {
		return err
	}
	f := doctor.Hook(p, host, install.Check(host, home))
	if c.show("finding", finding{f, p.SettingsPath()}); f.Status == doctor.Fail {
		return exitFailed
	}
	return nil
}

func (c *cli) uninstallHook(_ *cobra.Command, args []string) error {
	home, err := install.UserHome()
	if err != nil {
		return err
	}
	changed, err := install.Uninstall(hook.Find(args[0]), home)
	if c.printChanged(changed); err == nil && len(changed) == 0 && !c.json {
		c.out.line("%s has no hook of Writ's.", home.File(hook.Find(args[0])))
	}
	return err
}

func (c *cli) printChanged(files []string) {
	for _, name := range files {
		if c.json {
			c.out.json(map[string]string{"changed": name})
		} else {
			c.out.line("Changed %s.", name)
		}
	}
}

func (c *cli) printHostConfig(cmd *cobra.Command, host hook.Host) error {
	if host.Settings.Plugin {
		return fmt.Errorf("the hook of %s is a plugin: run `writ hook install %[1]s`", host.Name)
	}
	_, run, err := c.hookToRun(cmd, host)
	if err != nil {
		return err
	}
	out := json.NewEncoder(c.out)
	out.SetEscapeHTML(false)
	if !c.json {
		out.SetIndent("", "  ")
	}
	trust := ""
	if host.Settings.TrustFile != "" {
		trust = " and trust the hooks when the host asks"
	}
	c.errs.line("Add this to ~/%s/%s%s, or run `writ hook install %s`.",
		host.Settings.Folder, host.Settings.File, trust, host.Name)
	return out.Encode(map[string]any{"hooks": install.Hooks(host, run)})
}

// hookToRun returns the command for a host to run, which repeats the flags that this one was given.
func (c *cli) hookToRun(cmd *cobra.Command, host hook.Host) (*app.Project, install.Command, error) {
	p, loadErr := c.load()
	program, programErr := os.Executable()
	config, err := filepath.Abs(cmp.Or(c.options.Config, os.Getenv("WRIT_CONFIG"), "writ.yaml"))
	words := []string{program, hookName, host.Name, "--config", config}
	if cmd.Flags().Changed("bundle") {
		if words = append(words, "--bundle", c.options.Bundle); !filepath.IsAbs(c.options.Bundle) {
			err = errors.New("--bundle must be an absolute path, since the host chooses the working directory")
		}
	}
	for _, name := range []string{"agent", "gateway", "deadline", "approve", "guarded", "auto"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			words = append(words, "--"+name+"="+flag.Value.String())
		}
	}
	run := install.Command{Words: words}
	return p, run, errors.Join(loadErr, programErr, err, checkProposer(cmp.Or(run.Flag("agent"), host.Name)))
}
