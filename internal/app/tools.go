package app

import (
	"os"
	"path/filepath"

	"github.com/writ-engine/writ/internal/adapters/toolcall"
)

// Describer returns the describer of tool calls, which knows the project's own files.
func (w *Wiring) Describer() toolcall.Describer {
	own := w.project.OwnFiles()
	// These may be links into a folder of dotfiles, where policy would not know them by their names.
	if home, err := os.UserHomeDir(); err == nil {
		for _, name := range []string{
			".claude/settings.json", ".claude.json", ".codex/hooks.json", ".codex/config.toml", ".openclaw/openclaw.json",
		} {
			own[filepath.Join(home, name)] = "host"
		}
	}
	return toolcall.Describer{Bundle: w.Bundle, Own: own, AddressBookError: w.addressBookError()}
}
