package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/writ-engine/writ/internal/rego/load"
	"github.com/writ-engine/writ/internal/scaffold"
)

const cookbook = "../../docs/examples/cookbook"

// A kitchen is a fresh project with one recipe copied into it, and the recipe's settings merged into its own.
type kitchen struct {
	t   *testing.T
	dir string
}

func newKitchen(t *testing.T, recipe string) kitchen {
	k := kitchen{t, t.TempDir()}
	must(t, scaffold.Init(k.dir, scaffold.Mailbox{}))
	must(t, os.CopyFS(k.dir, os.DirFS(filepath.Join(cookbook, recipe))))
	if settings, err := os.ReadFile(filepath.Join(k.dir, "settings.yaml")); err == nil {
		var own, added map[string]map[string]any
		text, err := os.ReadFile(filepath.Join(k.dir, "policies", load.SettingsFile))
		must(t, errors.Join(err, yaml.Unmarshal(text, &own), yaml.Unmarshal(settings, &added)))
		for key, entries := range own {
			if added[key] != nil {
				maps.Copy(entries, added[key])
			}
			added[key] = entries
		}
		merged, err := yaml.Marshal(added)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(k.dir, "policies", load.SettingsFile), merged, 0o600))
	}
	return k
}

func (k kitchen) run(name string, args ...string) []byte {
	k.t.Helper()
	cmd := exec.CommandContext(k.t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = k.dir, childEnv(), k.t.Output()
	out, err := cmd.Output()
	if err != nil {
		k.t.Fatalf("%s %s: %v\n%s", name, args, err, out)
	}
	return out
}

func TestEachRecipeIsCleanAndPassesItsTests(t *testing.T) {
	t.Parallel()
	recipes, err := os.ReadDir(cookbook)
	must(t, err)
	for _, recipe := range recipes {
		t.Run(recipe.Name(), func(t *testing.T) {
			t.Parallel()
			k := newKitchen(t, recipe.Name())
			must(t, os.Remove(filepath.Join(k.dir, "policies", "rules", "example_test.rego")))
			k.run("writ", "policy", "check", "--strict")
			out := k.run("writ", "policy", "test")
			if !regexp.MustCompile(`Rego tests: [1-9].*\nScenarios: 3 of 3`).Match(out) {
				t.Errorf("its tests or its scenario did not run:\n%s", out)
			}
		})
	}
}

func TestTheCookbookShowsTheCodeInItsFiles(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/cookbook.md")
	must(t, err)
	shown := regexp.MustCompile("(?s)\\(examples/cookbook/([^)]+)\\):\n\n```\\w+\n(.*?)```").FindAllSubmatch(page, -1)
	if blocks := regexp.MustCompile("```(rego|yaml|go)").FindAll(page, -1); len(blocks) != len(shown) || len(shown) == 0 {
		t.Errorf("of %d blocks of code, %d follow a link to their file", len(blocks), len(shown))
	}
	for _, match := range shown {
		file, err := os.ReadFile(filepath.Join(cookbook, string(match[1])))
		if !strings.Contains(string(file), string(match[2])) {
			t.Errorf("%s is not as the page shows it: %v", match[1], err)
		}
	}
}
