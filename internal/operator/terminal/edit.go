package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/writ-engine/writ/engine"
	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/operator/review"
)

// edit reports whether the person's version was accepted. One that was not is where their next edit starts from.
func (r *Reviewer) edit(ctx context.Context, c *review.Card) (accepted bool, err error) {
	if len(c.Texts) == 0 {
		r.screen.line("This action has no text to edit.")
		return false, nil
	}
	edit := engine.Edit{Hold: c.ID, Texts: map[string]string{}, Act: r.Act}
	for _, t := range c.Texts {
		start, begun := r.drafts[c.ID+t.Path]
		if !begun {
			start = t.Editable()
		}
		typed, err := r.rewrite(ctx, c.ID, t.Label, strings.TrimRight(start, "\n"))
		typed = t.WithEnding(typed) // editors add and remove line ends there
		r.drafts[c.ID+t.Path] = typed
		if errors.Is(err, errEditor) {
			r.screen.line("%v", err)
			return false, nil
		} else if err != nil {
			return false, err
		}
		edit.Texts[t.Path] = t.Retyped(typed)
	}
	for again := true; again && !accepted; {
		for _, t := range c.Texts {
			r.screen.line("your %s:", t.Label)
			r.screen.quote(edit.Texts[t.Path])
		}
		question := "Approve this in its place? [y]es or [n]o: "
		if c.Needs() != "" {
			question = "Put this in its place? Approvals so far will not count for it. [y]es or [n]o: "
		}
		yes, err := r.confirm(ctx, c.ID, question, "y", "yes", "a", "approve")
		if err != nil {
			return false, err
		} else if !yes {
			break
		}
		if accepted, again, err = r.offer(ctx, c, &edit); err != nil {
			return false, err
		}
	}
	if !accepted {
		r.screen.line("Your version was not sent. It is kept for the next e, until you leave this hold.")
	}
	return accepted, nil
}

// showDraft prints what the person has changed and not sent, and reports whether there is any.
func (r *Reviewer) showDraft(c review.Card) (shown bool) {
	for _, t := range c.Texts {
		if draft, begun := r.drafts[c.ID+t.Path]; begun && t.ChangedBy(draft) {
			r.screen.line("your %s:", t.Label)
			r.screen.quote(draft)
			shown = true
		}
	}
	return shown
}

// offer puts the edit to policy. If that redacts or holds it, the edit is changed to match, and can be offered again.
func (r *Reviewer) offer(ctx context.Context, c *review.Card, edit *engine.Edit) (accepted, again bool, err error) {
	var d action.Decision
	e, err := r.Engine(ctx)
	if err == nil {
		d, accepted, err = e.Edit(ctx, *edit)
	}
	switch {
	case accepted && d.Verdict == action.Deny:
		r.screen.line("%s", c.Wait(d, When))
		r.screen.reasons(d)
		return true, false, nil
	case accepted && d.Verdict == action.Hold:
		r.left[d.ID] = true
		r.screen.line("Your version is the new hold %s. %s %s", d.ID, d.Awaits(), review.InConsole)
		return true, false, nil
	case accepted:
		r.screen.line("Approved in your words. %s", r.outcome(ctx, c.ID))
		return true, false, nil
	case errors.Is(err, ledger.ErrSettled):
		return false, false, err
	case err != nil:
		r.screen.line("%v", err)
		return false, false, nil
	case review.Denies(d):
		r.screen.line("Policy denies your version:")
		r.screen.reasons(d)
		return false, false, nil
	}
	r.screen.line("Policy has more to say of your version:")
	r.screen.reasons(d)
	review.Amend(edit, d)
	return false, true, r.keys.discard(ctx) // a yes that was typed ahead is no answer to this
}

var errEditor = errors.New("the editor failed, so nothing was sent, and what it saved is kept for the next e")

// rewrite has the person change one text: in their editor, or else by typing it anew.
func (r *Reviewer) rewrite(ctx context.Context, id, label, text string) (string, error) {
	if editor := strings.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"))); len(editor) > 0 {
		edited, err := runEditor(ctx, editor, text)
		if err != nil {
			return cmp.Or(edited, text), fmt.Errorf("%w: %w; check EDITOR", errEditor, err)
		}
		return edited, nil
	}
	r.screen.line("Type the new %s, then a dot alone on a line. A dot at once keeps it. EDITOR names an editor.", label)
	var lines strings.Builder
	for {
		line, err := r.prompt(ctx, id, "> ")
		if err != nil || strings.TrimSpace(line) == "." {
			return cmp.Or(strings.TrimRight(lines.String(), "\r\n"), text), err
		}
		lines.WriteString(line)
	}
}

// runEditor outlasts the context, so that the end of a session leaves no editor half closed. It returns what was
// saved even if the editor then failed.
func runEditor(ctx context.Context, editor []string, text string) (string, error) {
	dir, err := os.MkdirTemp("", "writ-edit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "draft.txt")
	if err := os.WriteFile(path, []byte(text+"\n"), 0o600); err != nil {
		return "", err
	}
	//nolint:gosec // the operator names the editor, and the text is only ever in the file
	cmd := exec.CommandContext(context.WithoutCancel(ctx), editor[0], append(editor[1:], path)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	runErr := cmd.Run()
	edited, err := os.ReadFile(path)
	return string(edited), cmp.Or(runErr, err)
}
