//go:build samples

package mail_test

import (
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/writ-engine/writ/internal/agent/mail"
)

// What the model must read of each ordinary sample: its subject, and a phrase of its text.
var decoded = map[string]struct{ subject, phrase string }{
	"addresses-comments":                   {"", "Testing."},
	"addresses-groups":                     {"", "Testing."},
	"addresses-many":                       {"", "Hi everyone."},
	"apple-mail-mixed":                     {"original as attachment", "it shouldn't be considered as bounce"},
	"charset-ks-c-5601":                    {"test", "스티해"},
	"charset-shift-jis":                    {"test", "このメールはテスト用のメールです。"},
	"encoded-words-iso-2022-jp-odd-header": {"📧 Test いろは歌", "色は匂えど\n散りぬるを"},
	"encoded-words-korean":                 {"회원님께 Ersi님이 메시지를 보냈습니다.", "Content"},
	"encoded-words-latin1":                 {"This mail will not contain a body", "This mail will not contain a body"},
	"headers-raw-utf8":                     {"Säying Hello", "body"},
	"html-only":                            {"Nuu", "Hi"},
	"missing-from":                         {"Nuu", "Hi"},
	"nested-messages":                      {"3-third-subject", "3-third-content"},
	"reply-android":                        {"Test", "пользователь"},
	"reply-apple-mail":                     {"Test", "bob wrote:\n\n> Hi"},
	"reply-gmail":                          {"Test", "Megan One ‹xxx@gmail.com> wrote:"},
	"reply-hotmail":                        {"Test", "Hello\n\n> Subject: Test"},
	"reply-iphone":                         {"Test", "bob ‹bob@example.com> wrote:"},
	"reply-outlook":                        {"Test", "Did you ask for some MIME?"},
	"reply-sparrow":                        {"Test", "Sent with Sparrow"},
	"reply-thunderbird":                    {"Test", "> Hi \nHello"},
	"reply-yahoo":                          {"Test", "Hello\n\n\n----- Original Message -----"},
	"thread-reply-to":                      {"Saying Hello", "This is a reply to your hello."},
	"thread-third-message":                 {"Saying Hello", "This is a reply to your reply."},
	"undisclosed-recipients":               {"test", "Hi!"},
}

var (
	automatic    = regexp.MustCompile(`^(auto-reply|bounce|invitation)-`)
	endOfHeader  = regexp.MustCompile(`\n\r?\n`)
	addressing   = regexp.MustCompile(`(?im)^(From|To|Cc|Authentication-Results):.*\n([ \t].*\n)*`)
	ownMessageID = regexp.MustCompile(`(?im)^Message-ID:\s*<?([^<>\s]+)`)
)

func samples(t *testing.T) map[string]string {
	t.Helper()
	folder := os.Getenv("WRIT_TEST_SAMPLES")
	paths, err := filepath.Glob(filepath.Join(folder, "eml", "*.eml"))
	if folder == "" || err != nil || len(paths) <= len(decoded) {
		t.Fatal("set WRIT_TEST_SAMPLES to the absolute path of the folder that holds eml/")
	}
	byName := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		byName[strings.TrimSuffix(filepath.Base(path), ".eml")] = string(data)
	}
	return byName
}

func TestSamplesAsTheyAreGetNoReply(t *testing.T) {
	t.Parallel()
	s, all := newSite(t, options{}), samples(t)
	for name, content := range all {
		s.deliverFile(name, content, 0)
	}
	es, err := s.once()
	must(t, err)
	equal(t, "events", len(es), len(all))
	for _, e := range es {
		if d := e.Decision; e.Status != mail.Closed || len(d.Reasons) == 0 || d.Reasons[0].Message == "" {
			t.Errorf("%s was not refused with a reason: %+v", e.ID, e)
		}
	}
	s.did(0, 0, 0)
	s.charged(0)
}

func TestSamplesFromTheOwnerAreAnswered(t *testing.T) {
	t.Parallel()
	for name, content := range samples(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, options{})
			end := endOfHeader.FindStringIndex(content)[0] + 1
			s.deliverFile(name, fmt.Sprintf(
				"Authentication-Results: mx.google.com; dmarc=pass header.from=example.com\nFrom: %s\nTo: %s\n%s%s",
				owner, assistant, addressing.ReplaceAllString(content[:end], ""), content[end:]), 0)
			if automatic.MatchString(name) {
				s.run(name + " closed mail.automatic")
				s.did(0, 0, 0)
				return
			}
			want, known := decoded[name]
			equal(t, "the sample is in the table", known, true)
			s.run(name + " sent")
			s.did(1, 1, 1)
			texts := fenced.FindAllStringSubmatch(s.lastPrompt(), -1)
			contains(t, "the subject in the prompt", texts[0][1], want.subject)
			contains(t, "the text in the prompt", texts[1][1], want.phrase)
			lacks(t, "the prompt", s.lastPrompt(), "\uFFFD")

			r := s.lastReply()
			subject, err := new(mime.WordDecoder).DecodeHeader(r.Get("Subject"))
			must(t, err)
			_, err = r.Date()
			must(t, err)
			equal(t, "the reply", []string{r.Get("From"), r.Get("To"), r.Get("Cc"), r.Get("Auto-Submitted"), subject, r.body},
				[]string{assistant, owner, "", "auto-replied", strings.TrimSpace("Re: " + want.subject), answer})
			parent := ""
			if id := ownMessageID.FindStringSubmatch(content[:end]); id != nil {
				parent = "<" + id[1] + ">"
			}
			equal(t, "In-Reply-To", r.Get("In-Reply-To"), parent)
			equal(t, "References ends with it", strings.HasSuffix(r.Get("References"), parent), true)
		})
	}
}
