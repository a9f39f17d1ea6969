package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/agent/moltbook/challenge"
)

func (c *cli) solveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "solve TEXT",
		Short: "Print the answer to a verification challenge, by rules alone",
		Long: `Print the answer to a verification challenge, or to plain arithmetic, with two decimals. If
the rules are unsure, it prints nothing and exits 1. It needs no project and no model.`,
		Example: "  writ moltbook solve 'a lObStEr hAs tWeNtY nOoToNs aNd gAiNs fIvE, wHaT iS tHe tOtAl?'",
		Args:    cobra.MinimumNArgs(1),

		DisableFlagParsing: true, // a text may begin with a minus
		RunE: func(cmd *cobra.Command, args []string) error {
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
		},
	}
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
