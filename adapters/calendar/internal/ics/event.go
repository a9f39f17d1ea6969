package ics

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const notATime = "is not one valid date or time"

// An event is the times of one VEVENT.
//
// An event with a fault describes all the time that it might take: an unreadable end, for one, makes it last for ever.
// It is expanded like any other, and is an error only if it then comes near the window.
type event struct {
	line     int
	uid      string
	sequence int
	free     bool
	fault    error

	start    stamp
	length   length
	rules    []rule
	extra    []instance // RDATE
	excluded []stamp    // EXDATE

	overrides bool  // it has a RECURRENCE-ID
	id        stamp // the instance that it replaces
	idFault   error // it cannot be told which that is
	onward    bool  // RANGE=THISANDFUTURE
}

// An instance is one occurrence of an event.
type instance struct {
	start  stamp
	length length
}

type eventReader struct {
	owner []string
	local zone // the owner's
	zones zoneBook
	work  *budget
}

func readEvents(calendars []*component, q Query, work *budget) ([]*event, error) {
	r := eventReader{q.Owner, located(q.Zone), zoneBook{work: work, loaded: map[string]zone{}}, work}
	var events []*event
	for _, calendar := range calendars {
		r.zones.enter(calendar)
		for _, c := range calendar.children {
			if c.name != "VEVENT" {
				continue
			}
			events = append(events, r.read(c))
			if err := work.check(c.line); err != nil {
				return nil, err
			}
		}
	}
	return events, nil
}

func (r *eventReader) read(c *component) *event {
	e := &event{line: c.line, uid: c.value("UID"), free: r.isFree(c)}
	e.sequence, _ = strconv.Atoi(c.value("SEQUENCE")) // zero when absent
	r.readID(e, c)
	if c.stray > 0 {
		e.addFault(fmt.Errorf("line %d: it is not a property (NAME:value)", c.stray))
	}
	r.readSpan(e, c)
	r.readRules(e, c)
	r.readExtra(e, c)
	r.readExcluded(e, c)
	if e.onward && len(e.rules)+len(e.extra) > 0 {
		e.addFault(fmt.Errorf("line %d: the event has both a RANGE and an RRULE or RDATE", c.line))
	}
	return e
}

func (e *event) addFault(fault error) { e.fault = cmp.Or(e.fault, fault) }

// anywhere records a fault that leaves the event's time wholly open.
func (e *event) anywhere(fault error) {
	e.addFault(fault)
	e.start, e.length = stamp{wall: -forever, zone: fixed(0)}, length{seconds: 2 * forever}
}

func (r *eventReader) isFree(c *component) bool {
	return strings.EqualFold(c.value("TRANSP"), "TRANSPARENT") || strings.EqualFold(c.value("STATUS"), "CANCELLED") ||
		strings.EqualFold(c.value("X-MICROSOFT-CDO-BUSYSTATUS"), "FREE") || r.declined(c)
}

// declined reports whether the owner is invited, and said no at every address that is.
func (r *eventReader) declined(c *component) bool {
	declined := false
	for p := range c.all("ATTENDEE") {
		address, email := strings.TrimPrefix(strings.ToLower(p.value), "mailto:"), p.param("EMAIL")
		if slices.ContainsFunc(r.owner, func(own string) bool {
			return own != "" && (strings.EqualFold(own, address) || strings.EqualFold(own, email))
		}) {
			declined = strings.EqualFold(p.param("PARTSTAT"), "DECLINED")
			if !declined {
				return false
			}
		}
	}
	return declined
}

// times returns a parser for the times in p. A time in an unknown zone is read as UTC and makes the event doubtful.
func (r *eventReader) times(e *event, p property) func(text string) (stamp, bool) {
	tzid, isDate := p.param("TZID"), strings.EqualFold(p.param("VALUE"), "DATE")
	var named zone
	if tzid != "" {
		named = r.zones.find(tzid)
	}
	return func(text string) (stamp, bool) {
		s, ok := parseStamp(text, r.local)
		switch {
		case isDate && s.wall == s.wall.midnight():
			s.form, s.zone = dateOnly, r.local
		case !ok || s.form != floating || tzid == "":
		case named != nil:
			s.form, s.zone = zoned, named
		default:
			s.form, s.zone = zoned, fixed(0)
			e.addFault(p.fault("has a TZID that is no known time zone and has no readable VTIMEZONE"))
		}
		return s, ok
	}
}

func (r *eventReader) readID(e *event, c *component) {
	p, found := c.one("RECURRENCE-ID")
	if !found {
		return
	}
	id, ok := r.times(e, p)(p.value)
	e.overrides, e.id, e.onward = true, id, p.param("RANGE") != ""
	switch {
	case !ok:
		e.addFault(p.fault(notATime))
	case e.onward && !strings.EqualFold(p.param("RANGE"), "THISANDFUTURE"):
		e.addFault(p.fault("has a RANGE other than THISANDFUTURE"))
	}
	e.idFault = e.fault
}

func (r *eventReader) readSpan(e *event, c *component) {
	p, found := c.one("DTSTART")
	start, ok := r.times(e, p)(p.value)
	switch {
	case ok:
		e.start = start
	case !found && e.overrides && e.free: // a bare cancellation
		e.start = e.id
	case !found:
		e.anywhere(fmt.Errorf("line %d: the event has no DTSTART", c.line))
	default:
		e.anywhere(p.fault(notATime))
	}
	if p, found := c.one("DTEND"); found {
		r.readEnd(e, p)
	} else if p, found := c.one("DURATION"); found && ok {
		e.length, ok = parseLength(p.value)
		if !ok {
			e.anywhere(p.fault("is not one valid, positive duration"))
			e.start = start
		}
	}
	if e.start.form == dateOnly && e.length == (length{}) {
		e.length.days = 1
	}
}

func (r *eventReader) readEnd(e *event, p property) {
	end, ok := r.times(e, p)(p.value)
	if !ok {
		e.addFault(p.fault(notATime))
		e.length = length{seconds: 2 * forever}
		return
	}
	e.length = between(e.start, end)
	if e.length.nominal() < 0 {
		e.addFault(p.fault("is before DTSTART"))
	}
}

func (r *eventReader) readRules(e *event, c *component) {
	for p := range c.all("RRULE") {
		parsed, err := parseRule(p.value, e.start)
		switch {
		case !r.work.spend(ruleSteps):
			return
		case err != nil:
			e.addFault(p.fault(err.Error()))
			fallthrough
		case e.start.wall == -forever:
			reach := max(0, int64(parsed.until.wall+day-e.start.wall)) + max(0, e.length.nominal())
			e.extra = append(e.extra, instance{e.start, length{seconds: reach}})
		default:
			e.rules = append(e.rules, parsed)
		}
	}
	if p, found := c.one("EXRULE"); found {
		e.addFault(p.fault("is obsolete and is not read"))
	}
}

func (r *eventReader) readExtra(e *event, c *component) {
	for p := range c.all("RDATE") {
		parse := r.times(e, p)
		for text := range strings.SplitSeq(p.value, ",") {
			extra, ok := parseExtra(e, text, parse)
			if !ok || !r.work.spend(keptSteps) {
				e.anywhere(p.fault("is not a list of valid dates, times or periods"))
				return
			}
			e.extra = append(e.extra, extra)
		}
	}
}

// parseExtra reads one value of RDATE: a start, or a period written as start/end or start/duration.
func parseExtra(e *event, text string, parse func(string) (stamp, bool)) (instance, bool) {
	text, rest, isPeriod := strings.Cut(text, "/")
	start, ok := parse(text)
	if !isPeriod {
		return instance{e.align(start), e.length}, ok
	}
	if start.form == floating {
		start.zone = e.start.zone
	}
	if l, isLength := parseLength(rest); isLength {
		return instance{start, l}, ok
	}
	end, isEnd := parse(rest)
	l := between(start, end)
	return instance{start, l}, ok && isEnd && l.nominal() >= 0
}

func (r *eventReader) readExcluded(e *event, c *component) {
	for p := range c.all("EXDATE") {
		parse := r.times(e, p)
		for text := range strings.SplitSeq(p.value, ",") {
			s, ok := parse(text)
			if !ok || !r.work.spend(keptSteps) {
				e.addFault(p.fault("is not a list of valid dates or times"))
				return
			}
			e.excluded = append(e.excluded, s)
		}
	}
}

// align reads s, which names an instance of the series, in the way that the series' start is written. Programs mix the
// forms although RFC 5545 forbids it.
func (e *event) align(s stamp) stamp {
	aligned := e.start
	switch allDay := e.start.form == dateOnly; {
	case allDay && s.form != floating && s.wall != s.wall.midnight():
		return s // it names a day only if it is the owner's midnight
	case allDay:
		aligned.wall = s.wall.midnight()
	case s.form == dateOnly:
		aligned.wall = s.wall + e.start.wall - e.start.wall.midnight()
	case s.form == floating:
		aligned.wall = s.wall
	default:
		return s
	}
	return aligned
}
