package doctor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/ingress/hook"
	"github.com/writ-engine/writ/internal/ingress/hook/install"
)

// checkHooks reports on each host that this project is for, or whose hook names it.
func checkHooks(p *app.Project, report func(Finding)) {
	home, err := install.UserHome()
	if err != nil {
		return
	}
	var without []string
	for _, host := range hook.Hosts {
		s := install.Check(host, home)
		switch {
		case !slices.Contains(p.AgentNames(), host.Name) &&
			!slices.ContainsFunc(s.Commands, func(c install.Command) bool { return decidesBy(c, p) }):
		case len(s.Commands)+len(s.Faults)+len(s.Gaps) == 0:
			without = append(without, host.Name)
		default:
			report(Hook(p, host, s))
		}
	}
	if len(without) > 0 {
		report(Finding{
			Check: "hooks", Status: Off, Message: "none is installed for " + strings.Join(without, ", "),
			Advice: []string{"to add one, run " + installCommand(p, "HOST")},
		})
	}
}

// Hook says whether a host's hook would put each call to a project.
func Hook(p *app.Project, host hook.Host, s install.Status) Finding {
	f := Finding{Check: host.Name, Status: OK, Message: "its hook is installed"}
	for _, c := range s.Commands {
		if !decidesBy(c, p) {
			s.Faults = append(s.Faults, fmt.Sprintf("its --config is %q, not this project", c.Flag("config")))
			break
		}
	}
	again := "run " + installCommand(p, host.Name)
	switch {
	case len(s.Faults) > 0:
		f.Status, f.Message = Fail, "its hook would not govern each call: "+strings.Join(s.Faults, "; ")
		f.Advice = []string{"take out any setting that turns it off, and " + again}
	case len(s.Commands) == 0:
		f.Status, f.Message = Warn, "its settings cannot be read: "+strings.Join(s.Gaps, "; ")
	case len(s.Gaps) > 0:
		f.Status, f.Message, f.Advice = Warn, f.Message+", but "+strings.Join(s.Gaps, "; "), []string{again}
	case !slices.Contains(p.AgentNames(), cmp.Or(s.Commands[0].Flag("agent"), host.Name)):
		f.Status, f.Message = Warn, f.Message+", but "+p.File+" does not list its agent"
		f.Advice = []string{"add it under agents there and in " + p.SettingsPath() + ", as `writ init --for coding` does"}
	case host.Settings.Caveat != "":
		f.Advice = []string{host.Settings.Caveat}
	}
	return f
}

func decidesBy(c install.Command, p *app.Project) bool {
	named, err := os.Stat(c.Flag("config"))
	own, ownErr := os.Stat(p.File)
	return err == nil && ownErr == nil && filepath.IsAbs(c.Flag("config")) && os.SameFile(named, own)
}

func installCommand(p *app.Project, host string) string {
	file, _ := filepath.Abs(p.File) // it was just read
	return fmt.Sprintf("`writ hook install %s --config %s`", host, file)
}
