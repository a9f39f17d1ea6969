package policies_test

import (
	"strings"
	"testing"

	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/testkit/enginetest"
)

// A rule says nothing when the list that it walks is missing, so these settings must fail at load.
func TestSettingsThatWouldSilenceARuleAreRefused(t *testing.T) {
	for settings, place := range map[string]string{
		`patterns: {keywords: null}`:                           "patterns: missing property 'keywords'",
		`patterns: {words: password}`:                          "patterns.words",
		`patterns: {injections: null}`:                         "patterns: missing property 'injections'",
		`patterns: {credentials: null}`:                        "patterns: missing property 'credentials'",
		`patterns: {credentials: {mine: {anchors: [x]}}}`:      "patterns.credentials.mine",
		`patterns: {credentials: {aws: {anchors: []}}}`:        "patterns.credentials.aws.anchors",
		`patterns: {credentials: {aws: {anchors: [AKIA]}}}`:    "patterns.credentials.aws.anchors",
		`limits: {mine: {per: agent, max: 1, window: 1h}}`:     "limits.mine",
		`limits: {mine: {kinds: [a.b], per: agent, max: 1}}`:   "limits.mine",
		`limits: {mine: {kinds: [a.b], max: 1, window: 1h}}`:   "limits.mine",
		`limits: {mine: {kinds: [a], per: agent, window: 1h}}`: "limits.mine",
		`limits: {mail_per_day: {agents: []}}`:                 "limits.mail_per_day.agents",
		`mail: {signers: {example.com: ["*.gappssmtp.com"]}}`:  "mail.signers.example.com",
		`mail: {signers: {"@example.com": [a.example]}}`:       "mail.signers.@example.com: ",
		`mail: {internal: true}`:                               "mail.internal",
		`mail: {free_busy: {tell: [everyone]}}`:                "mail.free_busy.tell",
		`limits: {mail_per_day: {unless: true}}`:               "limits.mail_per_day.unless",
		`moltbook: {lengths: {title: "300"}}`:                  "moltbook.lengths.title",
		`brakes: {failed_verifications: 10}`:                   "brakes.failed_verifications",
		`contacts: {block: spy@example.com}`:                   "contacts.block",
		`contacts: {block: ["@*.example.com"]}`:                "contacts.block",
		`contacts: {block: ["Spy Person <spy@example.com>"]}`:  "contacts.block",
	} {
		_, err := policy.Load(t.Context(), enginetest.Bundle(t, settings, nil))
		if err == nil || !strings.Contains(err.Error(), "settings."+place) {
			t.Errorf("%s: got %v, want an error at %s", settings, err, place)
		}
	}
}
