// Package calendar is the adapter for calendar.freebusy. Only merged intervals leave it: no result or error holds a
// title, place, attendee or credential. If one source is unreadable or stale the action fails, so that unknown time is
// never taken for free time.
//
// It trusts each source to list all of the owner's events, and leaves who may ask, and about which days, to policy.
// Start with [Kinds].
//
// # Sources
//
//   - A file is read for each action. It is stale if it was written longer ago than the maximum age, and the window
//     reaches past that writing.
//   - A secret address gets one GET. It fails if the status is not 200, or the body is cut off or is a sign-in page.
//   - CalDAV gets one REPORT for the window and two days on each side, and is trusted to select the right events. If it
//     selects none, a PROPFIND checks that the URL is a calendar, since an account's URL gives the same empty answer.
//   - Google's free/busy API is asked for 60 days a request, and 1,800 days at most. An answer that has errors or lacks
//     the calendar fails, even with the status 200.
//
// A source may have 64 MiB, and a request may take 30 seconds. An error names a source by its place in the list, from
// 0, and by its file or origin.
//
// # Cost
//
// These are medians of `go test -run '^$' -bench . -count 5 ./adapters/calendar/...` on two shared AMD EPYC cores. A
// whole action on a generated file of 10,000 events and 10.9 MB takes 150 ms for 14 days, and 160 ms for a year. The
// slowest of 13 calendars that are made to exhaust a limit is refused in 500 ms.
package calendar
