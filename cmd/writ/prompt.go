package main

import (
	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/internal/agent/mail"
)

func (c *cli) promptCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "prompt drafter|judge",
		Short:     "Print a built-in prompt, to start one of your own from",
		Long:      "Print a built-in prompt. prompts.drafter and prompts.judge in writ.yaml name files to use instead.",
		Example:   "  mkdir prompts && writ prompt drafter > prompts/drafter.txt",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"drafter", "judge"},
		Run: func(_ *cobra.Command, args []string) {
			c.out.printf("%s", map[string]string{"drafter": mail.DrafterPrompt, "judge": model.JudgePrompt()}[args[0]])
		},
	}
}
