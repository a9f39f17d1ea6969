package main

import (
	"cmp"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

var packageFiles = flag.String("package-files", "", "keep the manual pages and completions in this `folder`")

// A test writes what a package ships beside the program, so that the program links no Markdown renderer.
func TestEachCommandHasAManualPage(t *testing.T) {
	folder := cmp.Or(*packageFiles, t.TempDir())
	man, completions := filepath.Join(folder, "man"), filepath.Join(folder, "completions")
	for _, dir := range []string{man, completions} {
		must(t, os.RemoveAll(dir))
		must(t, os.MkdirAll(dir, 0o755))
	}
	root := newCLI().root()
	must(t, root.GenBashCompletionFileV2(filepath.Join(completions, "writ.bash"), true))
	must(t, root.GenZshCompletionFile(filepath.Join(completions, "writ.zsh")))
	must(t, root.GenFishCompletionFile(filepath.Join(completions, "writ.fish"), true))

	root.DisableAutoGenTag = true
	helps := map[string]string{}
	eachCommand(root, func(cmd *cobra.Command) {
		helps[strings.ReplaceAll(cmd.CommandPath(), " ", "-")+".1"] = cmd.Use + "\n" + cmd.Long + "\n" + cmd.Example
		cmd.Long = asMarkdown(cmd.Long)
	})
	must(t, doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Writ", Manual: "Writ Manual"}, man))

	for name, help := range helps {
		page, err := os.ReadFile(filepath.Join(man, name))
		must(t, err)
		text := strings.NewReplacer(`\\`, `\`, `\&`, "").Replace(string(page))
		for word := range strings.FieldsSeq(help) {
			if !strings.Contains(text, word) {
				t.Errorf("%s has lost %q from the command's help", name, word)
			}
		}
	}
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			eachCommand(sub, visit)
		}
	}
}

// asMarkdown keeps plain text as it is, since cobra reads a description as Markdown. An indented part keeps its lines.
func asMarkdown(text string) string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "[", `\[`, "`", "\\`")
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		if strings.Contains("\n"+paragraph, "\n ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		} else {
			paragraphs[i] = escape.Replace(paragraph)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}
