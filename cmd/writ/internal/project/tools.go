package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/cmd/writ/internal/tool"
)

// Describer returns the describer of tool calls, which knows the project's own files.
func (w *Wiring) Describer() tool.Describer {
	p, own := w.project, map[string]string{}
	add := func(what string, paths ...string) {
		for _, path := range paths {
			if absolute, err := filepath.Abs(path); err == nil && path != "" && !strings.Contains(path, "://") {
				own[absolute] = what
			}
		}
	}
	add("configuration", slices.Concat(p.Mail.Contacts, []string{p.file, p.BundleKey})...)
	add("policy", p.Bundle)
	add("state", p.Ledger, p.Ledger+"-wal", p.Ledger+"-shm", p.Ledger+"-journal")
	if filepath.Base(filepath.Dir(p.Ledger)) == "state" { // any other folder may be shared
		add("state", filepath.Dir(p.Ledger))
	}
	add("secrets", p.BundleTokenFile, p.Mail.PasswordFile, p.Mail.OutboxPasswordFile, p.Mail.OAuth.TokenFile,
		p.Calendar.OAuth.TokenFile, p.Moltbook.KeyFile, p.Webhook.URLFile, p.Webhook.TokenFile, p.Console.KeyFile)
	add("secrets", append(p.serverSecretFiles(), p.LedgerPasswordFile)...)
	for _, c := range p.Credentials {
		add("secrets", c.SecretFile)
	}
	if _, err := os.Stat(p.Beside("secrets")); err == nil {
		add("secrets", p.Beside("secrets"))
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
	return tool.Describer{Bundle: w.Bundle, Own: own, AddressBookError: w.addressBookError()}
}
