package load

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/writ-engine/writ/engine/action"
	"github.com/writ-engine/writ/internal/spelling"
)

// The params of each kind that Writ defines.
var kindParams = map[string]*shape{
	action.HTTPRequest:      shapeOf[action.HTTPRequestParams](),
	action.ToolCall:         shapeOf[action.ToolCallParams](),
	action.WebSearch:        shapeOf[action.WebSearchParams](),
	action.CalendarFreeBusy: shapeOf[action.CalendarFreeBusyParams](),
	action.NoticeSend:       shapeOf[action.NoticeSendParams](),
	action.OAuthLogin:       shapeOf[action.OAuthLoginParams](),

	action.ModelInspect:  shapeOf[action.ModelInspectParams](),
	action.ModelGenerate: shapeOf[action.ModelGenerateParams](),
	action.ModelJudge:    shapeOf[action.ModelJudgeParams](),

	action.MailList:  shapeOf[action.MailListParams](),
	action.MailFile:  shapeOf[action.MailFileParams](),
	action.MailRead:  shapeOf[action.MailReadParams](),
	action.MailAdmit: shapeOf[action.MailAdmitParams](),
	action.MailMute:  shapeOf[action.MailAdmitParams](),
	action.MailSend:  shapeOf[action.MailSendParams](),
	action.MailCheck: closedObject(),

	action.MoltbookRegister:      shapeOf[action.MoltbookRegisterParams](),
	action.MoltbookStatus:        closedObject(),
	action.MoltbookMe:            closedObject(),
	action.MoltbookHome:          closedObject(),
	action.MoltbookNotifications: closedObject(),
	action.MoltbookFeed:          shapeOf[action.MoltbookFeedParams](),
	action.MoltbookComments:      shapeOf[action.MoltbookTarget]("comment_id"),
	action.MoltbookRead:          shapeOf[action.MoltbookTarget](),
	action.MoltbookMarkRead:      shapeOf[action.MoltbookTarget]("comment_id", "cursor"),
	action.MoltbookPost:          shapeOf[action.MoltbookPostParams](),
	action.MoltbookComment:       shapeOf[action.MoltbookCommentParams](),
	action.MoltbookUpvote:        shapeOf[action.MoltbookCommentParams]("parent_id", "content"),
	action.MoltbookVerify:        shapeOf[action.MoltbookVerifyParams](),
}

func shapeOf[T any](without ...string) *shape {
	s := shapeOfType(reflect.TypeFor[T]())
	maps.DeleteFunc(s.Properties, func(name string, _ *shape) bool { return slices.Contains(without, name) })
	return s
}

// builtIn returns the kinds of Writ's that an entry, such as mail.*, stands for.
func builtIn(entry string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(kindParams)), func(k string) bool { return !includes(entry, k) })
}

// isOwn reports whether an entry may stand for a kind that Writ does not define.
func isOwn(entry string) bool { return entry == "*" || len(builtIn(entry)) == 0 }

// paramsOf returns the shapes that the params of these kinds can have.
func paramsOf(entries []string) (shapes []*shape) {
	for _, entry := range entries {
		if isOwn(entry) {
			return []*shape{nil}
		}
		for _, kind := range builtIn(entry) {
			shapes = append(shapes, kindParams[kind])
		}
	}
	return shapes
}

func kindHint(entry string, granted []string) string {
	known := slices.Clone(granted)
	for kind := range kindParams {
		family, _, _ := strings.Cut(kind, ".")
		known = append(known, kind, family+".*")
	}
	return spelling.Hint(entry, known)
}

// kindProblem says what is wrong with a kind or family that a rule or a limit names. A grant vouches for a kind of the
// user's own. Without a likely spelling the problem is only a doubt.
func kindProblem(entry string, granted []string) (problem string, doubt bool) {
	vouches := func(grant string) bool {
		return grant != "*" && isOwn(grant) && (includes(grant, entry) || includes(entry, grant))
	}
	if entry == "*" || !isOwn(entry) || slices.ContainsFunc(granted, vouches) {
		return "", false
	}
	if hint := kindHint(entry, granted); hint != "" {
		return fmt.Sprintf("there is no kind %q%s", entry, hint), false
	}
	if slices.Contains(granted, "*") {
		return "", false
	}
	return fmt.Sprintf("%q is not a kind of Writ's: if it is your own, grant it by name under agents", entry), true
}
