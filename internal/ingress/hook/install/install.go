// Package install gives a host Writ's hook, takes it away, and tells whether it would fire. It changes only Writ's own
// entries in the host's files, byte for byte, and changes no file unless it could read them all. Start with [Install].
package install

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/internal/ingress/hook"
)

// A Home is where a host looks for its settings.
type Home struct {
	Dir    string
	Getenv func(string) string // the host's environment, if it has one

	// Mount is where the host sees Dir, if it runs in a sandbox. No link in Dir is then followed out of it.
	Mount string
	// Work and Root are the host's working directory and its "/". [Check] reads the settings there, if they are given.
	Work, Root string
}

// UserHome returns that of this process.
func UserHome() (Home, error) {
	dir, err := os.UserHomeDir()
	work, _ := os.Getwd() // without one, it has no settings
	return Home{Dir: dir, Getenv: os.Getenv, Work: work, Root: "/"}, err
}

func (h Home) getenv(name string) string {
	if h.Getenv == nil {
		return ""
	}
	return h.Getenv(name)
}

// File returns the one that has a host's hooks, or enables its plugin.
func (h Home) File(host hook.Host) string {
	if path := h.getenv("OPENCLAW_CONFIG_PATH"); host.Settings.Plugin && filepath.IsAbs(path) {
		return path
	}
	return h.path(host, host.Settings.File)
}

func (h Home) path(host hook.Host, name string) string {
	s := host.Settings
	if profile := h.getenv("OPENCLAW_PROFILE"); s.Plugin && profile != "" && profile != "default" {
		s.Folder += "-" + profile
	}
	path := filepath.Join(s.Dir(h.Dir, h.getenv), name)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// Install makes a host run a command as its hook, and trust it, in place of any earlier hook of Writ's. It returns the
// files that it changed.
func Install(host hook.Host, home Home, run Command) (changed []string, err error) {
	if len(run.Words) == 0 {
		return nil, errors.New("the hook has no command")
	}
	return change(host, home, &run)
}

// Uninstall removes each hook of Writ's from a host, and returns the files that it changed.
func Uninstall(host hook.Host, home Home) (changed []string, err error) {
	return change(host, home, nil)
}

func change(host hook.Host, home Home, run *Command) (changed []string, err error) {
	plan := planHooks
	if host.Settings.Plugin {
		plan = planPlugin
	} else if host.Settings.File == "" {
		return nil, errors.New("the host is not one that Writ knows")
	}
	files, err := plan(host, home, run)
	if err != nil {
		return nil, fmt.Errorf("%w; nothing was changed", err)
	}
	for _, f := range files {
		if bytes.Equal(f.was, f.text) {
			continue
		}
		if err := f.write(); err != nil {
			return changed, fmt.Errorf("write %s: %w", f.name, err)
		}
		changed = append(changed, f.name)
	}
	return changed, nil
}

// A file is one of a host's, as it was and as it is to be. With a nil text it is to go.
type file struct {
	name, target string // the target is where its links lead
	was, text    []byte
}

// open takes a missing file for an empty one.
func (h Home) open(name string) (*file, error) {
	f := &file{name: name, target: resolve(name, 0)}
	if h.Mount != "" && !strings.HasPrefix(f.target, resolve(h.Dir, 0)+string(filepath.Separator)) {
		return nil, fmt.Errorf("%s leads out of %s", name, h.Dir)
	}
	info, err := os.Stat(f.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err == nil && !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", name)
	}
	f.was, err = os.ReadFile(f.target)
	f.text = f.was
	return f, err
}

// resolve follows links, also to a file that is not there yet.
func resolve(path string, links int) string {
	parent := filepath.Dir(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil || parent == path || links > 40 {
		return cmp.Or(resolved, path)
	}
	parent = resolve(parent, links)
	if target, err := os.Readlink(path); err == nil {
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		return resolve(target, links+1)
	}
	return filepath.Join(parent, filepath.Base(path))
}

// write replaces the file in one step, since a running host may read it at any time. It keeps its mode and owner.
func (f *file) write() error {
	dir := filepath.Dir(f.target)
	if f.text == nil {
		defer os.Remove(dir) // if that was its last file
		return os.Remove(f.target)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	next, err := os.CreateTemp(dir, ".writ-*")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(f.text)
	if info, statErr := os.Stat(f.target); statErr == nil {
		err = errors.Join(err, keepOwner(next, info), next.Chmod(info.Mode().Perm()))
	}
	if err := errors.Join(err, next.Sync(), next.Close()); err != nil {
		return err
	}
	if now, _ := os.ReadFile(f.target); !bytes.Equal(now, f.was) {
		return errors.New("another program has just changed it: try again")
	}
	return os.Rename(next.Name(), f.target)
}
