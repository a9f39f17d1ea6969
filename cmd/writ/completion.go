package main

import "github.com/spf13/cobra"

// Cobra's own command exits 0 on a shell that it does not know, with its help where the script should be.
func (c *cli) completion(cmd *cobra.Command, args []string) error {
	switch root := cmd.Root(); args[0] {
	case "bash":
		return root.GenBashCompletionV2(c.out, true)
	case "zsh":
		return root.GenZshCompletion(c.out)
	case "fish":
		return root.GenFishCompletion(c.out, true)
	default:
		return root.GenPowerShellCompletionWithDesc(c.out)
	}
}
