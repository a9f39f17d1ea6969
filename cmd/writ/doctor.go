package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/operator/doctor"
)

func (c *cli) doctor(cmd *cobra.Command, p *app.Project, _ []string) (err error) {
	doctor.Run(cmd.Context(), p, func(f doctor.Finding) {
		if f.Status == doctor.Fail {
			err = exitFailed
		}
		c.show("finding", finding{f, p.SettingsPath()})
	})
	return cmp.Or(cmd.Context().Err(), err)
}

type finding struct {
	doctor.Finding
	File string `json:"-"` // of the settings
}
