package mail_test

import (
	"fmt"
	"testing"
)

const (
	results  = "Authentication-Results: "
	internal = "X-MS-Exchange-Organization-AuthAs: Internal\n"

	workspaceKey = "example-com.20230601.gappssmtp.com"
	tenantKey    = "example.onmicrosoft.com"

	googleFails  = results + "mx.google.com; spf=softfail smtp.mailfrom=evil.example\n"
	withinTenant = results + "dkim=none (message not signed) header.d=none;" +
		"dmarc=none action=none header.from=example.com;\n"
	microsoftFails = results + "spf=fail (sender IP is 192.0.2.1) smtp.mailfrom=example.com; dkim=none header.d=none;" +
		"dmarc=none action=none header.from=example.com;compauth=fail reason=601\n"
)

func googleSigned(verdict, key string) string {
	return results + "mx.google.com; dkim=" + verdict + " header.i=@" + key + "; spf=pass smtp.mailfrom=example.com\n"
}

func microsoftSigned(verdict, key string) string {
	return results + "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=example.com; dkim=" + verdict + " header.d=" + key +
		";dmarc=bestguesspass action=none header.from=example.com;compauth=pass reason=109\n"
}

func TestMailWithinATenantNeedsItsSettingAndItsForgeriesAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, receiver, setting, genuine string
		forgeries                        []string
	}{
		{"Workspace with no results", "gmail", "internal: [example.com]", "", []string{
			googleFails,
			googleFails + internal,
			"Received-SPF: softfail (google.com: domain of evil.example)\n",
			results + "mx.evil.example; none\n",
		}},
		{"Google's key", "gmail", "signers: {example.com: [" + workspaceKey + "]}", googleSigned("pass", workspaceKey),
			[]string{
				"",
				googleSigned("fail", workspaceKey),
				googleSigned("pass", "evil-example.20230601.gappssmtp.com"),
				googleSigned("pass", workspaceKey+".evil.example"),
				googleFails + googleSigned("pass", workspaceKey),
			}},
		{"Microsoft's internal mark", "microsoft", "internal: [example.com]", withinTenant + internal, []string{
			"",
			withinTenant,
			microsoftFails + internal,
			microsoftFails + withinTenant + internal,
			withinTenant + internal + "X-MS-Exchange-Organization-AuthAs: Anonymous\n",
		}},
		{"Microsoft's key", "microsoft", "signers: {example.com: [" + tenantKey + "]}", microsoftSigned("pass", tenantKey),
			[]string{
				withinTenant + internal,
				microsoftSigned("fail", tenantKey),
				microsoftSigned("pass", "evil.onmicrosoft.com"),
				microsoftFails + microsoftSigned("pass", tenantKey),
			}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{receiver: c.receiver})
			s.deliver(letter{id: "open", cc: []string{ana}, headers: c.genuine, unsigned: true})
			s.run("open closed mail.unauthenticated")

			s.settings = "mail: {" + c.setting + "}"
			s.start()
			for i, headers := range c.forgeries {
				forged := letter{id: fmt.Sprint("forged", i), headers: headers, unsigned: true}
				s.deliver(forged)
				s.run(forged.id + " closed mail.unauthenticated")
				lacks(t, "state/", s.stored(), forged.text())
			}
			s.did(0, 0, 0)
			s.charged(0)

			must(t, s.retry("open"))
			s.run("open sent")

			// The setting speaks for one domain.
			guest := followUp("guest", ana)
			guest.headers, guest.unsigned = c.genuine, true
			s.deliver(guest)
			s.run("guest closed mail.unauthenticated")
			s.did(1, 1, 1)
		})
	}
}

func TestOneProvidersInternalShapeMeansNothingAtAnother(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{receiver: "fastmail", settings: "mail: {internal: [example.com]}"})
	s.deliver(letter{id: "google", unsigned: true})
	s.deliver(letter{id: "microsoft", headers: withinTenant + internal, unsigned: true})
	s.run("google closed mail.unauthenticated", "microsoft closed mail.unauthenticated")
	s.did(0, 0, 0)
}
