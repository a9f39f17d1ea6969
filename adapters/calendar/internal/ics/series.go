package ics

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/writ-engine/writ/engine/action"
)

const (
	maxInstances = 100_000 // of one event, in the window and its margins
	// margin is more than any zone's offset, and so more than a wall time differs from its instant.
	margin = day
)

// bySeries groups the events by UID, in the order of the file. An event without one stands alone.
func bySeries(events []*event) [][]*event {
	var all [][]*event
	index := map[string]int{}
	for _, e := range events {
		i, seen := index[e.uid]
		if !seen || e.uid == "" {
			i, all = len(all), append(all, nil)
			index[e.uid] = i
		}
		all[i] = append(all[i], e)
	}
	return all
}

// current drops each event that has a later revision. Revisions with the same SEQUENCE all count.
func current(series []*event) []*event {
	if len(series) == 1 {
		return series
	}
	type identity struct {
		overrides, onward bool
		id                int64
	}
	identify := func(e *event) identity {
		if !e.overrides {
			return identity{}
		}
		return identity{true, e.onward, e.id.instant()}
	}
	latest := map[identity]int{}
	for _, e := range series {
		if who := identify(e); e.idFault == nil {
			latest[who] = max(latest[who], e.sequence)
		}
	}
	return slices.DeleteFunc(slices.Clone(series), func(e *event) bool {
		return e.idFault == nil && max(0, e.sequence) < latest[identify(e)]
	})
}

// An expansion collects the busy instances that touch a window.
type expansion struct {
	from, to int64
	work     *budget
	busy     []action.Interval
}

// addSeries adds the events of one UID: the series itself, and the overrides of its instances.
func (x *expansion) addSeries(series []*event) error {
	var masters, overrides []*event
	var fault, idFault error
	onward := false
	for _, e := range current(series) {
		if e.overrides {
			overrides = append(overrides, e)
		} else {
			masters = append(masters, e)
		}
		fault, idFault, onward = cmp.Or(fault, e.fault), cmp.Or(idFault, e.idFault), onward || e.onward
	}
	if onward && fault != nil { // instances may have moved by any distance
		return explain(fault)
	}
	// Beside its series an override is one instance, even where a program copied the series' rule into it.
	if len(masters) == 0 {
		masters, overrides, idFault = overrides, nil, nil
	}
	for _, e := range overrides {
		if err := x.add(e, instance{e.start, e.length}); err != nil {
			return err
		}
	}
	for _, e := range masters {
		e.addFault(idFault)
		if !x.work.spend(keptSteps * len(overrides)) {
			break
		}
		if err := x.addMaster(e, overrides); err != nil {
			return err
		}
	}
	return nil
}

// A stretch is the instances of a series that one event governs: the series itself at first, and then each override
// with RANGE=THISANDFUTURE.
type stretch struct {
	event      *event
	begin, end wall // the instances' original starts; the end is not included
}

func stretches(master *event, overrides []*event) []stretch {
	all := []stretch{{event: master, begin: -2 * forever}}
	for _, e := range overrides {
		if e.onward {
			all = append(all, stretch{event: e, begin: master.wallOf(master.align(e.id))})
		}
	}
	slices.SortStableFunc(all, func(a, b stretch) int { return cmp.Compare(a.begin, b.begin) })
	end := wall(2 * forever)
	for i := len(all) - 1; i >= 0; i-- {
		all[i].end, end = end, all[i].begin
	}
	return all
}

// wallOf returns what the clock of the event's zone reads at s.
func (e *event) wallOf(s stamp) wall {
	if s.form == floating || s.form == dateOnly {
		return s.wall
	}
	return e.start.zone.wall(s.instant())
}

// removed returns a test for the instances that an EXDATE or an override takes out of the series.
func removed(master *event, overrides []*event) func(stamp) bool {
	if master.fault != nil || len(master.excluded)+len(overrides) == 0 {
		return func(stamp) bool { return false }
	}
	instants, days := map[int64]bool{}, map[wall]bool{}
	for _, s := range master.excluded {
		if s.form == dateOnly {
			days[s.wall] = true
		} else {
			instants[master.align(s).instant()] = true
		}
	}
	for _, e := range overrides {
		instants[master.align(e.id).instant()] = true
	}
	return func(s stamp) bool { return instants[s.instant()] || days[s.wall.midnight()] }
}

func (x *expansion) addMaster(master *event, overrides []*event) error {
	isRemoved := removed(master, overrides)
	for _, s := range stretches(master, overrides) {
		if s.event.free || !x.work.spend(keptSteps*len(master.extra)+len(master.rules)) {
			continue
		}
		// An override moves the later instances by as much as it moves its own, on the wall clock.
		target, shift := s.event.start, wall(0)
		if s.event != master {
			if target.form == inUTC {
				target = stamp{master.wallOf(target), zoned, master.start.zone}
			}
			shift = target.wall - s.begin
		}
		from := wall(x.from-max(0, s.event.length.nominal())) - shift - margin
		to := wall(x.to-min(0, s.event.length.nominal())) - shift + margin
		if master.fault != nil {
			from, to = from-margin, to+margin
		}
		instances, err := x.instances(master, max(from, s.begin), min(to, s.end))
		if err != nil {
			return err
		}
		for _, i := range instances {
			original := master.wallOf(i.start)
			if original < s.begin || original >= s.end || isRemoved(i.start) {
				continue
			}
			if s.event != master {
				i = instance{stamp{original + shift, target.form, target.zone}, s.event.length}
			}
			if err := x.add(s.event, i); err != nil {
				return err
			}
		}
	}
	return nil
}

// instances returns the event's start, its RDATEs, and what its rules yield from from to to.
func (x *expansion) instances(e *event, from, to wall) ([]instance, error) {
	all := append([]instance{{e.start, e.length}}, e.extra...)
	limit := len(all) + maxInstances
	for _, r := range e.rules {
		if e.fault != nil {
			r.until.wall += margin // in an unknown zone, the last instance may only seem to be past it
		}
		for w := range r.between(from, to, x.work) {
			if len(all) == limit {
				return nil, fmt.Errorf("line %d: the event's RRULE repeats it more than %d times in or near the window: "+
					"correct that event, or ask for a shorter window", e.line, maxInstances)
			}
			all = append(all, instance{stamp{w, e.start.form, e.start.zone}, e.length})
		}
	}
	return all, nil
}

// add keeps an instance that touches the window. A doubtful event's instance must not even come near it.
func (x *expansion) add(e *event, i instance) error {
	start, end := i.start.instant(), i.length.end(i.start)
	switch {
	case e.free:
	case e.fault != nil:
		if min(start, end)-margin < x.to && max(start, end)+margin > x.from {
			return explain(e.fault)
		}
	case start < x.to && end > x.from:
		x.busy = append(x.busy, action.Interval{Start: time.Unix(start, 0), End: time.Unix(end, 0)})
	}
	return nil
}

func explain(fault error) error {
	return fmt.Errorf("%w: correct or delete that event", fault)
}
