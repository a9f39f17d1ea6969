package load

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/kinds"
	"github.com/writ-engine/writ/internal/spelling"
)

var (
	// Anyone can get a name, or a place to receive data, under these. The public suffix list has the rest.
	sharedHosts = []string{
		"amazonaws.com", "azure.com", "google.com", "googleusercontent.com", "windows.net", "sharepoint.com", "slack.com",
		"atlassian.net", "wordpress.com", "ngrok.com", "pipedream.net", "webhook.site",
	}
	// Anyone can get an address at these.
	sharedMail = []string{
		"gmail.com", "googlemail.com", "outlook.com", "hotmail.com", "live.com", "yahoo.com", "icloud.com", "aol.com",
		"proton.me", "protonmail.com", "fastmail.com", "gmx.com", "gmx.de", "web.de", "mail.com", "qq.com", "163.com",
	}
)

// doubts returns the settings that load, but grant far too much or do nothing. The conditions are those that rules
// state; nil stands for any.
func (s *settings) doubts(conditions []string) (found []Finding) {
	if s.file == "" {
		return nil
	}
	warn := func(message string, place ...string) {
		if message != "" {
			f := s.at(message, place...)
			f.Warning = true
			found = append(found, f)
		}
	}
	s.agentDoubts(warn)
	if s.defaults != nil {
		own, standard := decoded(s.doc), decoded(s.defaults)
		idleRemovals(own, standard, warn)
		idleRemovals(field(own, "without"), standard, warn, "without")
	}
	if waived := s.Autonomy.MustEarn; waived != nil && !*waived {
		warn("every agent gets the tier that it asks for, with no approved write: waive it for one agent instead",
			"autonomy", "must_earn")
	}
	for tier, earn := range s.Autonomy.Earn {
		if slices.ContainsFunc([]*int{earn.Approvals, earn.Actions}, func(n *int) bool { return n != nil && *n == 0 }) {
			warn("this tier is earned with no write to judge by: ask for some", "autonomy", "earn", tier)
		}
	}
	for i, entry := range s.Contacts.Allow {
		warn(contactDoubt(entry), "contacts", "allow", strconv.Itoa(i))
	}
	for i, entry := range s.Mail.FreeBusy.Tell {
		warn(contactDoubt(entry), "mail", "free_busy", "tell", strconv.Itoa(i))
	}
	const restore = ": take it out of your settings, so that the default holds"
	if p := s.Patterns; p.Credentials != nil && len(p.Credentials) == 0 {
		warn("it is empty, so others' credentials are neither denied nor masked"+restore, "patterns", "credentials")
	}
	if p := s.Patterns; p.Keywords != nil && p.Words != nil && len(p.Keywords)+len(p.Words) == 0 {
		warn("it is empty, and so is words: no text is stopped for naming a secret"+restore, "patterns", "keywords")
	}
	if p := s.Patterns; p.Injections != nil && len(p.Injections) == 0 {
		warn("it is empty, so known injection phrases reach the model"+restore, "patterns", "injections")
	}
	for name, limit := range s.Limits {
		if limit.Unless != "" && conditions != nil && !slices.Contains(conditions, limit.Unless) &&
			!s.isDefault("limits", name) {
			warn(fmt.Sprintf("no rule states the condition %q, so the limit is never waived%s", limit.Unless,
				spelling.Hint(limit.Unless, conditions)), "limits", name, "unless")
		}
		for i, kind := range limit.Kinds {
			if problem, doubt := kindProblem(kind, s.granted()); problem != "" && !doubt && possible(kind, s.granted()) {
				found = append(found, s.at(problem, "limits", name, "kinds", strconv.Itoa(i)))
			}
		}
		if problem := sumProblem(limit.Sum, limit.Kinds); problem != "" {
			found = append(found, s.at(problem, "limits", name, "sum"))
		}
	}
	return found
}

// idleRemovals finds each null, and each entry under without, that removes no default.
func idleRemovals(own, standard any, warn func(message string, place ...string), place ...string) {
	if list, isList := own.([]any); isList && len(place) > 0 && place[0] == "without" {
		defaults, _ := standard.([]any)
		for i, entry := range list {
			if text, isText := entry.(string); isText && !slices.Contains(defaults, entry) {
				warn(fmt.Sprintf("the default has no %q to take out", text), append(slices.Clone(place), strconv.Itoa(i))...)
			}
		}
	}
	entries, _ := own.(map[string]any)
	defaults, _ := standard.(map[string]any)
	for key, value := range entries {
		at := append(slices.Clone(place), key)
		if value == nil && defaults[key] == nil {
			warn("there is no such default to remove"+spelling.Hint(key, slices.Collect(maps.Keys(defaults))), at...)
		} else if len(place) > 0 || key != "custom" && key != "without" {
			idleRemovals(value, defaults[key], warn, at...)
		}
	}
}

func (s *settings) agentDoubts(warn func(message string, place ...string)) {
	for name, agent := range s.Agents {
		has := func(kind string) bool {
			return slices.ContainsFunc(agent.Kinds, func(entry string) bool { return includes(entry, kind) })
		}
		for i, kind := range agent.Kinds {
			family, _, _ := strings.Cut(kind, ".")
			place := []string{"agents", name, "kinds", strconv.Itoa(i)}
			if hint := kindHint(kind, nil); kind == "*" {
				warn("* grants every kind, those of later releases too: list the kinds that it needs", place...)
			} else if isOwn(kind) && hint != "" && (len(familyOf(kind)) > 0 || len(family) <= len("http")) {
				warn(fmt.Sprintf("%q is not a kind of Writ's%s", kind, hint), place...)
			}
		}
		for i, origin := range agent.Origins {
			warn(originDoubt(origin, true), "agents", name, "origins", strconv.Itoa(i))
		}
		for i, origin := range agent.Links {
			warn(originDoubt(origin, false), "agents", name, "links", strconv.Itoa(i))
		}
		if name == "mail-drafter" && (has(action.HTTPRequest) || has(action.ToolCall) || has(action.MailSend)) {
			warn("the drafter obeys what it reads, and this lets it act with no judge: grant it only model.generate, "+
				"model.inspect and web.search", "agents", name, "kinds")
		}
		unearned := s.Autonomy.MustEarn != nil && !*s.Autonomy.MustEarn
		onRoutes := name != "default" && len(agent.Origins) == 0 &&
			slices.Equal(agent.Kinds, []string{action.HTTPRequest, action.ToolCall})
		if agent.Unlisted == "hold" && (onRoutes || slices.Equal(agent.Kinds, []string{action.ToolCall})) {
			unearned = false // a host's agent, which is behind the host's own prompts too, and connects only by its routes
		} else if agent.MustEarn != nil {
			if unearned = !*agent.MustEarn; unearned {
				warn("it gets the tier that it asks for, with no approved write: remove this once it has a record",
					"agents", name, "must_earn")
			}
		}
		var unlimited []string
		for _, k := range kinds.All {
			kind, covering := k.Name, k.LimitedBy
			if unearned && (kind == action.ToolCall || kind == action.HTTPRequest && len(agent.Origins) > 0) {
				covering = []string{kind}
			}
			if covering != nil && has(kind) && !s.limited(name, covering) {
				unlimited = append(unlimited, kind)
			}
		}
		slices.Sort(unlimited)
		if unlimited != nil && s.Limits != nil {
			warn("no limit covers its "+strings.Join(unlimited, " or ")+", so a loop can write without end: add one",
				"agents", name, "kinds")
		}
	}
}

func (s *settings) limited(agent string, kinds []string) bool {
	for _, limit := range s.Limits {
		for _, entry := range limit.Kinds {
			if slices.ContainsFunc(kinds, func(kind string) bool { return includes(entry, kind) }) &&
				(limit.Agents == nil || slices.Contains(limit.Agents, agent)) {
				return true
			}
		}
	}
	return false
}

func originDoubt(origin string, connects bool) string {
	u, err := url.Parse(strings.ToLower(origin))
	if err != nil {
		return ""
	}
	host := strings.TrimSuffix(u.Hostname(), ".")
	address, _ := netip.ParseAddr(host) // the zero address is nothing special
	if domain, wild := strings.CutPrefix(host, "*."); wild {
		if suffix, _ := publicsuffix.PublicSuffix("x." + domain); len(suffix) >= len(domain) ||
			slices.Contains(sharedHosts, domain) {
			return fmt.Sprintf("anyone can get a host under %s: name the hosts that it needs", domain)
		}
	}
	switch {
	case connects && address.IsLinkLocalUnicast():
		return "a link-local address can be a cloud's metadata service, which gives out credentials: remove it"
	case connects && u.Scheme == "http" && host != "localhost" && !address.IsLoopback():
		return "plain http can be read and changed on its way: write https"
	}
	return ""
}

func contactDoubt(entry string) string {
	domain, whole := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(entry), "*"), "@")
	if whole && slices.Contains(sharedMail, domain) {
		return fmt.Sprintf("anyone can get an address at %s: name the addresses", domain)
	}
	return ""
}

// sumProblem says that a limit adds up a parameter that none of its kinds has.
func sumProblem(sum string, kinds []string) string {
	prompts := func(kind string) bool { return strings.HasPrefix(kind, "model.") }
	if sum == "" || len(kinds) == 0 || sum == "tokens" && slices.ContainsFunc(kinds, prompts) {
		return ""
	}
	hint := ""
	for _, params := range paramsOf(kinds) {
		spelt, lacks := params.lacks(strings.Split(sum, "."))
		if hint = cmp.Or(hint, spelt); !lacks {
			return ""
		}
	}
	return fmt.Sprintf("%s has no parameter %q, so the limit denies each one%s", strings.Join(kinds, " or "), sum, hint)
}
