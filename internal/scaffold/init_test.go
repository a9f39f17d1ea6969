package scaffold

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/schema"
)

func TestEachNewProjectIsSmallAndFitsTheSchema(t *testing.T) {
	t.Parallel()
	check := func(m Mailbox, uses ...string) map[string]string {
		dir := t.TempDir()
		must(t, Init(dir, m, uses...))
		files := folder{t, dir}.files()
		compiled, err := schema.Compile(files["policies/base/schemas/config/schema.json"], nil)
		must(t, err)
		var config any
		must(t, yaml.Unmarshal([]byte(files["writ.yaml"]), &config))
		maps.DeleteFunc(files, func(name, _ string) bool {
			return strings.HasPrefix(name, "policies/base/") || strings.HasPrefix(name, "state/")
		})
		if faults := compiled.Faults(config); len(faults) > 0 || len(files) > 10 {
			t.Errorf("%v %q: %v, %q", m, uses, faults, slices.Sorted(maps.Keys(files)))
		}
		return files
	}
	for provider := range providers {
		check(Mailbox{provider, "a@example.com", "b@example.com"}, "mail")
	}
	check(Mailbox{})
	for _, use := range Uses {
		files := check(Mailbox{}, use.Name)
		var settings struct{ Agents map[string]any }
		must(t, yaml.Unmarshal([]byte(files["policies/"+load.SettingsFile]), &settings))
		delete(settings.Agents, "operator")
		if !slices.Equal(slices.Sorted(maps.Keys(settings.Agents)), slices.Sorted(slices.Values(use.Agents))) ||
			strings.Contains(files["writ.yaml"], "\nmail:") != (use.Name == "mail") {
			t.Errorf("for %s, it grants %v, with:\n%s", use.Name, settings.Agents, files["writ.yaml"])
		}
	}
}

func TestAnUnknownUseWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	if err := Init(dir, Mailbox{}, "tools", "chat"); err == nil || !strings.Contains(err.Error(), "write coding, tools") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("it made the folder")
	}
}
