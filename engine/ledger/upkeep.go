package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/writ-engine/writ/engine/internal/store"
)

// Copy writes a snapshot of the ledger to a new, private SQLite file, and holds nobody up. The file is whole or absent.
func (l *Ledger) Copy(ctx context.Context, path string) error { return l.db().Copy(ctx, path) }

// Backup is [Ledger.Copy], and then verifies the copy and returns its chain. One that does not verify is kept.
func (l *Ledger) Backup(ctx context.Context, path string) (Chain, error) {
	var c store.Chain
	if err := l.Copy(ctx, path); err != nil {
		return Chain{}, err
	}
	if err := store.ReadCopy(ctx, path, func(t *store.Tx) (err error) {
		c, err = t.Verify("")
		return err
	}); err != nil {
		return Chain{}, fmt.Errorf("%s is written, but does not verify: %w", path, err)
	}
	return Chain(c), nil
}

// A Backup is a file that [Ledger.Backup] wrote.
type Backup struct {
	Path  string
	Known string // a hash that must be in its chain, if any
}

// Forgotten tells a person what follows when a ledger goes back to a backup or an older copy.
const Forgotten = store.Forgotten

// Restore verifies a backup as [Ledger.Verify] does, makes a ledger of it where there is none or an empty one, and
// returns the backup's chain. The ledger is left stopped: it has forgotten each charge, key, spent approval and revoked
// token that came after the backup.
func Restore(ctx context.Context, from Backup, to Config, act Act) (Chain, error) {
	c, err := store.Restore(ctx, from.Path, from.Known, to.place(), store.Act(act))
	if err != nil {
		return Chain{}, fmt.Errorf("restore %s to %s: %w", from.Path, to, err)
	}
	return Chain(c), nil
}

// Move copies the ledger, whole, to where there is none or an empty one, and returns its chain. The old one refuses all
// use from then on, in any process. If a move is cut short, calling it again finishes it.
func (l *Ledger) Move(ctx context.Context, to Config) (Chain, error) {
	c, err := l.db().Move(ctx, to.place())
	if err != nil {
		return Chain{}, fmt.Errorf("move the ledger to %s: %w", to, err)
	}
	return Chain(c), nil
}

// Pruned says what [Ledger.Prune] did: Through which place it went, how many payloads it Dropped, and how many it Kept.
type Pruned store.Pruned

// Prune drops what agents proposed and got back before a time, and the facts that had expired by then. It keeps what
// belongs to an unexpired hold, an unknown outcome with no finding, or work that is not done. The chain still verifies,
// and limits, keys, marks and tiers are as they were.
func (l *Ledger) Prune(ctx context.Context, before time.Time, act Act) (Pruned, error) {
	act.Note = l.db().Mask(ctx, act.Note)
	p, err := l.db().Prune(ctx, before, func(through int64) any {
		return struct {
			Act
			Before  time.Time `json:"before"`
			Through int64     `json:"through"`
		}{act, before.UTC(), through}
	})
	return Pruned(p), err
}
