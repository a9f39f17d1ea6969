// Package ics turns iCalendar text (RFC 5545) into busy intervals. It keeps no title or place, and its errors hold
// line numbers and property names but nothing else of the text. Its time and memory are bounded whatever it is given.
//
// It trusts nothing in the text: what it cannot read is an error, unless that provably lies outside the window. Start
// with [Query.Busy].
//
// # What is busy
//
// Every VEVENT is busy, unless it has TRANSP:TRANSPARENT, STATUS:CANCELLED or X-MICROSOFT-CDO-BUSYSTATUS:FREE, or the
// owner declined it at each of their addresses that it invites. To-dos and journals are ignored, and a VFREEBUSY is
// refused.
//
//   - An event ends at DTEND, or else after DURATION, or else after a day for a date and at once for a time.
//   - All-day and floating times are in the owner's zone, and X-WR-TIMEZONE is ignored.
//   - A series is DTSTART, each RRULE and each RDATE, less EXDATE, on the clock of the event's zone. UNTIL is
//     inclusive, and a date in UNTIL or EXDATE covers its whole day.
//   - An event with a RECURRENCE-ID replaces that instance, and counts even without its series. With
//     RANGE=THISANDFUTURE, later instances move by as much, and take its length and status.
//   - Among revisions of one instance, only those with the highest SEQUENCE count.
//   - At a clock change, a repeated time is its first occurrence, and a skipped time takes the earlier offset.
//
// A TZID is the first of these that fits: an IANA name with a slash, a Windows name, a VTIMEZONE of the same VCALENDAR,
// and then an English label of Outlook's or an IANA name that has a prefix or no slash. The IANA database is built in,
// but the system's is preferred.
//
// # Faulty events
//
// Damage to the text's structure fails every window. A faulty event fails only the windows within a day of the time
// that it might take, so an old mistake does not spoil a calendar. That time is:
//   - each of its instances, for an unknown TZID, an unreadable EXDATE, an EXRULE or an end before the start;
//   - its own and each of its series', for an unreadable RECURRENCE-ID;
//   - all from its start, for an unreadable end or RRULE, up to any readable UNTIL;
//   - all up to a readable DTEND, for an unreadable start of an event that does not repeat;
//   - all time, for any other unreadable start, an unreadable RDATE, or any fault in a series that has a RANGE.
//
// # Limits
//
// A source may have 200,000 components and 1,000,000 properties that bear on busy time, and may take 10,000,000 steps
// to expand. An event may have 100,000 instances in the window, and a result 50,000 intervals. Expansion jumps to the
// window, so the age of a series costs nothing unless it has a COUNT.
package ics
