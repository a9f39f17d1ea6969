package kinds

import "github.com/writ-engine/writ/engine/action"

var mail = []Kind{
	{Name: action.MailList, Params: action.MailListParams{}},
	{Name: action.MailFile, Params: action.MailFileParams{}},
	{Name: action.MailRead, Params: action.MailReadParams{}, RunFacts: map[string]any{"message": action.MailMessage{}}},
	{Name: action.MailAdmit, Params: action.MailAdmitParams{}},
	{Name: action.MailMute, Params: action.MailAdmitParams{}},
	// A reply needs an admitted message, so a limit on those will do.
	{Name: action.MailSend, Params: action.MailSendParams{}, LimitedBy: []string{action.MailSend, action.MailAdmit}},
	{Name: action.MailCheck},
}
