package scaffold

import "strings"

// A provider is a hosted mail service. Its name is also its receiver profile.
type provider struct {
	inbox, outbox string   // origins
	signIn        string   // the line for writ.yaml
	origins       []string // what signing in reaches besides
}

const appPassword = "password_file: secrets/mail-password # an app password; the file must have mode 0600"

var providers = map[string]provider{
	"gmail": {
		inbox: "imaps://imap.gmail.com", outbox: "smtps://smtp.gmail.com", signIn: appPassword,
	},
	"fastmail": {
		inbox: "imaps://imap.fastmail.com", outbox: "smtps://smtp.fastmail.com",
		signIn: appPassword,
	},
	"microsoft": {
		inbox:   "imaps://outlook.office365.com",
		outbox:  "smtp://smtp.office365.com:587",
		signIn:  `oauth: {provider: microsoft, client_id: "", tenant: common} # fill it in, then run: writ login mail`,
		origins: []string{"https://login.microsoftonline.com"},
	},
}

// SignInStep says what a person must do before a new project can sign in to its provider.
func (m Mailbox) SignInStep() string {
	name := strings.ToLower(m.Provider)
	step := "Fill in mail.oauth in writ.yaml, and run `writ login mail`"
	if providers[name].signIn == appPassword {
		step = "Put an app password in secrets/mail-password, and run chmod 600 on it"
	}
	return step + " (docs/providers/" + name + ".md)."
}
