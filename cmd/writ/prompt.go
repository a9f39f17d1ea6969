package main

import (
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/adapters/model"
	"github.com/writ-engine/writ/internal/agent/mail"
	"github.com/writ-engine/writ/internal/agent/moltbook"
)

func (c *cli) promptCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "prompt drafter|judge|contemplative|submolts|templates",
		Short: "Print a built-in prompt, to start one of your own from",
		Long: `Print a built-in prompt. The keys under prompts and moltbook in writ.yaml name files to use
instead. The last three are a persona and two lists for the Moltbook agent.`,
		Example:   "  mkdir prompts && writ prompt drafter > prompts/drafter.txt",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: []string{"drafter", "judge", "contemplative", "submolts", "templates"},
		Run: func(_ *cobra.Command, args []string) {
			voice, _ := fs.ReadFile(moltbook.Files, "voice/"+args[0]+".txt") // the first two are not there
			c.out.printf("%s%s", voice, map[string]string{"drafter": mail.DrafterPrompt, "judge": model.JudgePrompt()}[args[0]])
		},
	}
}
