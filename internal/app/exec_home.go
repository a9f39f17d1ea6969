package app

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/hook/install"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/sandbox"
)

// Placeholder is what a sandbox has in place of a credential. It is the same in each run, since hosts remember a key.
const Placeholder = "writ-sandbox-placeholder"

// CodingProject returns the folder of the project that lies where no agent works.
func CodingProject(home string) string { return filepath.Join(home, ".config", "writ") }

var unsafeInName = lazyregexp.New(`[^\w-]+`)

// place settles the run and the agent's home. Both belong to the agent and the working directory, and the home lies
// beside the ledger that has the run's marks: whoever resumes a conversation meets those again.
func (x *execution) place() (err error) {
	for _, variable := range x.Environ {
		if home, found := strings.CutPrefix(variable, "HOME="); found {
			x.userHome = home
		}
	}
	if x.Dir, err = filepath.EvalSymlinks(x.Dir); err != nil {
		return fmt.Errorf("the working directory: %w", err)
	}
	x.run = SandboxPrefix + filepath.ToSlash(x.Dir)
	digest := sha256.Sum256([]byte(x.Agent + "\x00" + x.Dir))
	name := fmt.Sprintf("%.80s-%x", unsafeInName.ReplaceAllString(x.Agent+"-"+filepath.Base(x.Dir), "_"), digest[:8])
	if x.agentHome, err = filepath.Abs(filepath.Join(x.Beside("state"), "homes", name)); err != nil {
		return err
	}
	read, write, err := x.SandboxPaths(x.Agent)
	x.Read, x.Write = slices.Concat(x.Read, read), slices.Concat(x.Write, write)
	for _, paths := range [][]string{x.Read, x.Write} {
		for i, path := range paths {
			var absErr error
			paths[i], absErr = filepath.Abs(path)
			err = cmp.Or(err, absErr)
		}
	}
	return err
}

func (p *Project) placeholders() (variables []string, err error) {
	for i, c := range p.Credentials {
		if c.SandboxEnv == "" {
			continue
		} else if !variableName.MatchString(c.SandboxEnv) { // not quoted, since it may be the secret itself
			return nil, fmt.Errorf("%s: credentials[%d]: sandbox_env must be a variable's name, such as GITHUB_TOKEN", p.File, i)
		}
		variables = append(variables, c.SandboxEnv+"="+Placeholder)
	}
	return variables, nil
}

func (x *execution) sandboxConfig() sandbox.Config {
	c := sandbox.Config{
		Command: x.Command, Dir: x.Dir, Home: x.userHome, Store: x.agentHome, Read: x.Read, Write: x.Write,
		Furnish: x.furnish, Environ: x.Environ, Stdio: x.Stdio,
		Hidden:    []string{filepath.Dir(x.agentHome)},
		Protected: append(x.fixedSettings(), ".mcp.json"),
	}
	if file, err := filepath.Abs(x.File); err == nil { // else the home could not be placed either
		c.Projects = []string{filepath.Dir(file)}
	}
	if _, err := os.Stat(CodingProject(x.userHome)); err == nil {
		c.Projects = append(c.Projects, CodingProject(x.userHome))
	}
	for path, role := range x.OwnFiles() {
		if role != "program" {
			c.Hidden = append(c.Hidden, path)
		}
	}
	slices.Sort(c.Hidden)
	for _, host := range hook.Hosts { // the project's settings, and the user's own if a flag would show them
		c.Protected = append(c.Protected, host.Settings.Folder, host.Settings.Dir(x.userHome, os.Getenv))
	}
	c.Protected = append(c.Protected, hostFiles(x.userHome)...)
	c.Protected = append(c.Protected, filepath.Join(x.userHome, ".gitconfig"), filepath.Join(x.userHome, ".config", "git"))
	return c
}

func noVariables(string) string { return "" }

func hostFiles(home string) (files []string) {
	for _, host := range hook.Hosts {
		files = append(files, host.Settings.Files(home, noVariables)...)
	}
	return files
}

// fixedSettings returns the hosts' files in the agent's home that are read-only inside.
func (x *execution) fixedSettings() (files []string) {
	for _, host := range hook.Hosts {
		files = append(files, slices.DeleteFunc(host.Settings.Files(x.agentHome, noVariables), func(path string) bool {
			return slices.Contains(host.Sandboxed.Rewrites, filepath.Base(path))
		})...)
		if host.Settings.Plugin {
			files = append(files, filepath.Join(x.agentHome, host.Settings.Folder, "extensions", "writ"))
		}
	}
	return files
}

// furnish gives every host its hook, since the command may start any of them.
func (x *execution) furnish() (err error) {
	fill := strings.NewReplacer("$DIR", strconv.Quote(x.Dir), "$KEY", strconv.Quote(Placeholder),
		"$END", strconv.Quote(Placeholder[len(Placeholder)-20:]))
	for _, host := range hook.Hosts {
		for _, seed := range host.Sandboxed.Seeds {
			if seed.Key == "" || slices.Contains(x.variables, seed.Key+"="+Placeholder) {
				err = cmp.Or(err, sandbox.Seed(x.agentHome, seed.Name, fill.Replace(seed.Text)))
			}
		}
		if err == nil {
			_, err = install.Install(host, install.Home{Dir: x.agentHome, Mount: x.userHome},
				install.Command{Words: []string{sandbox.Program, "hook", host.Name}})
		}
	}
	if slices.Contains(x.variables, "NPM_TOKEN="+Placeholder) { // npm reads it only from this file
		err = cmp.Or(err, sandbox.Seed(x.agentHome, ".npmrc", "//registry.npmjs.org/:_authToken="+Placeholder+"\n"))
	}
	return err
}
