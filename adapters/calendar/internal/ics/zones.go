package ics

import (
	_ "embed"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/writ-engine/writ/internal/lazyregexp"
)

//go:embed windows.tsv
var windowsTable string

// windowsZones gives the IANA zone for each Windows name and for each of Outlook's labels, all in lower case.
var windowsZones = sync.OnceValues(func() (names, labels map[string]string) {
	names, labels = map[string]string{}, map[string]string{}
	for line := range strings.Lines(windowsTable) {
		if row := strings.Split(strings.TrimSpace(line), "\t"); len(row) == 3 {
			names[strings.ToLower(row[0])], labels[strings.ToLower(row[2])] = row[1], row[1]
		}
	}
	return names, labels
})

var (
	// The capital keeps out the database's other files, such as localtime.
	ianaName = lazyregexp.New(`^[A-Z][\w+-]{0,30}(?:/[\w+-]{1,30}){0,2}$`)
	// Such as (UTC-05:00) Eastern Time (US & Canada).
	labelled = lazyregexp.New(`^\((?:UTC|GMT)[^)]*\) *(.+)$`)
	// Such as /mozilla.org/20050126_1/Europe/Berlin.
	prefixed = lazyregexp.New(`^/(?:[^A-Z][^/]*/|Tzfile/)*(.+)$`)

	unescapeText = strings.NewReplacer(`\,`, ",", `\;`, ";", `\\`, `\`)
)

// A zoneBook finds the zone that a TZID means. It remembers what it found, and holds nil for what it did not.
type zoneBook struct {
	work    *budget
	loaded  map[string]zone       // from the database, by IANA name
	defined map[string]*component // the VTIMEZONEs of the current VCALENDAR
	found   map[string]zone       // by TZID, in the current VCALENDAR
}

// enter begins a VCALENDAR, since each has its own VTIMEZONEs.
func (b *zoneBook) enter(calendar *component) {
	b.defined, b.found = map[string]*component{}, map[string]zone{}
	for _, c := range calendar.children {
		if c.name == "VTIMEZONE" {
			b.defined[strings.Trim(unescapeText.Replace(c.value("TZID")), `"`)] = c
		}
	}
}

func (b *zoneBook) find(tzid string) zone {
	z, known := b.found[tzid]
	if !known {
		z = b.search(tzid)
		b.found[tzid] = z
	}
	return z
}

// search prefers the database to a VTIMEZONE, which often has only one year's rules. For any other name the VTIMEZONE
// comes first: a calendar's EST may have a summer time, and the database's has none.
func (b *zoneBook) search(tzid string) zone {
	names, labels := windowsZones()
	if strings.Contains(tzid, "/") {
		if z := b.load(tzid); z != nil {
			return z
		}
	}
	if name, ok := names[strings.ToLower(tzid)]; ok {
		return b.load(name)
	}
	if c, ok := b.defined[tzid]; ok {
		return readTimezone(c, b.work)
	}
	if match := labelled.FindStringSubmatch(tzid); match != nil {
		return b.load(labels[strings.ToLower(unescapeText.Replace(match[1]))])
	}
	if match := prefixed.FindStringSubmatch(tzid); match != nil {
		return b.load(match[1])
	}
	return b.load(tzid)
}

func (b *zoneBook) load(name string) zone {
	z, known := b.loaded[name]
	if known || name == "Local" || !ianaName.MatchString(name) || !b.work.spend(loadSteps) {
		return z
	}
	if l, err := time.LoadLocation(name); err == nil {
		z = located(l)
	}
	b.loaded[name] = z
	return z
}
