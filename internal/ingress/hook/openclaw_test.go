package hook

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/writ-engine/writ/engine/action"
)

func TestAQuestionFitsOpenClawsApprovalAndNamesEachRule(t *testing.T) {
	long := action.Reason{Rule: "domains.link", Message: strings.Repeat("日本\u200b😀", 200)}
	d := action.Decision{
		Agent: "openclaw-work", Verdict: action.Hold, Outcome: action.Delegated,
		Reasons: append(slices.Repeat([]action.Reason{long}, 30), action.Reason{Rule: "flow.send", Message: "this sends"}),
	}
	a := Find("openclaw").AnswerTo(d)
	if a.Do != Ask || len(a.Reason) > 512 || !utf8.ValidString(a.Reason) || strings.Contains(a.Reason, "\u200b") ||
		!strings.HasSuffix(a.Reason, "... (domains.link). this sends (flow.send).") {
		t.Errorf("got %+v", a)
	}
	if a := Find("claude-code").AnswerTo(d); !strings.Contains(a.Reason, long.Message) {
		t.Errorf("another host's question was cut: %s", a.Reason)
	}
}
