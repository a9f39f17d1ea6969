package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/app"
	"github.com/writ-engine/writ/internal/lazyregexp"
	"github.com/writ-engine/writ/internal/startup"
)

// cli is what all commands share: the global flags and the two streams.
type cli struct {
	options app.Options
	tiers   map[engine.Tier]*bool
	json    bool

	out, errs *printer
	log       *zap.Logger
}

func newCLI() *cli {
	c := &cli{out: &printer{to: os.Stdout}, errs: &printer{to: os.Stderr}, tiers: map[engine.Tier]*bool{}}
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.RFC3339TimeEncoder
	c.log = zap.New(zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.AddSync(c.errs), zap.InfoLevel))
	return c
}

func (c *cli) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "writ",
		Short: "Run agents that can only propose",
		Long: `Writ runs AI agents that can only propose. Each proposal goes to a Rego policy, and
adapters carry out only what it allows.

Exit status: 0 fine, 1 could not do the job, 2 something was denied, 3 something is
held and nothing denied.

Results go to stdout, and logs to stderr. Control and invisible characters are written
as \uXXXX. A command that changes something records your user name and any --note.`,
		Example:       "  writ demo\n  writ init my-agent && cd my-agent\n  writ run mail --once",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	version := root.Flags().Bool("version", false, "name this build and its default bundle")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if *version {
			return c.printVersion(cmd, nil)
		}
		return cmd.Help()
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains([]string{hookName, execName, "decide", "submit"}, cmd.Name()) { // these start for each task
			startup.End()
		}
		return refuseInside(cmd, args)
	}
	root.SetFlagErrorFunc(misuse)
	flags := root.PersistentFlags()
	flags.StringVar(&c.options.Config, "config", "", "the project's `file` (default ./writ.yaml)")
	flags.StringVar(&c.options.Bundle, "bundle", "", "the bundle's `folder`, archive or URL, in place of the project's")
	flags.BoolVar(&c.json, "json", false, "print one JSON object a line")
	for tier, meaning := range map[engine.Tier]string{
		engine.Approve: "a person approves each write",
		engine.Guarded: "clean writes go out, and others are denied",
		engine.Auto:    "writes go out, redacted if need be",
	} {
		c.tiers[tier] = flags.Bool(string(tier), false, "ask for the tier at which "+meaning)
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Set up", c.demoCommand(), c.initCommand(),
		command("doctor", c.withProject(c.doctor)),
		command("login", c.withLedger(c.login)))
	group("Govern your own agent", c.execCommand(), c.hookCommand(), c.mcpCommand(), c.serveCommand(),
		c.submitCommand(),
		command("token", c.withLedger(c.listTokens), c.createTokenCommand(), c.linkCommand(), c.revokeCommand(),
			command("token list", c.withLedger(c.listTokens))))
	group("Run an agent", append(c.agentCommands(), c.runCommand(), c.retryCommand(), c.promptCommand())...)
	group("Review and intervene", c.approvalsCommand(), c.stopCommand(), c.resumeCommand(), c.markCommand(),
		c.flowCommand(), command("status", c.withLedger(c.status)))
	group("Write policy", c.decideCommand(), command("explain", c.withLedger(c.explain)),
		command("policy", nil, c.checkCommand(), c.testCommand(), c.recordCommand(), c.replayCommand(),
			c.suggestCommand(),
			c.buildCommand(), c.rollbackCommand(), c.upgradeCommand()))
	group("Keep the record", c.logCommand(),
		command("ledger", nil, c.restoreCommand(), c.pruneCommand(),
			command("ledger create", c.withProject(c.createLedger)),
			command("ledger backup", c.withLedger(c.backup)),
			command("ledger move", c.withLedger(c.move))))
	root.AddCommand(command("version", c.printVersion), command("completion", c.completion))
	cobra.AddTemplateFunc("plainFlags", plainFlags)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", ".FlagUsages | plainFlags"))
	explainArgs(root)
	return root
}

var flagColumn = lazyregexp.New(`(?m)^( +-.*?)(\[=true\|false\])? {2,}`)

// plainFlags takes "[=true|false]" out of a list of flags, and lines the rest up again.
func plainFlags(usages string) string {
	var plain strings.Builder
	columns := tabwriter.NewWriter(&plain, 0, 0, 3, ' ', 0)
	fmt.Fprint(columns, flagColumn.ReplaceAllString(usages, "$1\t"))
	_ = columns.Flush() // a Builder takes any text
	return plain.String()
}

func misuse(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w: see `%s --help`", err, cmd.CommandPath())
}

// explainArgs makes each command below cmd say how it is used when it gets the wrong arguments.
func explainArgs(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		check := sub.Args
		if check == nil {
			check = argsOf(sub)
		}
		sub.Args = func(cmd *cobra.Command, args []string) error {
			if check(cmd, args) == nil {
				return nil
			}
			got := "no argument"
			if len(args) > 0 {
				got = fmt.Sprintf("%q", strings.Join(args, " "))
			}
			return misuse(cmd, fmt.Errorf("got %s, but the usage is `%s %s`", got, cmd.Parent().CommandPath(), cmd.Use))
		}
		explainArgs(sub)
	}
}

// An opened project is what most commands work on.
type opened struct {
	*app.Project
	ledger *ledger.Ledger
	args   []string
}

// ledgerOptional annotates a command that changes nothing, and works on an empty ledger where the project has none.
const ledgerOptional = "ledger optional"

// withLedger makes a command that has the project and its ledger, but not its bundle.
func (c *cli) withLedger(do func(context.Context, opened) error) runFunc {
	return c.withProject(func(cmd *cobra.Command, p *app.Project, args []string) error {
		l, err := p.OpenLedger(cmd.Context())
		if errors.Is(err, ledger.ErrNotFound) && cmd.Annotations[ledgerOptional] != "" {
			c.log.Warn("there is no ledger at " + p.LedgerName() + ", so no stop, usage, key or approval counts here")
			var dir string
			if dir, err = os.MkdirTemp("", "writ-"); err == nil {
				defer os.RemoveAll(dir)
				l, err = ledger.Open(cmd.Context(), ledger.Config{Source: filepath.Join(dir, "writ.db")})
			}
		}
		if err != nil {
			return err
		}
		defer c.close(l)
		defer p.EndServers()
		return do(cmd.Context(), opened{p, l, args})
	})
}

// withProject makes a command that has the project, and opens nothing of it.
func (c *cli) withProject(do func(*cobra.Command, *app.Project, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		p, err := c.load()
		if err != nil {
			return err
		}
		return do(cmd, p, args)
	}
}

func (c *cli) load() (*app.Project, error) {
	for tier, set := range c.tiers {
		if *set && c.options.Tier != "" {
			return nil, errors.New("give only one of --approve, --guarded and --auto")
		} else if *set {
			c.options.Tier = tier
		}
	}
	p, err := app.Load(c.options)
	if err == nil {
		p.Log, p.Act = c.log, ledger.Act{By: userName()}
	} else if c.options.Config == "" && os.Getenv("WRIT_CONFIG") == "" && !isThere("writ.yaml") {
		err = cmp.Or(suggestCodingProject(), err)
	}
	return p, err
}

// suggestCodingProject does not choose it, or `writ stop` in the wrong folder would seem to have stopped other agents.
func suggestCodingProject() error {
	home, err := os.UserHomeDir()
	if config := filepath.Join(app.CodingProject(home), "writ.yaml"); err == nil && isThere(config) {
		return fmt.Errorf("there is no writ.yaml here: for the project of `writ exec` and the hooks, add --config %s", config)
	}
	return nil
}

func (c *cli) close(l *ledger.Ledger) {
	if err := l.Close(); err != nil { // all that was committed is durable already
		c.log.Warn("the ledger did not close", zap.Error(err))
	}
}

// act gives a command the flag --note, and returns what the record should say of who ran it.
func act(cmd *cobra.Command) *ledger.Act {
	a := &ledger.Act{By: userName()}
	cmd.Flags().StringVar(&a.Note, "note", "", "`text` to keep in the record")
	return a
}

func userName() string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return app.Operator
}
