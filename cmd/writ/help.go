package main

import (
	_ "embed"
	"math"
	"strings"

	"github.com/spf13/cobra"
)

//go:embed help.txt
var helpPages string

type runFunc = func(*cobra.Command, []string) error

// command makes the command at a path, such as "log verify", from its page in help.txt. Without run it prints that.
func command(path string, run runFunc, subcommands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{RunE: run}
	if run == nil {
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	cmd.AddCommand(subcommands...)
	// A command's page comes before those of its subcommands. A checkout may have changed the line ends.
	for page := range strings.SplitSeq(strings.ReplaceAll(helpPages, "\r", ""), "\n== writ ") {
		if strings.HasPrefix(page, path+" ") || strings.HasPrefix(page, path+"\n") {
			parts := strings.Split(strings.TrimRight(page, "\n"), "\n\n")
			cmd.Use, cmd.Short = parts[0][strings.LastIndex(path, " ")+1:], parts[1]
			cmd.Long, cmd.Example = strings.Join(parts[2:len(parts)-1], "\n\n"), parts[len(parts)-1]
			return cmd
		}
	}
	panic("help.txt has no page for " + path)
}

// argsOf reads from a command's usage what it takes: ID, [FILE], ID... or one of bash|zsh, which it offers to shells.
func argsOf(cmd *cobra.Command) cobra.PositionalArgs {
	words, _, _ := strings.Cut(cmd.Use, " --")
	if cmd.HasSubCommands() { // the words name those
		return cobra.NoArgs
	}
	least, most := 0, 0
	for _, word := range strings.Fields(words)[1:] {
		most++
		if !strings.HasPrefix(word, "[") {
			least++
		}
		if strings.HasSuffix(word, "...") {
			most = math.MaxInt
		} else if word == strings.ToLower(word) {
			cmd.ValidArgs = strings.Split(strings.Trim(word, "[]"), "|")
		}
	}
	return cobra.MatchAll(cobra.RangeArgs(least, most), cobra.OnlyValidArgs)
}
