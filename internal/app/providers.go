package app

// providers has the IMAP hosts of each hosted mail service. Its name is also its receiver profile.
var providers = map[string][]string{
	"gmail":     {"imap.gmail.com", "imap.googlemail.com"},
	"fastmail":  {"imap.fastmail.com", "mail.messagingengine.com"},
	"microsoft": {"outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com"},
}
