package mail

import "slices"

// An arrival is all that a round keeps in memory of a message that was read, so a flood of mail takes little.
type arrival struct {
	id      string
	ref     string
	parents []string
}

func (a *arrival) related() []string { return append([]string{a.ref}, a.parents...) }

// parentsFirst keeps the order, except that no message comes before one that it answers. Copying a folder loses the
// times of arrival.
func parentsFirst(arrivals []*arrival) []*arrival {
	byRef := map[string]*arrival{}
	for _, a := range slices.Backward(arrivals) {
		byRef[a.ref] = a
	}
	var ordered []*arrival
	seen := map[*arrival]bool{}
	var add func(*arrival)
	add = func(a *arrival) {
		if a == nil || seen[a] {
			return
		}
		seen[a] = true
		for _, parent := range slices.Backward(a.parents) {
			add(byRef[parent])
		}
		ordered = append(ordered, a)
	}
	for _, a := range arrivals {
		add(a)
	}
	return ordered
}

// A queue holds the refs that are related to messages which wait for admission.
type queue map[string]bool

func (q queue) add(a *arrival) {
	for _, ref := range a.related() {
		q[ref] = true
	}
}

func (q queue) holdsUp(a *arrival) bool {
	return slices.ContainsFunc(a.related(), func(ref string) bool { return q[ref] })
}
