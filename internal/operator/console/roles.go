package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/lazyregexp"
)

// A person is who a session stands for, under the bundle in force.
type person struct {
	verified bool     // by the identity provider
	roles    []string // only of one who is verified
	viewer   bool     // may change nothing
}

// person reads the bundle at each request, so whoever is taken out of it is out at once. A link's name is only typed:
// it can make its holder a viewer, and gives no role. A link also works while there is no bundle, to stop the agents.
func (c *console) person(ctx context.Context, session ledger.Token) (person, error) {
	roles, err := c.listedRoles(ctx, session.Name)
	p := person{viewer: slices.Contains(roles, "viewer")}
	if session.Kind != ledger.TokenOIDC {
		return p, nil
	}
	p.verified, p.roles = true, roles
	return p, err
}

func (c *console) listedRoles(ctx context.Context, name string) ([]string, error) {
	b, err := c.BundleInForce(ctx)
	if err != nil {
		return nil, err
	}
	roles, listed := b.Roles(name)
	if !listed {
		return nil, refusal{http.StatusForbidden, fmt.Sprintf(
			"%.100q is not listed under `people` in the settings. Ask whoever runs Writ to add you.", name)}
	}
	return roles, nil
}

// permitted refuses a viewer every request that is no read, whatever its route, other than signing out.
func (v *visit) permitted() error {
	if v.viewer && v.r.Method != http.MethodGet && v.r.Method != http.MethodHead && v.r.Pattern != "POST /signout" {
		return refusal{http.StatusForbidden, "You have the role viewer, which can only read. Nothing was changed."}
	}
	return nil
}

// whyNotApprover says why this person's approval of a hold would not count. It is empty if it would.
func (v *visit) whyNotApprover(a ledger.Approval) string {
	switch {
	case v.viewer:
		return "You have the role viewer, which can only read."
	case a.Needs() == "":
		return ""
	case !v.verified && !v.HasOIDC():
		return "Only people who sign in through an identity provider count, and `console.oidc` names none."
	case !v.verified:
		return "You signed in with a link. To approve this, sign out, and sign in through the identity provider."
	case slices.Contains(a.ApprovedBy, v.session.Name):
		return "You have approved it. It waits for the others."
	case !a.Counts(v.session.Name, v.roles):
		return "Your approval would not count for it."
	}
	return ""
}

// Others' text cannot match these, since its brackets are escaped.
var (
	changingForm = lazyregexp.New(`(?s)<form [^>]*method="post".*?</form>`)
	control      = lazyregexp.New(`(?s)<button.*?</button>|<label.*?</label>`)
)

// withoutControls takes the buttons and fields out of each form that would change something, and leaves its words.
func withoutControls(page string) string {
	return changingForm.ReplaceAllStringFunc(page, func(form string) string {
		if start, _, _ := strings.Cut(form, ">"); strings.Contains(start, `action="/signout"`) {
			return form
		}
		return control.ReplaceAllString(form, "")
	})
}
