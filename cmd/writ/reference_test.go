package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/testkit/reference"
)

var update = flag.Bool("update", false, "write docs/reference anew")

func TestTheReferenceIsWhatTheCodeSays(t *testing.T) {
	const folder = "../../docs/reference"
	pages, err := reference.Pages()
	must(t, err)
	pages["commands.md"] = commandsPage(newCLI().root())
	for name, want := range pages {
		if *update {
			must(t, os.WriteFile(filepath.Join(folder, name), []byte(want), 0o644))
		}
		if got, err := os.ReadFile(filepath.Join(folder, name)); err != nil || string(got) != want {
			t.Errorf("docs/reference/%s is stale: run `make docs`", name)
		}
	}
	files, err := os.ReadDir(folder)
	must(t, err)
	for _, file := range files {
		if pages[file.Name()] == "" {
			t.Errorf("docs/reference/%s is not generated: move it to docs", file.Name())
		}
	}
}

// commandsPage lists the commands as `writ --help` groups them, and then has the help of each.
func commandsPage(root *cobra.Command) string {
	page := new(strings.Builder)
	page.WriteString(reference.Heading("Commands", "the commands' help"))
	fmt.Fprintf(page, "\n```text\n%s\n\nFlags of every command:\n%s```\n", root.Long,
		plainFlags(root.PersistentFlags().FlagUsages()))
	for _, group := range append(root.Groups(), &cobra.Group{}) {
		fmt.Fprintf(page, "\n| %s | |\n|---|---|\n", cmp.Or(group.ID, "Other"))
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID && !cmd.Hidden {
				fmt.Fprintf(page, "| [%s](#writ-%[1]s) | %s |\n", cmd.Name(), cmd.Short)
			}
		}
	}
	describeCommands(page, root)
	return page.String()
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Hidden {
			continue
		}
		fmt.Fprintf(page, "\n## %s\n\n```text\n%s %s\n\n%s\n", cmd.CommandPath(), parent.CommandPath(), cmd.Use,
			cmp.Or(cmd.Long, cmd.Short))
		if flags := cmd.LocalFlags(); flags.HasAvailableFlags() {
			fmt.Fprintf(page, "\nFlags:\n%s", plainFlags(flags.FlagUsages()))
		}
		fmt.Fprintf(page, "\nExamples:\n%s\n```\n", cmd.Example)
		describeCommands(page, cmd)
	}
}
