package app

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/internal/adapters/toolcall"
)

// Describer returns the describer of tool calls, which knows the project's own files.
func (w *Wiring) Describer() toolcall.Describer {
	p, own := w.project, map[string]string{}
	add := func(what string, paths ...string) {
		for _, path := range paths {
			if absolute, err := filepath.Abs(path); err == nil && path != "" && !strings.Contains(path, "://") {
				own[absolute] = what
			}
		}
	}
	for _, f := range p.files() {
		add(f.role, *f.path)
	}
	add(roleConfiguration, p.file)
	for _, suffix := range []string{"-wal", "-shm", "-journal", "-head", "-stop"} {
		add(roleState, p.Ledger+suffix)
	}
	if isURL(p.Ledger) {
		add(roleState, p.Beside("state"))
	} else if filepath.Base(filepath.Dir(p.Ledger)) == "state" { // any other folder may be shared
		add(roleState, filepath.Dir(p.Ledger))
	}
	if _, err := os.Stat(p.Beside("secrets")); err == nil {
		add(roleSecrets, p.Beside("secrets"))
	}
	if program, err := os.Executable(); err == nil {
		add("program", program)
	}
	// These may be links into a folder of dotfiles, where policy would not know them by their names.
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{
			".claude/settings.json", ".claude.json", ".codex/hooks.json", ".codex/config.toml", ".openclaw/openclaw.json",
		} {
			add("host", filepath.Join(home, name))
		}
	}
	return toolcall.Describer{Bundle: w.Bundle, Own: own, AddressBookError: w.addressBookError()}
}
