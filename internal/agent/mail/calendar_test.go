package mail_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

const (
	unknown = "The owner's availability is unknown"

	// Tokyo has no clock changes, and its 08:00 is on the day before in UTC.
	calendarSection = "calendar: {sources: [work.ics, home.ics], timezone: Asia/Tokyo}"
	noEvents        = "BEGIN:VCALENDAR\nVERSION:2.0\nEND:VCALENDAR\n"
)

// withCalendar returns a site whose owner has one meeting, and the line that tells of it.
func withCalendar(t *testing.T, settings string) (*site, string) {
	t.Helper()
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	must(t, err)
	day := time.Now().In(tokyo).AddDate(0, 0, 3)
	start := time.Date(day.Year(), day.Month(), day.Day(), 8, 0, 0, 0, tokyo)
	work := fmt.Sprintf(`BEGIN:VCALENDAR
VERSION:2.0
BEGIN:VEVENT
UID:one
DTSTART:%s
DURATION:PT90M
SUMMARY:Oncologist
LOCATION:Harbour Clinic
DESCRIPTION:Bring the scans
ATTENDEE:mailto:doctor@clinic.example
END:VEVENT
END:VCALENDAR
`, start.UTC().Format("20060102T150405Z"))
	return newSite(t, options{
		settings: settings, config: calendarSection, written: map[string]string{"work.ics": work, "home.ics": noEvents},
	}), "\n" + start.Format("Monday 2 January") + ": busy 08:00-09:30\n"
}

// lacksCalendar checks that the last reply was drafted and judged with no word of when the owner is free.
func (s *site) lacksCalendar() {
	s.t.Helper()
	contains(s.t, "the prompt", s.seen(), unknown)
	s.unseen("nothing booked", ": busy")
}

func TestDrafterAndJudgeSeeTheSameFreeBusyAndNoDetail(t *testing.T) {
	t.Parallel()
	s, meeting := withCalendar(t, "")
	s.deliver(opening(ana))
	es := s.run("open sent")
	contains(t, "the prompt", s.seen(), "in Asia/Tokyo time", meeting, " JST.")
	equal(t, "free days", strings.Count(s.seen(), "nothing booked") >= 29, true)
	equal(t, "the questions", s.verdicts(action.CalendarFreeBusy), []string{"mail done"})

	details := []string{"Oncologist", "Harbour", "the scans", "clinic.example"}
	lacks(t, "the prompts", fmt.Sprint(s.model.Requests()), details...)
	lacks(t, "state/", s.stored(), details...)
	lacks(t, "the event", fmt.Sprint(es[0]), details...)
}

func TestOneBadSourceMakesAvailabilityUnknownAndTheReplyStillGoes(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(path string) error{
		"missing": os.Remove,
		"cut off": func(path string) error {
			return os.WriteFile(path, []byte("BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Divorce\n"), 0o600)
		},
		"stale": func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -8)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _ := withCalendar(t, "")
			must(t, spoil(s.path("home.ics")))
			s.deliver(opening(ana))
			contains(t, "the notes", fmt.Sprint(s.run("open sent")[0].Notes), "availability is unknown", "home.ics")
			s.lacksCalendar()
			s.unseen("home.ics")
			lacks(t, "state/", s.stored(), "Divorce")
			equal(t, "the questions", s.verdicts(action.CalendarFreeBusy), []string{"mail failed"})
		})
	}
}

func TestOneReaderWhoMayNotBeToldKeepsTheCalendarOutOfTheDraft(t *testing.T) {
	t.Parallel()
	s, meeting := withCalendar(t, "contacts: {introductions: true}")
	s.deliver(opening(ana, stranger))
	contains(t, "the notes", fmt.Sprint(s.run("open sent")[0].Notes), "mail.free_busy", stranger)
	s.lacksCalendar()
	equal(t, "the questions", s.verdicts(action.CalendarFreeBusy), []string{"mail deny mail.free_busy"})

	const told = "Olga is busy until half past nine."
	s.draft.Store(told)
	s.deliver(followUp("without", ana))
	s.run("without sent")
	contains(t, "the prompt", s.seen(), meeting)

	s.draft.Store(answer)
	s.deliver(followUp("with", stranger, ana))
	s.run("with sent")
	s.lacksCalendar()
	s.unseen(told)
}

func TestTheSettingsSayWhoIsToldOfTheCalendar(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tell, guest string
		told        bool
	}{
		{"[]", owner, true},
		{"[]", ana, false},
		{"[guests]", stranger, true},
		{"['@example.net']", ben, true},
		{"['@example.net']", ana, false},
	} {
		t.Run(c.tell+" "+c.guest, func(t *testing.T) {
			t.Parallel()
			s, meeting := withCalendar(t, "mail: {free_busy: {tell: "+c.tell+"}}")
			s.deliver(opening(c.guest))
			if s.run("open sent"); c.told {
				contains(t, "the prompt", s.seen(), meeting)
			} else {
				s.lacksCalendar()
			}
		})
	}
}

func TestAShorterWindowInTheSettingsKeepsTheCalendarOut(t *testing.T) {
	t.Parallel()
	s, _ := withCalendar(t, "mail: {free_busy: {ahead: 7d}}")
	s.deliver(opening(ana))
	contains(t, "the notes", fmt.Sprint(s.run("open sent")[0].Notes), "mail.free_busy_window")
	s.lacksCalendar()
}

func TestWithoutACalendarAvailabilityIsUnknown(t *testing.T) {
	t.Parallel()
	s := newSite(t, options{})
	s.deliver(opening(ana))
	equal(t, "notes", len(s.run("open sent")[0].Notes), 0)
	s.lacksCalendar()
	equal(t, "the questions", s.verdicts(action.CalendarFreeBusy), nil)
}
