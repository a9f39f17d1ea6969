package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/agent/moltbook/challenge"
)

func (c *cli) solveCommand() *cobra.Command {
	cmd := command("moltbook solve", func(cmd *cobra.Command, args []string) error {
		args = withoutFlags(cmd, args)
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		answer, sure := challenge.Solve(strings.Join(args, " "))
		if !sure {
			return exitFailed
		}
		c.out.line("%s", answer)
		return nil
	})
	cmd.Args = cobra.MinimumNArgs(1) // a text need not be quoted
	cmd.DisableFlagParsing = true    // it may begin with a minus
	return cmd
}

// withoutFlags takes the command's own flags out of its arguments, and leaves anything else that has a leading minus.
func withoutFlags(cmd *cobra.Command, args []string) (rest []string) {
	for i := 0; i < len(args); i++ {
		name, _, hasValue := strings.Cut(strings.TrimPrefix(args[i], "--"), "=")
		switch flag := cmd.Flag(name); {
		case args[i] == "-h" || args[i] == "--help":
			_ = cmd.Flags().Set("help", "true") // cobra gives each command this flag
		case args[i] == "--":
			return append(rest, args[i+1:]...)
		case flag == nil || !strings.HasPrefix(args[i], "--"):
			rest = append(rest, args[i])
		case flag.NoOptDefVal == "" && !hasValue:
			i++
		}
	}
	return rest
}
