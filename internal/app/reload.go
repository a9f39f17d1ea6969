package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/writ-engine/writ/engine/ledger"
	"github.com/writ-engine/writ/engine/policy"
	"github.com/writ-engine/writ/internal/agent"
	"github.com/writ-engine/writ/internal/config"
)

// A folder is read only once it has been still for so long, so that a checkout or a save is not taken half done.
const settle = 200 * time.Millisecond

// inForce is the last good bundle of this process, and what is known of its source.
type inForce struct {
	mu     sync.Mutex
	bundle *policy.Bundle
	next   *policy.Bundle // it loads, and the ledger has yet to take it
	fault  error          // why the source's bundle is not the one in force
	logged string

	looked            bool
	fingerprint, etag string
}

// LoadBundle returns the bundle in force. It takes up a changed folder or archive first. If that is faulty, the last
// good one stays, and only the first call can fail.
func (p *Project) LoadBundle(ctx context.Context, l *ledger.Ledger) (*policy.Bundle, error) {
	f := &p.inForce
	f.mu.Lock()
	defer f.mu.Unlock()
	if fingerprint := p.bundleFingerprint(); !f.looked || fingerprint != f.fingerprint && !p.bundleIsRemote() {
		if f.bundle != nil {
			agent.Sleep(ctx, settle)
		}
		next, etag, err := p.readBundle(ctx, "")
		if f.bundle == nil || ctx.Err() == nil && p.bundleFingerprint() == fingerprint {
			f.looked, f.fingerprint, f.etag, f.next, f.fault = true, fingerprint, etag, next, err
		}
	}
	if f.next != nil {
		p.adopt(ctx, l)
	}
	if f.bundle == nil && f.next != nil && !errors.Is(f.fault, ledger.ErrOlder) {
		return nil, fmt.Errorf("the ledger %s: %w", p.LedgerName(), f.fault)
	} else if f.bundle == nil {
		return nil, p.aboutBundle(f.fault)
	}
	if logged := fmt.Sprint(f.fault); logged != f.logged && f.fault != nil && ctx.Err() == nil {
		p.Log.Error(fmt.Sprintf("%v; the last good one, %.12s, stays in force", p.aboutBundle(f.fault), f.bundle.Digest()))
	}
	f.logged = fmt.Sprint(f.fault)
	return f.bundle, nil
}

// adopt records a change before anything is decided under it.
func (p *Project) adopt(ctx context.Context, l *ledger.Ledger) {
	f := &p.inForce
	load := ledger.Load{
		Digest: f.next.Digest(), Revision: f.next.Release().Revision, Built: f.next.Release().Built,
		Signed: p.BundleKey != "", Source: p.BundleName(), Rollback: p.Rollback, Act: p.Act,
	}
	if f.bundle != nil && f.bundle.Digest() == load.Digest && f.bundle.Release() == f.next.Release() {
		f.next = nil // another process may have moved on, and this one must not record a step back
		return
	}
	changes, err := l.CheckLoad(ctx, load)
	if changes && err == nil && !p.ReadOnly {
		err = l.RecordLoad(ctx, load, f.next.Files())
	}
	f.fault = err
	if errors.Is(err, ledger.ErrOlder) {
		f.fault = fmt.Errorf("%w: give it a higher number as its revision, or accept it with `writ policy rollback`", err)
	} else if err == nil {
		if f.bundle != nil {
			p.Log.Info(fmt.Sprintf("the bundle changed: %.12s is in force", load.Digest))
		}
		f.bundle, f.next = f.next, nil
	}
}

// BundleFault says why the bundle in force is not the one at the source, if it is not.
func (p *Project) BundleFault() error {
	p.inForce.mu.Lock()
	defer p.inForce.mu.Unlock()
	return p.aboutBundle(p.inForce.fault)
}

// WatchBundle polls a URL, and notices a change on disk while nothing is being decided, until stop is called.
func (p *Project) WatchBundle(ctx context.Context, l *ledger.Ledger) (stop func(), err error) {
	every, err := config.Span("bundle_poll", cmp.Or(p.BundlePoll, "10s"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.Source, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := p.folder.watch()
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for polled := time.Now(); ; {
			agent.Sleep(ctx, time.Second)
			if ctx.Err() != nil {
				return
			} else if time.Since(polled) >= every {
				p.poll(ctx)
				polled = time.Now()
			}
			_, _ = p.LoadBundle(ctx, l) // it logs a fault, or else the command reports it as it starts
		}
	})
	return func() { cancel(); watcher.Wait(); unwatch() }, nil
}

// poll fetches without the lock, so that a slow server holds no decision up.
func (p *Project) poll(ctx context.Context) {
	f, fingerprint := &p.inForce, p.bundleFingerprint()
	f.mu.Lock()
	etag := f.etag
	if _, unread := errors.AsType[*fs.PathError](f.fault); unread || p.bundleIsRemote() && fingerprint != f.fingerprint {
		f.fingerprint, etag = "again", "" // access may be back, or the key is another
	}
	f.mu.Unlock()
	if !p.bundleIsRemote() {
		return
	}
	next, etag, err := p.readBundle(ctx, etag)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !errors.Is(err, errUnchanged) && ctx.Err() == nil {
		f.fingerprint, f.etag, f.next, f.fault = fingerprint, etag, next, err
	}
}
