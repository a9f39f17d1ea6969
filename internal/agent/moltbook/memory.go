package moltbook

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/internal/agent"
)

// The bounds of memory. Past each, what was written longest ago is dropped.
const (
	maxAgents    = 1000
	maxExchanges = 5 // with one agent
	maxSketches  = 500
	maxSightings = 5000
	maxTitles    = 5
)

// The keys in the agent's state. What stands under them is a stored format.
const (
	agentPrefix    = "agent/"
	sketchPrefix   = "said/"
	sightingPrefix = "seen/"
	ownPostsKey    = "posts"
)

// An Acquaintance is what the agent remembers of another. Its name and texts are the platform's.
type Acquaintance struct {
	Name      string     `json:"name"`
	Received  int        `json:"received"` // posts and comments of theirs that the agent read in order to answer
	Sent      int        `json:"sent"`     // answers; one makes them familiar
	Last      time.Time  `json:"last"`
	Exchanges []Exchange `json:"exchanges"` // the last five, oldest first
}

// An Exchange is one thing that another agent wrote, and the answer if there was one.
type Exchange struct {
	Work   string    `json:"work"`
	At     time.Time `json:"at"`
	PostID string    `json:"post_id"`
	Heard  string    `json:"heard"`
	Said   string    `json:"said,omitempty"`
}

// A sighting is what the agent made of a post in the feed.
type sighting struct {
	Done bool `json:"done"` // otherwise it is relevant, and still to be commented on
}

type ownPosts struct {
	Begun  int       `json:"begun"`
	Last   time.Time `json:"last"` // when one was begun
	Titles []string  `json:"titles"`
}

// Memory is what the agent keeps across restarts. Policy never reads it, so forgetting lifts no limit.
type Memory struct {
	*ledger.State
	now func() time.Time
}

func (a *Agent) memory() Memory { return Memory{a.State, a.Now} }

func agentKey(name string) string { return agentPrefix + digest(strings.ToLower(name)) }

func sightingKey(postID string) string { return sightingPrefix + digest(postID) }

// Acquaintances returns every agent that is remembered, the latest first.
func (m Memory) Acquaintances(ctx context.Context) (all []Acquaintance, err error) {
	err = m.Range(ctx, agentPrefix, agentPrefix+"~", maxAgents, &all)
	slices.SortStableFunc(all, func(a, b Acquaintance) int { return b.Last.Compare(a.Last) })
	return all, err
}

// Recall returns what is remembered of an agent, which has no name if that is nothing.
func (m Memory) Recall(ctx context.Context, name string) (a Acquaintance, err error) {
	_, err = m.Get(ctx, agentKey(name), &a)
	return a, err
}

// ForgetAgent reports whether there was anything to forget.
func (m Memory) ForgetAgent(ctx context.Context, name string) (bool, error) {
	dropped, err := m.Forget(ctx, agentKey(name), 0)
	return dropped > 0, err
}

func (m Memory) ownPosts(ctx context.Context) (own ownPosts, err error) {
	_, err = m.Get(ctx, ownPostsKey, &own)
	return own, err
}

func (m Memory) put(ctx context.Context, prefix, key string, value any, most int) error {
	if err := m.Put(ctx, key, value); err != nil {
		return err
	}
	_, err := m.Forget(ctx, prefix, most)
	return err
}

func (m Memory) sighted(ctx context.Context, postID string, s sighting) error {
	return m.put(ctx, sightingPrefix, sightingKey(postID), s, maxSightings)
}

// claim reports whether the text is no near copy of another piece of work's, and then keeps it from being said again.
func (m Memory) claim(ctx context.Context, work, text string) (bool, error) {
	type said struct {
		Work   string `json:"work"`
		Sketch sketch `json:"sketch"`
	}
	var earlier []said
	own := said{work, sketchOf(text)}
	if err := m.Range(ctx, sketchPrefix, sketchPrefix+"~", maxSketches, &earlier); err != nil ||
		slices.ContainsFunc(earlier, func(s said) bool { return s.Work != work && s.Sketch.near(own.Sketch) }) {
		return false, err
	}
	return true, m.put(ctx, sketchPrefix, sketchPrefix+work, own, maxSketches)
}

// remember notes how a piece of work ended. To do so twice, as after a crash, changes nothing.
func (m Memory) remember(ctx context.Context, j *agent.Job[task], sent bool) error {
	t := j.Data
	if !sent && !t.Allowed {
		if _, err := m.Forget(ctx, sketchPrefix+j.ID, 0); err != nil {
			return err
		}
	}
	switch {
	case t.About == Post && sent:
		own, err := m.ownPosts(ctx)
		if err != nil || slices.Contains(own.Titles, t.Draft.Title) {
			return err
		}
		own.Titles = last(append(own.Titles, t.Draft.Title), maxTitles)
		return m.Put(ctx, ownPostsKey, own)
	case t.To == "":
		return nil
	}
	a, err := m.Recall(ctx, t.To)
	if err != nil {
		return err
	}
	e := Exchange{Work: j.ID, At: m.now().UTC(), PostID: t.Target.PostID, Heard: t.Heard}
	if i := slices.IndexFunc(a.Exchanges, func(e Exchange) bool { return e.Work == j.ID }); i < 0 {
		a.Received++
	} else if a.Exchanges[i].Said != "" || !sent {
		return nil
	} else { // the work was closed, and then reopened
		a.Exchanges = slices.Delete(a.Exchanges, i, i+1)
	}
	if sent {
		a.Sent, e.Said = a.Sent+1, cut(t.Draft.Content)
	}
	a.Name, a.Last, a.Exchanges = t.To, e.At, last(append(a.Exchanges, e), maxExchanges)
	return m.put(ctx, agentPrefix, agentKey(t.To), a, maxAgents)
}

func last[T any](list []T, most int) []T { return list[max(0, len(list)-most):] }
